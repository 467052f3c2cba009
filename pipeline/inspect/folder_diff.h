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

typedef struct {
    const char *a, *b;
    Pool *pool;
    FileDiffNote *note; /* gets the files that differ, in the order of their paths */
    void *context;
    const Reporter *reporter;
} FolderComparison;

/* Zeroed at first. */
typedef struct {
    uint64_t file_count;
    /* Of a comparison by look. */
    uint64_t unreadable_count;
    double lowest_psnr;
    char lowest_path[2048]; /* empty if no images were compared */
} FolderTotals;

/* By the files' bytes. A folder that kept only its manifest is compared by the digests in that. */
bool diff_folders(const FolderComparison *comparison, FolderTotals *totals, Error *error);
