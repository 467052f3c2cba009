/* Paints a mark whose paint is a picture: first its coverage, a strip at a time, then the picture through it.
 */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/plan/task.h"

/* Zeroed at first. */
typedef struct {
    Buffer strip, marks, upright, alphas;
} PictureScratch;

/* Paints one or more of the task's marks from `marks` on, and returns how many; 0 when memory runs out. */
size_t cpu_paint_pictures(const Task *task, const Mark *marks, const Surface *target, Box box,
                          PictureScratch *scratch);
void picture_scratch_free(PictureScratch *scratch);
