#include "pipeline/reader/reader_state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

bool reader_fail(PictureReader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(reader->error, ERROR_INPUT, NOWHERE, format, arguments);
    va_end(arguments);
    error_prefix(reader->error, "cannot read %s: ", reader->name);
    return false;
}

bool reader_fail_short(PictureReader *reader) {
    int code = Z_OK;
    gzerror(reader->file, &code);
    if (code == Z_ERRNO) {
        error_set_system(reader->error, "cannot read %s", reader->name);
        reader->error->kind = ERROR_INPUT;
        return false;
    }
    if (code != Z_OK && code != Z_BUF_ERROR)
        return reader_fail(reader, "its gzip data is damaged");
    if (!reader->row)
        return reader_fail(reader, "the file is cut off in its header");
    return reader_fail(reader, "the file is cut off after %d of %d rows", reader->next_y,
                       reader->format.height);
}

bool reader_set_format(PictureReader *reader, uint64_t width, uint64_t height, uint64_t depth,
                       uint64_t maxval, bool bit) {
    if (width < 1 || height < 1 || width > MAX_SIDE || height > MAX_SIDE)
        return reader_fail(reader, "its size is %" PRIu64 " x %" PRIu64 ", and a side must be from 1 to %d",
                           width, height, MAX_SIDE);
    if (maxval < 1 || maxval > MAX_MAXVAL)
        return reader_fail(reader, "its maxval is %" PRIu64 ", and must be from 1 to %d", maxval, MAX_MAXVAL);
    if (depth < 1 || depth > 4)
        return reader_fail(reader, "its depth is %" PRIu64 ", and must be from 1 to 4", depth);
    ImageType plain_type = bit ? IMAGE_BIT : IMAGE_GRAY;
    reader->format =
        format_make((int32_t)width, (int32_t)height, (int)(depth >= 3 ? IMAGE_RGB : plain_type), (int)maxval);
    reader->depth = (int)depth;
    reader->bytes = calloc(width * depth, 2);
    reader->samples = calloc(width * depth, sizeof(uint16_t));
    reader->row = malloc(format_row_nbytes(reader->format));
    return (reader->bytes && reader->samples && reader->row) || fail_memory(reader->error);
}

void reader_unpack(PictureReader *reader, const uint8_t *bytes) {
    size_t count = (size_t)reader->format.width * (size_t)reader->depth;
    bool wide = reader->format.layout.maxval > 255;
    for (size_t i = 0; i < count; i++)
        reader->samples[i] = (uint16_t)(wide ? bytes[2 * i] << 8 | bytes[2 * i + 1] : bytes[i]);
}

PictureReader *picture_open_file(int file, const char *name, Error *error) {
    PictureReader *reader = calloc(1, sizeof *reader);
    gzFile stream = reader ? gzdopen(file, "rb") : NULL;
    if (!stream) {
        close(file);
        free(reader);
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    *reader = (PictureReader){.file = stream, .name = name, .error = error};
    int first = gzgetc(stream);
    bool ok = false;
    if (first == 'P')
        ok = netpbm_read_header(reader);
    else if (first == 0x89)
        ok = png_file_read_header(reader);
    else
        ok = first < 0 ? reader_fail_short(reader)
                       : reader_fail(reader, "it is neither a netpbm nor a PNG image");
    if (!ok)
        picture_close(reader);
    return ok ? reader : NULL;
}

PictureReader *picture_open(const char *path, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        return picture_open_file(file, path, error);
    error_set_system(error, "cannot read %s", path);
    error->kind = ERROR_INPUT;
    return NULL;
}

Format picture_format(const PictureReader *reader) {
    return reader->format;
}

static bool store_row(PictureReader *reader) {
    Format format = reader->format;
    int channels = format.layout.channels;
    const uint16_t *pixel = reader->samples;
    for (int32_t x = 0; x < format.width; x++, pixel += reader->depth) {
        int32_t levels[3] = {0};
        for (int i = 0; i < reader->depth; i++)
            if (pixel[i] > format.layout.maxval)
                return reader_fail(reader, "row %d has a sample above its maxval %d", reader->next_y,
                                   format.layout.maxval);
        for (int i = 0; i < channels; i++) {
            levels[i] = reader->depth > channels
                            ? rescale_sample(pixel[i], format.layout.maxval, pixel[channels])
                            : pixel[i];
            levels[i] ^= reader->inverts;
        }
        pixel_store(reader->row + (size_t)x * format.layout.pixel_nbytes, format.layout,
                    color_make(levels[0], levels[1], levels[2]));
    }
    return true;
}

/* gzip's checksum comes after the last row. */
static bool check_gzip_end(PictureReader *reader) {
    uint8_t rest[4096];
    int code = Z_OK;
    if (!gzdirect(reader->file) && gzread(reader->file, rest, sizeof rest) < (int)sizeof rest)
        gzerror(reader->file, &code);
    return code == Z_OK || reader_fail_short(reader);
}

const uint8_t *picture_read_row(PictureReader *reader, Error *error) {
    reader->error = error;
    if (!(reader->png ? png_file_read_samples(reader) : netpbm_read_samples(reader)) || !store_row(reader))
        return NULL;
    return ++reader->next_y < reader->format.height || check_gzip_end(reader) ? reader->row : NULL;
}

void picture_close(PictureReader *reader) {
    if (!reader)
        return;
    if (reader->png)
        png_destroy_read_struct(&reader->png, &reader->png_info, NULL);
    gzclose(reader->file);
    free(reader->png_whole);
    free(reader->bytes);
    free(reader->samples);
    free(reader->row);
    free(reader);
}

bool picture_load(const char *path, Surface *image, Error *error) {
    PictureReader *reader = picture_open(path, error);
    if (!reader)
        return false;
    Format format = reader->format;
    *image = surface_make(NULL, format, 0, format.height);
    bool ok = surface_nbytes(image) <= MAX_PICTURE_NBYTES ||
              reader_fail(reader, "at %d x %d it is over the limit of 4 GiB of pixels", format.width,
                          format.height);
    /* Grows with the rows that arrive, so a header alone cannot claim the memory. */
    Buffer pixels = {0};
    for (int32_t y = 0; ok && y < format.height; y++) {
        const uint8_t *row = picture_read_row(reader, error);
        if (row)
            buffer_append(&pixels, row, format_row_nbytes(format));
        ok = row && (!pixels.failed || fail_memory(error));
    }
    picture_close(reader);
    if (!ok)
        buffer_free(&pixels);
    image->pixels = pixels.bytes;
    return ok;
}
