#pragma once

#include "pipeline/inspect/image_diff.h"
#include "pipeline/output/tar.h"

/* Two tar files, member by member in their order. */
typedef struct {
    uint64_t member_count; /* of the longer */
    uint64_t changed_count;
    TarMember first; /* that differs */
} ArchiveDiff;

/* Returns whether `pixels` was filled in, for a first differing member that is an image in both. `error` is
 * set only if that member was tried and could not be read. */
bool diff_archives(int a_file, int b_file, ArchiveDiff *diff, ImageDiff *pixels, Error *error);
