#pragma once

#include "pipeline/output/sink_list.h"

/* A file of a set, or a member of a tar file there. */
typedef struct {
    const char *file; /* inside the folder */
    const char *name;
    uint64_t offset, nbytes;
    uint64_t frame; /* of a video */
} SetFile;

/* All but `picture` is zero at first; see sheet_items.h and sheet_labels.h. */
typedef struct {
    SetFile picture, mask, labels;
    bool is_mask;
    ListedKind labels_kind;
    uint64_t index;
    int64_t op;     /* that the picture shows, as the list of sinks has it */
    Buffer objects; /* of SheetLabel */
} SampledImage;

/* Whether our readers take such a file. */
bool is_picture_path(const char *path);

/* Picks up to `wanted` images, evenly spread from the first to the last. Fails if the manifest lists `avoid`.
 */
bool sample_images(const char *folder, uint64_t wanted, const char *avoid, Arena *arena, Buffer *images,
                   Error *error);
