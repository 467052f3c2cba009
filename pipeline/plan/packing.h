/* A batch while it is being laid out. */
#pragma once

#include "pipeline/plan/batch.h"
#include "pipeline/plan/mark_fill.h"

enum { WORK_ALIGNMENT = 256, WORK_MARGIN = 256 /* kernels may read a little past either end */ };

/* Slices are gone through twice: to measure, with no memory, and to fill. */
typedef struct {
    BatchBuilder *builder;
    const Slice *slice;
    QueueMemory memory;
    size_t table_used, array_nbytes;
    /* The work memory holds the images, and then the chunks' scratch. Gathered pieces take the images' place.
     */
    size_t images_used, scratch_used, output_nbytes;
    MarkFill *fills;
    Task *tasks;
    ChunkTask *chunks;
    uint32_t *chunk_order;
    uint32_t task_count, chunk_count, fill_count, max_fill_marks;
    const Surface *files; /* the slice's, for its tasks */
} Packing;

static inline uint8_t *work_at(const Packing *packing, size_t offset) {
    return packing->memory.work ? packing->memory.work + offset : NULL;
}

static inline size_t take_work(size_t *used, size_t nbytes) {
    size_t offset = *used;
    *used += round_up(nbytes, WORK_ALIGNMENT);
    return offset;
}

static inline size_t take_table(Packing *packing, size_t nbytes) {
    size_t offset = packing->table_used;
    packing->table_used += round_up(nbytes, 16);
    return offset;
}

/* Zeroed, or a copy of `bytes`. NULL while measuring. */
static inline void *put_table(Packing *packing, const void *bytes, size_t nbytes) {
    size_t offset = take_table(packing, nbytes);
    if (!packing->memory.staging)
        return NULL;
    if (bytes)
        memcpy(packing->memory.staging + offset, bytes, nbytes);
    else
        memset(packing->memory.staging + offset, 0, nbytes);
    return packing->memory.tables + offset;
}

static inline void add_task(Packing *packing, uint32_t place, const Task *task) {
    Step *step = &packing->builder->steps[place];
    packing->task_count++;
    if (packing->tasks)
        packing->tasks[step->first + packing->builder->filled[place]] = *task;
    packing->builder->filled[place]++;
    step->max_width = MAX(step->max_width, task->target.format.width);
    step->max_row_nbytes = MAX(step->max_row_nbytes, (int32_t)format_row_nbytes(task->target.format));
    step->max_rows = MAX(step->max_rows, task->target.rows.bottom - task->target.rows.top);
}

/* mark_tables.c: gives the task its node's marks and adds it, or a copy for each launch. */
void add_tasks_with_marks(Packing *packing, uint32_t place, Task *task);
/* batch.c */
const ObjectTally *add_tally(Packing *packing, uint32_t place, uint32_t mark_count);
