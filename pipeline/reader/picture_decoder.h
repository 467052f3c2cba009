/* What the decoder of one image format provides, and what it may use. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/reader/byte_stream.h"
#include "pipeline/reader/picture.h"

typedef struct {
    int first_byte;
    size_t state_nbytes;
    bool (*read_header)(PictureReader *reader); /* calls reader_set_format */
    bool (*read_row)(PictureReader *reader, uint8_t *row);
    bool (*read_end)(PictureReader *reader); /* takes all that belongs to the image; may be NULL */
    void (*free_state)(void *state);         /* what it points to; may be NULL */
    /* Video only, whose frames share the first header and its state. */
    bool (*read_next)(PictureReader *reader);
    void (*skip_image)(PictureReader *reader);
} PictureDecoder;

extern const PictureDecoder NETPBM_DECODER, PNG_DECODER, JPEG_DECODER, NPY_DECODER, Y4M_DECODER;

struct PictureReader {
    ByteStream stream;
    const char *name;
    Error *error; /* of the call in progress */
    const PictureDecoder *decoder;
    void *state;   /* the decoder's, zeroed at first */
    Format format; /* zeroed until the header is read */
    int32_t next_y;
    uint8_t *row;
    bool has_next, keeps_codes;
    char coding[40];
    char omission[200];
};

/* Both return false. The second explains why the stream gave no more. */
bool reader_fail(PictureReader *reader, const char *format, ...) PRINTF_LIKE(2);
bool reader_fail_short(PictureReader *reader);
/* Notes what the rows will not show. The first note stays. */
void reader_omit(PictureReader *reader, const char *format, ...) PRINTF_LIKE(2);
/* `depth` counts alpha. */
bool reader_set_format(PictureReader *reader, uint64_t width, uint64_t height, uint64_t depth,
                       uint64_t maxval, bool bit);
/* Fails if the image is too large to be held at once. */
bool reader_check_size(PictureReader *reader);
