/* A contact sheet straight from the renderer: each of some items' arrays, side by side. */
#include "pipeline/api/handles.h"
#include "pipeline/inspect/sheet_canvas.h"

#include <stdio.h>

#define STRIP_NBYTES MIB(16)

/* One array of one item, rendered a strip of rows at a time. */
typedef struct {
    RenderTask *task;
    Slice slice;
    Surface *strip;
    Rows *rows;
    int32_t next_row, strip_rows;
} Strips;

typedef struct {
    size_t wanted, item_count;
    SheetCanvas canvas;
} JobSheet;

static const uint8_t *next_row(void *context, Error *error) {
    Strips *strips = context;
    int32_t y = strips->next_row++;
    if (y >= strips->rows->bottom) {
        *strips->rows = strips->strip->rows =
            (Rows){y, MIN(y + strips->strip_rows, strips->strip->format.height)};
        Request request = {&strips->slice, 1, .cancelled = &strips->task->progress.cancelled};
        if (!renderer_run(strips->task->context->renderer, &request, error))
            return NULL;
    }
    return surface_row(strips->strip, y);
}

static bool draw_cell(RenderTask *task, Scratch *scratch, uint32_t array, size_t cell, Error *error) {
    const RenderJob *job = task->job;
    JobSheet *sheet = task->arguments;
    const Item *item = scratch->items;
    Format format = item->scene.ops[job->array_ops.items[array]].format;
    size_t row_nbytes = format_row_nbytes(format);
    Strips strips = {task,
                     {item, scratch->rows, scratch->arrays},
                     &scratch->arrays[array],
                     &scratch->rows[array],
                     .strip_rows = (int32_t)CLAMP(STRIP_NBYTES / row_nbytes, 1, (size_t)format.height)};
    Buffer pixels = {0};
    memset(scratch->rows, 0, job->array_ops.count * sizeof(Rows));
    *strips.strip =
        surface_make(buffer_extend(&pixels, row_nbytes * (size_t)strips.strip_rows), format, 0, 0);
    SheetImage image = {format, job->job.sinks[job->array_sinks[array]].is_mask, next_row, &strips};
    char caption[128];
    snprintf(caption, sizeof caption, "%u %s", item->index,
             job->array_ops.count > 1 ? render_array_name(job, array) : "");
    sheet_canvas_caption(&sheet->canvas, cell, caption);
    bool ok =
        (!pixels.failed || fail_memory(error)) && sheet_canvas_draw(&sheet->canvas, cell, &image, error);
    buffer_free(&pixels);
    return ok;
}

static void draw_item(void *context, size_t turn) {
    RenderTask *task = context;
    const JobSheet *sheet = task->arguments;
    const Job *job = &task->job->job;
    uint32_t array_count = task->job->array_ops.count;
    uint64_t index = turn * (job->item_count - 1) / MAX(sheet->item_count - 1, 1);
    Error error;
    Scratch *scratch = context_scratch(task->context, &error);
    bool ok = scratch && task_prepare(task, scratch->items, index, false, &error);
    for (uint32_t array = 0; ok && array < array_count; array++)
        ok = draw_cell(task, scratch, array, turn * array_count + array, &error);
    if (scratch)
        item_release_inputs(scratch->items);
    if (!ok)
        task_stop(task, &error);
}

static bool draw_sheet(RenderTask *task, Error *error) {
    JobSheet *sheet = task->arguments;
    uint32_t array_count = task->job->array_ops.count;
    if (!array_count)
        return fail(error, ERROR_INPUT, "the job makes no image");
    sheet->item_count = CLAMP(sheet->wanted / array_count, 1, task->job->job.item_count);
    bool ok = sheet_canvas_start(&sheet->canvas, sheet->item_count * array_count, SHEET_SIDE, error);
    if (ok)
        pool_for(task->context->pool, sheet->item_count, draw_item, task);
    ok = ok && !task->progress.cancelled &&
         sheet_canvas_write(&sheet->canvas, task->context->pool, writer_to_buffer(&task->result), error);
    sheet_canvas_free(&sheet->canvas);
    return ok;
}

RenderTask *render_sheet(RenderJob *job, size_t count) {
    RenderTask *task = task_create(job, sizeof(JobSheet));
    Error error;
    if (!task)
        return NULL;
    ((JobSheet *)task->arguments)->wanted = count;
    if (count >= 1 && count <= MAX_SHEET_IMAGES)
        return task_start(task, RENDER_HOST, FOR_ARRAYS, draw_sheet);
    error_set(&error, ERROR_INPUT, NOWHERE, "a sheet takes from 1 to %d images, not %zu", MAX_SHEET_IMAGES,
              count);
    return task_fail(task, &error);
}
