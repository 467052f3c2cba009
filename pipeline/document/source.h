/* A job file's text as UTF-8, kept so that messages can quote it. */
#pragma once

#include "pipeline/base/buffer.h"

#define MAX_SOURCE_NBYTES MIB(64)

typedef struct {
    const char *path; /* "-" for standard input */
    Buffer text;
} Source;

bool source_read(Source *source, const char *path, Error *error);
bool source_from_bytes(Source *source, const char *path, const void *bytes, size_t nbytes, Error *error);
void source_free(Source *source);

/* Remembers a line, so that lines read in order cost one pass. It starts zeroed. */
typedef struct {
    uint32_t lines_before;
    size_t offset;
} LineCursor;

/* Without its line end; empty if there is no such line. */
const char *source_seek_line(const Source *source, LineCursor *cursor, uint32_t line, size_t *length);
const char *source_line(const Source *source, uint32_t line, size_t *length);
Position source_position(const Source *source, size_t offset);
