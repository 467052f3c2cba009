/* Wraps content in the header and framing of its format. */
#pragma once

#include "pipeline/base/io.h"
#include "pipeline/base/pool.h"
#include "pipeline/codec/file_format.h"

/* Zeroed at first; may be started again and again, and keeps its memory until it is freed. */
typedef struct {
    FileFormat file;
    const Framing *framing; /* NULL if the file is not compressed */
    Frame frame;
    Pool *pool;
    Buffer header;
    Buffer plain; /* waiting for the host's compressor, after `history_nbytes` that went already */
    size_t history_nbytes;
    Buffer compressed;
} Container;

bool container_start(Container *container, FileFormat file, Writer out, Pool *pool, Error *error);
/* Follows the start, in an image file. */
bool container_put_header(Container *container, Format image, const Raster *raster, Error *error);

/* Content that is compressed here if the file needs it. The result does not depend on how it is split up. */
bool container_put_plain(Container *container, const void *bytes, size_t nbytes, Error *error);
Writer container_plain_writer(Container *container);

/* A chunk that a back end has deflated, in any number of parts. */
bool container_begin_piece(Container *container, Piece piece, Error *error);
bool container_put_deflated(Container *container, const void *bytes, size_t nbytes, Error *error);
bool container_end_piece(Container *container, Error *error);

bool container_finish(Container *container, Error *error);
void container_free(Container *container);
