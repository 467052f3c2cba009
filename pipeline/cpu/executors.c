#include "pipeline/cpu/executors.h"

#include "ops/core/registry.h"
#include "pipeline/cpu/picture_marks.h"

void cpu_begin_rows(const Task *task, const Surface *target, Rows rows) {
    size_t nbytes = format_row_nbytes(target->format);
    for (int32_t y = rows.top; y < rows.bottom; y++) {
        if (!task->base.pixels)
            memset(surface_row(target, y), 0, nbytes);
        else if (task->base.pixels != target->pixels)
            memcpy(surface_row(target, y), surface_row(&task->base, y), nbytes);
    }
}

bool cpu_paint_rows(const Task *task, const Surface *target, Rows rows) {
    if (!task->mark_count || !(task->marks->flags & MARK_COVERS))
        cpu_begin_rows(task, target, rows);
    Box box = {0, rows.top, target->format.width, rows.bottom};
    PictureScratch scratch = {0};
    bool ok = true;
    for (size_t at = 0; ok && at < task->mark_count;) {
        const Mark *mark = &task->marks[at];
        size_t done = mark->flags & MARK_PICTURE ? cpu_paint_pictures(task, mark, target, box, &scratch)
                                                 : kernel_painter(mark->kernel)(mark, task->mark_count - at,
                                                                                task->args, target, box);
        ok = done > 0;
        at += done;
    }
    picture_scratch_free(&scratch);
    return ok;
}

bool cpu_filter_rows(const Task *task, Rows rows) {
    const Mark *mark = task->marks;
    if (task->mark_count)
        return OP_SPECS[mark->kernel]->filter(task->args + mark->args, task->inputs, &task->target, rows);
    cpu_begin_rows(task, &task->target, rows);
    return true;
}
