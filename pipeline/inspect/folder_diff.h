#pragma once

#include "pipeline/base/pool.h"
#include "pipeline/inspect/archive_diff.h"

typedef struct {
    const char *path;
    bool in_a, in_b;
    const char *a_params, *b_params; /* JSON objects, or NULL */
    bool has_pixels;                 /* both are images that could be read */
    ImageDiff pixels;                /* of an archive: its first differing member's */
    ArchiveDiff archive;             /* zeroed for any other file */
} FileDiff;

typedef void FileDiffNote(void *context, const FileDiff *diff);

/* Notes, in the order of their paths, the files whose bytes differ. A folder's files are those of its
 * manifest, or all of them if it has none; a folder that kept only its manifest is compared by the digests in
 * that. */
bool diff_folders(const char *a, const char *b, Pool *pool, FileDiffNote *note, void *context,
                  uint64_t *file_count, const Reporter *reporter, Error *error);
