/* libpng reports a fault by a long jump, so each entry point sets one. */
#include "pipeline/reader/reader_state.h"

#include <stdlib.h>

static void on_error(png_structp png, png_const_charp message) {
    reader_fail(png_get_error_ptr(png), "the PNG is damaged (%s)", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t nbytes) {
    PictureReader *reader = png_get_io_ptr(png);
    if (gzread(reader->file, bytes, (unsigned)nbytes) != (int)nbytes) {
        reader_fail_short(reader);
        png_longjmp(png, 1);
    }
}

static bool read_interlaced(PictureReader *reader, int pass_count) {
    size_t row_nbytes = png_get_rowbytes(reader->png, reader->png_info);
    size_t height = (size_t)reader->format.height;
    if (row_nbytes * height > MAX_PICTURE_NBYTES)
        return reader_fail(reader, "it is interlaced and over the limit of 4 GiB of pixels");
    reader->png_whole = calloc(height, row_nbytes);
    if (!reader->png_whole)
        return fail_memory(reader->error);
    for (int pass = 0; pass < pass_count; pass++)
        for (size_t y = 0; y < height; y++)
            png_read_row(reader->png, reader->png_whole + y * row_nbytes, NULL);
    return true;
}

static bool read_header(PictureReader *reader) {
    png_structp png = reader->png;
    png_infop info = reader->png_info;
    png_set_read_fn(png, reader, read_bytes);
    png_set_sig_bytes(png, 1);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    bool transparent = png_get_valid(png, info, PNG_INFO_tRNS);
    int color_type = png_get_color_type(png, info);
    bool bit = png_get_bit_depth(png, info) == 1 && color_type == PNG_COLOR_TYPE_GRAY && !transparent;
    unsigned depth =
        (color_type & PNG_COLOR_MASK_COLOR ? 3U : 1U) + (transparent || color_type & PNG_COLOR_MASK_ALPHA);
    unsigned maxval = png_get_bit_depth(png, info) == 16 ? MAX_MAXVAL : 255;
    reader->inverts = bit;
    if (!reader_set_format(reader, png_get_image_width(png, info), png_get_image_height(png, info), depth,
                           bit ? 1 : maxval, bit))
        return false;
    if (bit)
        png_set_packing(png);
    else
        png_set_expand(png);
    int pass_count = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    return pass_count == 1 || read_interlaced(reader, pass_count);
}

bool png_file_read_header(PictureReader *reader) {
    reader->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning);
    reader->png_info = reader->png ? png_create_info_struct(reader->png) : NULL;
    if (!reader->png_info)
        return fail_memory(reader->error);
    if (setjmp(png_jmpbuf(reader->png)))
        return false;
    return read_header(reader);
}

bool png_file_read_samples(PictureReader *reader) {
    if (setjmp(png_jmpbuf(reader->png)))
        return false;
    if (reader->png_whole) {
        reader_unpack(reader, reader->png_whole +
                                  (size_t)reader->next_y * png_get_rowbytes(reader->png, reader->png_info));
    } else {
        png_read_row(reader->png, reader->bytes, NULL);
        reader_unpack(reader, reader->bytes);
    }
    if (reader->next_y + 1 == reader->format.height)
        png_read_end(reader->png, NULL);
    return true;
}
