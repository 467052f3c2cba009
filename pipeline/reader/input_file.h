/* Where a job's input is, and its bytes. */
#pragma once

#include "pipeline/base/arena.h"
#include "pipeline/base/sha256.h"

typedef struct {
    uint8_t *bytes; /* the caller frees them */
    size_t nbytes;
    Digest digest;
} FileBytes;

/* A relative path starts at the folder of `job_path`. No shell has seen a ~/ here, so that is ours to expand.
 * NULL when memory runs out. */
const char *input_file_path(const char *job_path, const char *path, Arena *arena);
/* Takes only plain files, which give the same bytes each time. */
bool input_file_read(const char *path, FileBytes *read, Error *error);
