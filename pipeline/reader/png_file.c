/* libpng reports a fault by a long jump, so each entry point sets one. */
#include "pipeline/reader/exif.h"
#include "pipeline/reader/picture_decoder.h"

#include <png.h>
#include <stdlib.h>

typedef struct {
    png_structp png;
    png_infop info;
    int pass_count;
    uint8_t *whole; /* an interlaced file is decoded at once */
} PngState;

static void on_error(png_structp png, png_const_charp message) {
    reader_fail(png_get_error_ptr(png), "the PNG is damaged (%s)", message);
    png_longjmp(png, 1);
}

/* libpng is asked to read only the chunks that give pixels, so a warning is about those, or a checksum. */
static void on_warning(png_structp png, png_const_charp message) {
    reader_omit(png_get_error_ptr(png), "it has a flaw (%s)", message);
}

static int on_other_chunk(png_structp png, png_unknown_chunkp chunk) {
    PictureReader *reader = png_get_error_ptr(png);
    if (memcmp(chunk->name, "fdAT", 4) == 0)
        reader_omit(reader, "it is an animated PNG, with more frames than the one that is read");
    if (memcmp(chunk->name, "eXIf", 4) == 0 && !is_upright(exif_orientation(chunk->data, chunk->size)))
        reader_omit(reader, "its EXIF data turns or mirrors it, which is followed only in JPEG");
    bool is_ancillary = chunk->name[0] >= 'a';
    return is_ancillary;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t nbytes) {
    PictureReader *reader = png_get_io_ptr(png);
    if (!stream_read(&reader->stream, bytes, nbytes)) {
        reader_fail_short(reader);
        png_longjmp(png, 1);
    }
}

static bool read_info(PictureReader *reader, PngState *state) {
    png_structp png = state->png;
    png_infop info = state->info;
    png_set_read_fn(png, reader, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, MIB(256));
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_read_user_chunk_fn(png, NULL, on_other_chunk);
    png_read_info(png, info);
    bool transparent = png_get_valid(png, info, PNG_INFO_tRNS);
    int color_type = png_get_color_type(png, info);
    bool bit = png_get_bit_depth(png, info) == 1 && color_type == PNG_COLOR_TYPE_GRAY && !transparent;
    unsigned depth =
        (color_type & PNG_COLOR_MASK_COLOR ? 3U : 1U) + (transparent || color_type & PNG_COLOR_MASK_ALPHA);
    unsigned maxval = png_get_bit_depth(png, info) == 16 ? MAX_MAXVAL : 255;
    if (!reader_set_format(reader, png_get_image_width(png, info), png_get_image_height(png, info), depth,
                           bit ? 1 : maxval, bit))
        return false;
    if (bit) {
        png_set_invert_mono(png);
        png_set_packing(png);
    } else {
        png_set_expand(png);
        png_set_swap(png);
    }
    state->pass_count = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    return png_get_rowbytes(png, info) == format_row_nbytes(reader->format) ||
           reader_fail(reader, "the PNG is damaged (its chunks disagree on what a pixel holds)");
}

static bool read_header(PictureReader *reader) {
    PngState *state = reader->state;
    state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning);
    state->info = state->png ? png_create_info_struct(state->png) : NULL;
    if (!state->info)
        return fail_memory(reader->error);
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    return read_info(reader, state);
}

static bool read_interlaced_row(PictureReader *reader, PngState *state, uint8_t *row) {
    size_t row_nbytes = format_row_nbytes(reader->format);
    size_t height = (size_t)reader->format.height;
    if (!state->whole) {
        if (!reader_check_size(reader))
            return false;
        state->whole = calloc(height, row_nbytes);
        if (!state->whole)
            return fail_memory(reader->error);
        for (int pass = 0; pass < state->pass_count; pass++)
            for (size_t y = 0; y < height; y++)
                png_read_row(state->png, state->whole + y * row_nbytes, NULL);
    }
    memcpy(row, state->whole + (size_t)reader->next_y * row_nbytes, row_nbytes);
    return true;
}

static bool read_row(PictureReader *reader, uint8_t *row) {
    PngState *state = reader->state;
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    if (state->pass_count > 1)
        return read_interlaced_row(reader, state, row);
    png_read_row(state->png, row, NULL);
    return true;
}

static bool read_end(PictureReader *reader) {
    PngState *state = reader->state;
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    png_read_end(state->png, state->info);
    return true;
}

static void free_state(void *own) {
    PngState *state = own;
    png_destroy_read_struct(&state->png, &state->info, NULL);
    free(state->whole);
}

const PictureDecoder PNG_DECODER = {0x89, sizeof(PngState), read_header, read_row, read_end, free_state};
