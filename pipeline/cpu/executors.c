#include "pipeline/cpu/executors.h"

#include "ops/core/registry.h"

void cpu_begin_rows(const Task *task, const Surface *target, Rows rows) {
    size_t nbytes = format_row_nbytes(target->format);
    for (int32_t y = rows.top; y < rows.bottom; y++) {
        if (!task->base.pixels)
            memset(surface_row(target, y), 0, nbytes);
        else if (task->base.pixels != target->pixels)
            memcpy(surface_row(target, y), surface_row(&task->base, y), nbytes);
    }
}

void cpu_paint_marks(const Mark *marks, size_t count, const uint64_t *args, const Surface *target, Box box) {
    for (size_t done = 0; done < count;)
        done += kernel_painter(marks[done].kernel)(marks + done, count - done, args, target, box);
}

void cpu_paint_rows(const Task *task, const Surface *target, Rows rows) {
    cpu_begin_rows(task, target, rows);
    cpu_paint_marks(task->marks, task->mark_count, task->args, target,
                    (Box){0, rows.top, target->format.width, rows.bottom});
}

bool cpu_filter_rows(const Task *task, Rows rows) {
    const Mark *mark = task->marks;
    return OP_SPECS[mark->kernel]->filter(task->args + mark->args, task->inputs, &task->target, rows);
}
