/* YUV4MPEG2, a frame to an image. Each chroma sample stands for all the pixels that it covers. */
#include "pipeline/base/text.h"
#include "pipeline/reader/picture_decoder.h"

#include <stdio.h>

enum { MAX_LINE_LENGTH = 256 };

typedef struct {
    uint64_t width, height, depth;
    bool is_mono, is_full;
    unsigned x_shift, y_shift; /* of the chroma planes */
    Buffer planes;
} VideoState;

static bool read_line(PictureReader *reader, const char *start, char *line) {
    size_t length = 0;
    for (int letter; length + 1 < MAX_LINE_LENGTH && (letter = stream_get(&reader->stream)) != '\n';
         length++) {
        if (letter < 0)
            return reader_fail_short(reader);
        line[length] = (char)letter;
    }
    line[length] = 0;
    return (has_prefix(line, start) && length + 1 < MAX_LINE_LENGTH) ||
           reader_fail(reader, "it lacks a line that starts with %s", start);
}

/* As 420jpeg, 444p10 or mono12. */
static bool parse_chroma(const char *text, VideoState *state) {
    state->is_mono = has_prefix(text, "mono");
    state->x_shift = has_prefix(text, "42");
    state->y_shift = has_prefix(text, "420");
    if (!state->is_mono && !state->y_shift && !has_prefix(text, "422") && !has_prefix(text, "444"))
        return false;
    const char *rest = text + (state->is_mono ? 4 : 3);
    if (!parse_whole(rest + (*rest == 'p'), &state->depth))
        state->depth = 8;
    return !has_prefix(rest, "alpha") && state->depth >= 8 && state->depth <= 16;
}

static size_t chroma_width(const VideoState *state) {
    return (state->width + state->x_shift) >> state->x_shift;
}

static size_t chroma_count(const VideoState *state) {
    return state->is_mono ? 0 : chroma_width(state) * ((state->height + state->y_shift) >> state->y_shift);
}

static size_t planes_nbytes(const VideoState *state) {
    return (state->width * state->height + 2 * chroma_count(state)) << (state->depth > 8);
}

static bool read_next(PictureReader *reader) {
    VideoState *state = reader->state;
    char line[MAX_LINE_LENGTH];
    return read_line(reader, "FRAME", line) &&
           reader_set_format(reader, state->width, state->height, state->is_mono ? 1 : 3,
                             (1U << state->depth) - 1, false) &&
           reader_check_size(reader);
}

static bool read_header(PictureReader *reader) {
    VideoState *state = reader->state;
    char line[MAX_LINE_LENGTH];
    if (!read_line(reader, "YUV4MPEG2", line))
        return false;
    const char *width = strstr(line, " W");
    const char *height = strstr(line, " H");
    const char *chroma = strstr(line, " C");
    state->is_full = strstr(line, " XCOLORRANGE=FULL") != NULL;
    if (!width || !height || !parse_whole(width + 2, &state->width) ||
        !parse_whole(height + 2, &state->height))
        return reader_fail(reader, "its header gives no size");
    if (!parse_chroma(chroma ? chroma + 2 : "420", state))
        return reader_fail(reader, "its frames are not 420, 422, 444 or mono, at 8 to 16 bits");
    snprintf(reader->coding, sizeof reader->coding, "%d-bit %s-range %s", (int)state->depth,
             state->is_full ? "full" : "limited", state->is_mono ? "luma" : "Y'CbCr");
    return read_next(reader);
}

static int32_t to_sample(double level, int32_t maxval) {
    return (int32_t)(CLAMP(level, 0.0, 1.0) * maxval + 0.5);
}

/* By BT.709. */
static Color to_rgb(const VideoState *state, Color codes, int32_t maxval) {
    double step = 1 << (state->depth - 8);
    double luma = state->is_full ? (double)codes.r / maxval : (codes.r / step - 16) / 219;
    double span = state->is_full ? maxval : 224 * step;
    double blue = luma + (state->is_mono ? 0 : 1.8556 * (codes.g - 128 * step) / span);
    double red = luma + (state->is_mono ? 0 : 1.5748 * (codes.b - 128 * step) / span);
    double green = (luma - 0.2126 * red - 0.0722 * blue) / 0.7152;
    return color_make(to_sample(red, maxval), to_sample(green, maxval), to_sample(blue, maxval));
}

/* Memory grows with the bytes that arrive, so that a header alone cannot claim it. */
static bool read_planes(PictureReader *reader, VideoState *state) {
    buffer_clear(&state->planes);
    for (size_t left = planes_nbytes(state), part; left; left -= part) {
        part = MIN(left, MIB(16));
        uint8_t *room = buffer_extend(&state->planes, part);
        if (!room)
            return fail_memory(reader->error);
        if (!stream_read(&reader->stream, room, part))
            return reader_fail_short(reader);
    }
    return true;
}

static bool read_row(PictureReader *reader, uint8_t *row) {
    VideoState *state = reader->state;
    Layout layout = reader->format.layout;
    size_t y = (size_t)reader->next_y;
    if (!y && !read_planes(reader, state))
        return false;
    size_t blue_row = state->width * state->height + (y >> state->y_shift) * chroma_width(state);
    for (size_t x = 0; x < state->width; x++) {
        Color codes = color_gray(sample_load(state->planes.bytes, layout, (ptrdiff_t)(y * state->width + x)));
        if (!state->is_mono) {
            size_t at = blue_row + (x >> state->x_shift);
            codes.g = sample_load(state->planes.bytes, layout, (ptrdiff_t)at);
            codes.b = sample_load(state->planes.bytes, layout, (ptrdiff_t)(at + chroma_count(state)));
        }
        if ((codes.r | codes.g | codes.b) > layout.maxval)
            return reader_fail(reader, "row %zu has a sample of more than %d bits", y, (int)state->depth);
        pixel_store(row + x * layout.pixel_nbytes, layout,
                    reader->keeps_codes ? codes : to_rgb(state, codes, layout.maxval));
    }
    return true;
}

static bool read_end(PictureReader *reader) {
    reader->has_next = stream_peek(&reader->stream) == 'F';
    return true;
}

static void skip_image(PictureReader *reader) {
    stream_skip(&reader->stream, planes_nbytes(reader->state));
}

static void free_state(void *state) {
    buffer_free(&((VideoState *)state)->planes);
}

const PictureDecoder Y4M_DECODER = {'Y',      sizeof(VideoState), read_header, read_row,
                                    read_end, free_state,         read_next,   skip_image};
