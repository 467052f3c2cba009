/* What one thread of a literal launch does: on the GPU with the hardware's indices, on the CPU in a loop. */
#pragma once

#include "ops/core/dispatch.h"
#include "pipeline/plan/task.h"

KERNEL_FN void run_literal_thread(const Task *task, ThreadPlace place) {
    const Mark *mark = task->marks;
    const void *args = task->args + mark->args;
    const Launch *launch = &task->launch;
    int64_t x = task->origin_x + (int64_t)place.block_x * launch->block_x + place.thread_x;
    int64_t y = task->origin_y + (int64_t)place.block_y * launch->block_y + place.thread_y;
    if (mark->flags & MARK_STEPWISE) {
        int64_t block = (int64_t)place.block_y * launch->grid_x + place.block_x;
        int64_t step = (block * launch->block_y + place.thread_y) * launch->block_x + place.thread_x;
        if (!locate_step(mark->kernel, args, step, &x, &y))
            return;
    }
    const Surface *target = &task->target;
    if (x < 0 || x >= target->format.width || y < target->rows.top || y >= target->rows.bottom)
        return;
    uint8_t *pixel = surface_pixel(target, (int32_t)x, (int32_t)y);
    Layout layout = target->format.layout;
    if (!compute_pixel(mark->kernel, args, task->inputs, place, pixel, layout, (int32_t)x, (int32_t)y))
        paint_pixel(mark, task->args, task_pictures(task), pixel, layout, (int32_t)x, (int32_t)y);
}
