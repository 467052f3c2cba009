/* One node's work on one image, as both back ends read it. Its pointers are in the back end's memory. */
#pragma once

#include "ops/core/launch.h"
#include "ops/core/picture_paint.h"
#include "ops/core/route.h"

/* What labels ask of a node of an object mask; see tally.h. */
typedef struct {
    uint64_t *counts; /* by object, from 0; all the mask's nodes add to the same */
    uint32_t object_count;
    Box box;             /* the band of the finished mask */
    uint32_t mark_count; /* all the node's, from the task's first; 0 if none is counted */
    const RouteList *routes;
} ObjectTally;

typedef struct {
    Surface target;
    Surface base; /* what the target starts as: zeros if it has no pixels; it may be the target itself */
    Surface inputs[MAX_OP_INPUTS];
    const Surface *files; /* the pictures that its marks may paint with */
    const Mark *marks;
    const uint64_t *args;
    uint32_t mark_count;
    const ObjectTally *tally; /* or NULL */
    /* The rest is for a literal launch, which has at most one mark. */
    bool begins;   /* the node's first task for this image, so the target is not set up yet */
    uint32_t item; /* its index, for traces */
    Launch launch;
    int32_t origin_x, origin_y; /* the pixel of thread 0, 0 */
    Box busy_blocks;            /* the others have nothing to do */
} Task;

KERNEL_FN Pictures task_pictures(const Task *task) {
    Pictures pictures = {task->inputs, task->files};
    return pictures;
}
