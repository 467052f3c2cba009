/* The kinds of file that a sink can write. */
#pragma once

#include "pipeline/base/error.h"
#include "pipeline/codec/raster.h"

/* Goes up whenever `compression: fast` would give other bytes. */
enum { ENCODER_VERSION = 1 };
enum { CHUNK_NBYTES = 256 * 1024, DEFLATE_WINDOW = 32768 };

typedef enum {
    FILE_PBM,
    FILE_PGM,
    FILE_PPM,
    FILE_PNM,
    FILE_PAM,
    FILE_PNG,
    FILE_TXT,
    FILE_CSV,
    FILE_JSON,
    FILE_JSONL,
} FileKind;

typedef struct {
    FileKind kind;
    bool gzip, ascii, line_per_row;
    int zlib_level; /* 0 for our own encoder */
} FileFormat;

extern const char *const FILE_EXTENSIONS[];

static inline bool file_is_image(FileKind kind) {
    return kind <= FILE_PNG;
}

static inline bool file_is_labels(FileKind kind) {
    return kind >= FILE_JSON;
}

static inline bool file_is_compressed(FileFormat file) {
    return file.gzip || file.kind == FILE_PNG;
}

/* Sets the kind and `gzip` from a path's extension. */
bool file_format_from_path(const char *path, Position at, FileFormat *file, Error *error);
/* The type that the file stores an image as. */
ImageType file_image_type(FileKind kind, Format image);
/* Fails if the file cannot hold the image. */
bool raster_for_file(FileFormat file, Format image, Position at, Raster *raster, Error *error);
int32_t raster_chunk_rows(const Raster *raster);
