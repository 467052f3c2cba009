/* The registry of the formats that a sink can write. */
#pragma once

#include "pipeline/codec/format_spec.h"

/* Goes up whenever `compression: fast` would give other bytes. */
enum { ENCODER_VERSION = 1 };
enum { CHUNK_NBYTES = 256 * 1024, DEFLATE_WINDOW = 32768 };

const FormatSpec *format_spec(FileKind kind);

static inline bool file_is_image(FileKind kind) {
    return format_spec(kind)->holds == HOLDS_IMAGE;
}

static inline bool file_is_labels(FileKind kind) {
    return format_spec(kind)->holds == HOLDS_LABELS;
}

static inline bool file_is_compressed(FileFormat file) {
    return file.gzip || format_spec(file.kind)->framing;
}

/* Sets the kind and `gzip` from a path's extension. */
bool file_format_from_path(const char *path, Position at, FileFormat *file, Error *error);
/* Fails if the file cannot hold the image. */
bool raster_for_file(FileFormat file, Format image, Position at, Raster *raster, Error *error);
int32_t raster_chunk_rows(const Raster *raster);
