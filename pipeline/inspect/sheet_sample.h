#pragma once

#include "pipeline/base/arena.h"
#include "pipeline/base/buffer.h"

/* An image of a set: a file, or a member of a tar file. */
typedef struct {
    const char *file; /* inside the folder */
    const char *name;
    uint64_t offset;
} SampledImage;

/* Picks up to `wanted` images, evenly spread from the first to the last. Fails if the manifest lists `avoid`.
 */
bool sample_images(const char *folder, uint64_t wanted, const char *avoid, Arena *arena, Buffer *images,
                   Error *error);
