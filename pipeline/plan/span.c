#include "pipeline/plan/span.h"

static NodeKind kind_of(const Batch *batch, Span span) {
    return batch->plan->nodes[span.place].kind;
}

Span first_span(const Batch *batch, uint32_t place) {
    return next_span(batch, (Span){place, batch->steps[place].first, 0});
}

Span next_span(const Batch *batch, Span span) {
    const Step *step = &batch->steps[span.place];
    uint32_t first = span.first + span.count;
    uint32_t count = step->first + step->count - first;
    for (uint32_t i = 1; kind_of(batch, span) == NODE_LITERAL && i < count; i++)
        if (batch->tasks[first + i].begins)
            count = i;
    return (Span){span.place, first, count};
}

Launch span_launch(const Batch *batch, Span span) {
    if (kind_of(batch, span) != NODE_LITERAL)
        return (Launch){0};
    const Task *tasks = batch->tasks + span.first;
    Launch launch = tasks->launch;
    for (uint32_t i = 1; i < span.count; i++)
        if (tasks[i].launch.grid_x != launch.grid_x || tasks[i].launch.grid_y != launch.grid_y)
            launch.grid_x = launch.grid_y = 0;
    return launch;
}

static double task_pixel_count(const Task *task, bool literal) {
    double all = (double)task->target.format.width * (task->target.rows.bottom - task->target.rows.top);
    Box blocks = task->busy_blocks;
    double reached = box_is_empty(blocks)
                         ? 0
                         : (double)(blocks.right - blocks.left) * (blocks.bottom - blocks.top) *
                               task->launch.block_x * task->launch.block_y;
    return literal ? MIN(all, reached) : all;
}

double span_pixel_count(const Batch *batch, Span span) {
    double count = 0;
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        if (kind_of(batch, span) != NODE_ENCODE) {
            count += task_pixel_count(&batch->tasks[i], kind_of(batch, span) == NODE_LITERAL);
            continue;
        }
        const ChunkTask *chunk = &batch->chunks[i];
        count += (double)chunk->source.format.width * (chunk->rows.bottom - chunk->rows.top);
    }
    return count;
}

TraceNote batch_note(const Batch *batch) {
    return (TraceNote){true, batch->first_item, batch->last_item};
}

TraceNote span_note(const Batch *batch, Span span) {
    Launch launch = span_launch(batch, span);
    TraceNote note = {!batch->plan->nodes[span.place].shared,
                      batch->first_item,
                      batch->last_item,
                      {launch.block_x, launch.block_y},
                      {launch.grid_x, launch.grid_y}};
    if (kind_of(batch, span) == NODE_LITERAL)
        note.first_item = note.last_item = batch->tasks[span.first].item;
    return note;
}
