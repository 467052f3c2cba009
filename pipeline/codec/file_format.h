/* The registry of the formats that a sink can write. */
#pragma once

#include "pipeline/codec/format_spec.h"

/* A released encoder's bits never change; better ones are a new encoder, for a new version of the job. */
enum { LATEST_ENCODER = 2 };
enum { CHUNK_NBYTES = 256 * 1024 };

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
/* Whether the row above lies too far back for DEFLATE to match. */
bool raster_rows_are_out_of_reach(const Raster *raster);
int32_t raster_chunk_rows(const Raster *raster);
/* Fails unless a frame's header is that of the first. `name` is for the message. */
bool check_frame_header(const Buffer *first, const uint8_t *header, size_t nbytes, const char *name,
                        Error *error);
