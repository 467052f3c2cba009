#include "pipeline/reader/picture_decoder.h"

#include "pipeline/base/io.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Past this, memory grows with the rows that arrive, so that a header alone cannot claim it. */
#define MAX_TRUSTED_NBYTES MIB(64)

static const PictureDecoder *const DECODERS[] = {&NETPBM_DECODER, &PNG_DECODER, &JPEG_DECODER, &NPY_DECODER,
                                                 &Y4M_DECODER};

static void forget_image(PictureReader *reader) {
    if (reader->state && reader->decoder && reader->decoder->free_state)
        reader->decoder->free_state(reader->state);
    free(reader->state);
    free(reader->row);
    reader->state = reader->row = NULL;
    reader->decoder = NULL;
    reader->format = (Format){0};
    reader->next_y = 0;
    reader->has_next = false;
}

bool picture_start_next(PictureReader *reader, Error *error) {
    reader->error = error;
    if (reader->decoder && reader->decoder->read_next) {
        reader->next_y = 0;
        reader->has_next = false;
        return reader->decoder->read_next(reader);
    }
    forget_image(reader);
    int first = stream_peek(&reader->stream);
    for (size_t i = 0; i < COUNT_OF(DECODERS); i++)
        if (DECODERS[i]->first_byte == first)
            reader->decoder = DECODERS[i];
    if (!reader->decoder)
        return first < 0 ? reader_fail_short(reader)
                         : reader_fail(reader, "it is no netpbm, PNG or JPEG image");
    reader->state = calloc(1, reader->decoder->state_nbytes);
    return (reader->state || fail_memory(error)) && reader->decoder->read_header(reader);
}

static PictureReader *new_reader(const char *name, Error *error) {
    PictureReader *reader = calloc(1, sizeof *reader);
    if (reader)
        reader->name = name;
    else
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
    return reader;
}

static PictureReader *start_first(PictureReader *reader, Error *error) {
    if (picture_start_next(reader, error))
        return reader;
    picture_close(reader);
    return NULL;
}

PictureReader *picture_open_file(int file, uint64_t nbytes, const char *name, Error *error) {
    PictureReader *reader = new_reader(name, error);
    if (!reader) {
        close(file);
        return NULL;
    }
    stream_open_file(&reader->stream, file, nbytes);
    return start_first(reader, error);
}

PictureReader *picture_open_memory(const uint8_t *bytes, size_t nbytes, const char *name, Error *error) {
    PictureReader *reader = new_reader(name, error);
    if (!reader)
        return NULL;
    stream_open_memory(&reader->stream, bytes, nbytes);
    return start_first(reader, error);
}

PictureReader *picture_open(const char *path, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        return picture_open_file(file, TO_END_OF_FILE, path, error);
    error_set_reading(error, path);
    return NULL;
}

void picture_close(PictureReader *reader) {
    if (!reader)
        return;
    forget_image(reader);
    stream_close(&reader->stream);
    free(reader);
}

Format picture_format(const PictureReader *reader) {
    return reader->format;
}

const char *picture_name(const PictureReader *reader) {
    return reader->name;
}

bool picture_has_next(const PictureReader *reader) {
    return reader->has_next;
}

const char *picture_coding(const PictureReader *reader) {
    return *reader->coding ? reader->coding : NULL;
}

void picture_keep_codes(PictureReader *reader) {
    reader->keeps_codes = true;
}

bool picture_skip_frames(PictureReader *reader, uint64_t count, Error *error) {
    for (; count && reader->decoder->skip_image; count--) {
        reader->decoder->skip_image(reader);
        if (!picture_start_next(reader, error))
            return false;
    }
    return true;
}

const char *picture_omission(const PictureReader *reader) {
    return *reader->omission ? reader->omission : NULL;
}

/* Damaged gzip data often just looks too long, and only the checksum at its end tells. */
static bool read_end(PictureReader *reader) {
    ByteStream *stream = &reader->stream;
    if (reader->decoder->read_end && !reader->decoder->read_end(reader))
        return false;
    if (reader->has_next)
        return true;
    if (stream_peek(stream) >= 0 || stream->has_bytes_after_gzip)
        reader_omit(reader, "it has more bytes after the image");
    while (stream->is_gzip && stream_peek(stream) >= 0)
        stream->next = stream->end;
    return stream->state == STREAM_FINE || reader_fail_short(reader);
}

static bool read_row(PictureReader *reader, uint8_t *row, Error *error) {
    reader->error = error;
    return (row || fail_memory(error)) && reader->decoder->read_row(reader, row) &&
           (++reader->next_y < reader->format.height || read_end(reader));
}

const uint8_t *picture_read_row(PictureReader *reader, Error *error) {
    if (!reader->row)
        reader->row = malloc(format_row_nbytes(reader->format));
    return read_row(reader, reader->row, error) ? reader->row : NULL;
}

bool picture_read_whole(PictureReader *reader, Surface *image, Error *error) {
    reader->error = error;
    *image = surface_make(NULL, reader->format, 0, reader->format.height);
    Buffer pixels = {0};
    bool ok = reader_check_size(reader) &&
              (buffer_grow(&pixels, MIN(surface_nbytes(image), MAX_TRUSTED_NBYTES)) || fail_memory(error));
    for (int32_t y = 0; ok && y < image->format.height; y++)
        ok = read_row(reader, buffer_extend(&pixels, (size_t)image->pitch), error);
    if (!ok)
        buffer_free(&pixels);
    image->pixels = pixels.bytes;
    return ok;
}
