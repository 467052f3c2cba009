/* A launch on the CPU runs the very bodies that a GPU does, so it also checks the ops' quicker ways. */
#define BRUSH_PIXEL_BY_PIXEL
#include "pipeline/cpu/executors.h"
#include "pipeline/plan/literal.h"

void cpu_run_blocks(const Task *task, Box blocks) {
    ThreadPlace place;
    for (place.block_y = (uint32_t)blocks.top; place.block_y < (uint32_t)blocks.bottom; place.block_y++)
        for (place.block_x = (uint32_t)blocks.left; place.block_x < (uint32_t)blocks.right; place.block_x++)
            for (place.thread_y = 0; place.thread_y < task->launch.block_y; place.thread_y++)
                for (place.thread_x = 0; place.thread_x < task->launch.block_x; place.thread_x++)
                    run_literal_thread(task, place);
}

void cpu_paint_pixel(const Mark *mark, const uint64_t *args, Pictures pictures, uint8_t *pixel, Layout layout,
                     int32_t x, int32_t y) {
    paint_pixel(mark, args, pictures, pixel, layout, x, y);
}
