/* One node's work on one image, as both back ends read it. Its pointers are in the back end's memory. */
#pragma once

#include "ops/core/launch.h"
#include "ops/core/picture_paint.h"

typedef struct {
    Surface target;
    Surface base; /* what the target starts as: zeros if it has no pixels; it may be the target itself */
    Surface inputs[MAX_OP_INPUTS];
    const Surface *files; /* the pictures that its marks may paint with */
    const Mark *marks;
    const uint64_t *args;
    uint32_t mark_count;
    /* The rest is for a literal launch, which has at most one mark. */
    bool begins; /* the node's first task for this image, so the target is not set up yet */
    Launch launch;
    int32_t origin_x, origin_y; /* the pixel of thread 0, 0 */
    Box busy_blocks;            /* the others have nothing to do */
} Task;

KERNEL_FN Pictures task_pictures(const Task *task) {
    Pictures pictures = {task->inputs, task->files};
    return pictures;
}
