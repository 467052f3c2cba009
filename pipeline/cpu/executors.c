#include "pipeline/cpu/executors.h"

#include "pipeline/base/isa.h"
#include "pipeline/plan/literal.h"

#include <string.h>

void cpu_begin_rows(const Task *task, const Window *target, Rows rows) {
    size_t nbytes = (size_t)(rows.bottom - rows.top) * format_row_nbytes(target->format);
    if (!task->base.pixels)
        memset(window_row(target, rows.top), 0, nbytes);
    else if (task->base.pixels != target->pixels)
        memcpy(window_row(target, rows.top), window_row(&task->base, rows.top), nbytes);
}

KERNEL_FN void paint_marks(const Task *task, const Window *target, Rows rows, int pixel_nbytes) {
    ptrdiff_t pitch = (ptrdiff_t)format_row_nbytes(target->format);
    uint8_t *pixels = window_row(target, rows.top);
    Box box = {0, rows.top, target->format.width, rows.bottom};
    for (uint32_t i = 0; i < task->mark_count; i++)
        paint_mark_in_box(&task->marks[i], task->args, pixels, pixel_nbytes, pitch, box);
}

/* The usual layout gets a copy in which the pixel's size is a constant. */
AVX2_FN static void paint_marks_avx2(const Task *task, const Window *target, Rows rows) {
    if (target->format.pixel_nbytes == 3)
        paint_marks(task, target, rows, 3);
    else
        paint_marks(task, target, rows, target->format.pixel_nbytes);
}

void cpu_paint_rows(const Task *task, const Window *target, Rows rows) {
    cpu_begin_rows(task, target, rows);
    if (isa_has_avx2())
        paint_marks_avx2(task, target, rows);
    else
        paint_marks(task, target, rows, target->format.pixel_nbytes);
}

KERNEL_FN void filter_rows(const Task *task, Rows rows) {
    const Window inputs[] = {task->inputs[0], task->inputs[1]};
    const Format format = task->target.format;
    const void *args = task->args + task->marks->args;
    int op = task->marks->op;
    for (int32_t y = rows.top; y < rows.bottom; y++) {
        Interval done = compute_span(op, args, inputs, &task->target, y);
        uint8_t *row = window_row(&task->target, y);
        for (int32_t x = 0; x < format.width; x++) {
            if (x >= done.start && x < done.end)
                x = (int32_t)done.end - 1;
            else
                compute_pixel(op, args, inputs, (ThreadPlace){0}, row + (ptrdiff_t)x * format.pixel_nbytes,
                              format.pixel_nbytes, x, y);
        }
    }
}

AVX2_FN static void filter_rows_avx2(const Task *task, Rows rows) {
    filter_rows(task, rows);
}

void cpu_filter_rows(const Task *task, Rows rows) {
    if (isa_has_avx2())
        filter_rows_avx2(task, rows);
    else
        filter_rows(task, rows);
}

void cpu_run_blocks(const Task *task, Box blocks) {
    ThreadPlace place;
    for (place.block_y = (uint32_t)blocks.top; place.block_y < (uint32_t)blocks.bottom; place.block_y++)
        for (place.block_x = (uint32_t)blocks.left; place.block_x < (uint32_t)blocks.right; place.block_x++)
            for (place.thread_y = 0; place.thread_y < task->launch.block_y; place.thread_y++)
                for (place.thread_x = 0; place.thread_x < task->launch.block_x; place.thread_x++)
                    run_literal_thread(task, place);
}
