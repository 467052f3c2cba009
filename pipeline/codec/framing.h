/* What a file puts around a DEFLATE stream that comes in pieces, each with the checksum of its raw bytes. */
#pragma once

#include "pipeline/base/io.h"
#include "pipeline/codec/raster.h"

/* Zeroed at first, but for `out`. */
typedef struct {
    Writer out;
    uint32_t checksum; /* of the raw bytes so far */
    uint64_t raw_nbytes;
    uint32_t piece_crc;
} Frame;

typedef struct {
    uint32_t (*checksum)(const void *raw, size_t nbytes);
    bool (*start)(Frame *frame, Error *error);
    bool (*begin_piece)(Frame *frame, Piece piece, Error *error);
    bool (*put)(Frame *frame, const void *deflated, size_t nbytes, Error *error);
    bool (*end_piece)(Frame *frame, Error *error); /* may be NULL */
    bool (*finish)(Frame *frame, Error *error);
} Framing;

extern const Framing GZIP_FRAMING;

/* An empty block with fixed codes and the final bit. */
#define FINAL_BLOCK_BYTES 0x03, 0x00
