/* Paints a mark whose paint is a picture: first its coverage, a strip at a time, then the picture through it.
 */
#pragma once

#include "ops/core/picture_paint.h"
#include "pipeline/base/buffer.h"

/* Zeroed at first. */
typedef struct {
    Buffer coverage, upright;
} PictureScratch;

/* False when memory runs out. */
bool cpu_paint_picture(const Mark *mark, const uint64_t *args, Pictures pictures, const Surface *target,
                       Box box, PictureScratch *scratch);
void picture_scratch_free(PictureScratch *scratch);
