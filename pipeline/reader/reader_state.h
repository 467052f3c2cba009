/* What picture.c shares with the reader of each format. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/reader/picture.h"

#include <png.h>
#include <zlib.h>

struct PictureReader {
    gzFile file;
    const char *name;
    Error *error; /* of the call in progress */
    Format format;
    int depth;    /* samples per pixel in the file, alpha included */
    bool inverts; /* a bit image in which 1 is white */
    int32_t next_y;
    uint8_t *bytes; /* a row as stored */
    uint16_t *samples;
    uint8_t *row;
    int netpbm_kind; /* the digit after P */
    png_structp png;
    png_infop png_info;
    uint8_t *png_whole; /* an interlaced file is decoded at once */
};

/* Both return false. The second explains a short read. */
bool reader_fail(PictureReader *reader, const char *format, ...) PRINTF_LIKE(2);
bool reader_fail_short(PictureReader *reader);
bool reader_set_format(PictureReader *reader, uint64_t width, uint64_t height, uint64_t depth,
                       uint64_t maxval, bool bit);
/* Fills `samples` from bytes of 8 bits, or 16 with the high byte first. */
void reader_unpack(PictureReader *reader, const uint8_t *bytes);

/* The headers are read after the file's first byte; the rows go to `samples`. */
bool netpbm_read_header(PictureReader *reader);
bool netpbm_read_samples(PictureReader *reader);
bool png_file_read_header(PictureReader *reader);
bool png_file_read_samples(PictureReader *reader);
