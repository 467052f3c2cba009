/* The library's defaults, the exact integer DCT and smooth upsampling, give the same pixels with any
 * instruction set. It reports a fault by a long jump, so each entry point sets one. */
#include "pipeline/reader/exif.h"
#include "pipeline/reader/picture_decoder.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jerror.h>
#include <jpeglib.h>

#ifndef LIBJPEG_TURBO_VERSION
#error "other JPEG libraries give other pixels; install libjpeg-turbo"
#endif

enum {
    MAX_SCANS = 500,       /* each may cost a pass over the whole image, for a few bytes of file */
    MAX_PADDING_NBYTES = 4 /* that cameras leave after a scan; more means that the decoder lost its place */
};

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    Orientation orientation;
    uint8_t *whole; /* an image that must be turned is decoded at once */
} JpegState;

static _Noreturn void escape(const PictureReader *reader) {
    longjmp(((JpegState *)reader->state)->escape, 1);
}

static void on_error(j_common_ptr jpeg) {
    PictureReader *reader = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        error_set(reader->error, ERROR_SYSTEM, NOWHERE, "out of memory");
    else
        reader_fail(reader, "the JPEG is damaged, or of a kind that is not supported (%s)", message);
    escape(reader);
}

/* After most warnings the library would go on with made-up pixels. */
static void on_message(j_common_ptr jpeg, int level) {
    PictureReader *reader = jpeg->client_data;
    int code = jpeg->err->msg_code;
    bool in_header = !reader->format.height;
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
        (code == JWRN_EXTRANEOUS_DATA && in_header))
        return;
    if (code != JWRN_EXTRANEOUS_DATA || jpeg->err->msg_parm.i[0] > MAX_PADDING_NBYTES)
        on_error(jpeg);
    reader_omit(reader, "it has stray bytes after a scan, and may be damaged");
}

static void on_progress(j_common_ptr jpeg) {
    PictureReader *reader = jpeg->client_data;
    if (((JpegState *)reader->state)->jpeg.input_scan_number <= MAX_SCANS)
        return;
    reader_fail(reader, "the JPEG is over the limit of %d scans", MAX_SCANS);
    escape(reader);
}

static boolean take_bytes(j_decompress_ptr jpeg) {
    PictureReader *reader = jpeg->client_data;
    ByteStream *stream = &reader->stream;
    if (stream_peek(stream) < 0) {
        reader_fail_short(reader);
        escape(reader);
    }
    jpeg->src->next_input_byte = stream->next;
    jpeg->src->bytes_in_buffer = (size_t)(stream->end - stream->next);
    stream->next = stream->end;
    return TRUE;
}

static void skip_bytes(j_decompress_ptr jpeg, long count) {
    size_t left = (size_t)MAX(count, 0);
    for (; left > jpeg->src->bytes_in_buffer; take_bytes(jpeg))
        left -= jpeg->src->bytes_in_buffer;
    jpeg->src->next_input_byte += left;
    jpeg->src->bytes_in_buffer -= left;
}

static void give_back_bytes(j_decompress_ptr jpeg) {
    ((PictureReader *)jpeg->client_data)->stream.next -= jpeg->src->bytes_in_buffer;
}

static Orientation find_orientation(const struct jpeg_decompress_struct *jpeg) {
    static const char START[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length > sizeof START && memcmp(marker->data, START, sizeof START) == 0)
            return exif_orientation(marker->data + sizeof START, marker->data_length - sizeof START);
    return (Orientation){0};
}

static bool read_info(PictureReader *reader, JpegState *state) {
    j_decompress_ptr jpeg = &state->jpeg;
    jpeg_create_decompress(jpeg);
    state->source = (struct jpeg_source_mgr){.init_source = give_back_bytes,
                                             .fill_input_buffer = take_bytes,
                                             .skip_input_data = skip_bytes,
                                             .resync_to_restart = jpeg_resync_to_restart,
                                             .term_source = give_back_bytes};
    state->progress.progress_monitor = on_progress;
    jpeg->src = &state->source;
    jpeg->progress = &state->progress;
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space == JCS_CMYK)
        return reader_fail(reader, "it is a CMYK JPEG; save it as RGB");
    if (jpeg->out_color_space != JCS_RGB && jpeg->out_color_space != JCS_GRAYSCALE)
        return reader_fail(reader, "its %d planes are neither gray nor RGB", jpeg->num_components);
    state->orientation = find_orientation(jpeg);
    bool swaps = state->orientation.swaps_axes;
    return reader_set_format(reader, swaps ? jpeg->image_height : jpeg->image_width,
                             swaps ? jpeg->image_width : jpeg->image_height, (uint64_t)jpeg->num_components,
                             255, false) &&
           reader_check_size(reader);
}

static bool read_header(PictureReader *reader) {
    JpegState *state = reader->state;
    state->jpeg.err = jpeg_std_error(&state->errors);
    state->jpeg.client_data = reader;
    state->errors.error_exit = on_error;
    state->errors.emit_message = on_message;
    if (setjmp(state->escape))
        return false;
    return read_info(reader, state);
}

static bool read_turned_row(PictureReader *reader, JpegState *state, uint8_t *row) {
    ptrdiff_t width = state->jpeg.image_width;
    ptrdiff_t height = state->jpeg.image_height;
    ptrdiff_t depth = state->jpeg.num_components;
    if (!state->whole) {
        state->whole = malloc((size_t)(width * height * depth));
        if (!state->whole)
            return fail_memory(reader->error);
        for (ptrdiff_t y = 0; y < height; y++)
            jpeg_read_scanlines(&state->jpeg, &(JSAMPROW){state->whole + y * width * depth}, 1);
    }
    Orientation turn = state->orientation;
    ptrdiff_t corner = (turn.flips_x ? width - 1 : 0) + (turn.flips_y ? (height - 1) * width : 0);
    ptrdiff_t x_step = turn.flips_x ? -1 : 1;
    ptrdiff_t y_step = turn.flips_y ? -width : width;
    ptrdiff_t at = corner + reader->next_y * (turn.swaps_axes ? x_step : y_step);
    for (int32_t x = 0; x < reader->format.width; x++, at += turn.swaps_axes ? y_step : x_step)
        for (ptrdiff_t channel = 0; channel < depth; channel++)
            *row++ = state->whole[at * depth + channel];
    return true;
}

static bool read_row(PictureReader *reader, uint8_t *row) {
    JpegState *state = reader->state;
    if (setjmp(state->escape))
        return false;
    if (!reader->next_y)
        jpeg_start_decompress(&state->jpeg);
    if (!is_upright(state->orientation))
        return read_turned_row(reader, state, row);
    jpeg_read_scanlines(&state->jpeg, &(JSAMPROW){row}, 1);
    return true;
}

static bool read_end(PictureReader *reader) {
    JpegState *state = reader->state;
    if (setjmp(state->escape))
        return false;
    jpeg_finish_decompress(&state->jpeg);
    return true;
}

static void free_state(void *own) {
    JpegState *state = own;
    jpeg_destroy_decompress(&state->jpeg);
    free(state->whole);
}

const PictureDecoder JPEG_DECODER = {0xff, sizeof(JpegState), read_header, read_row, read_end, free_state};
