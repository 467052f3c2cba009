#include "pipeline/plan/batch.h"

#include "pipeline/codec/mask_runs.h"
#include "pipeline/item/launch.h"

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
    Task *tasks;
    ChunkTask *chunks;
    uint32_t *chunk_order;
    uint32_t task_count, chunk_count;
    const Surface *files; /* the slice's, for its tasks */
} Packing;

bool batch_builder_start(BatchBuilder *builder, const Plan *plan, Backend *backend, const Surface *shared,
                         Error *error) {
    *builder = (BatchBuilder){.plan = plan, .backend = backend, .shared = shared};
    Arena *arena = &builder->arena;
    builder->windows = ARENA_NEW(arena, Surface, plan->node_count);
    builder->steps = ARENA_NEW(arena, Step, plan->node_count);
    builder->node_order = ARENA_NEW(arena, uint32_t, plan->node_count);
    builder->filled = ARENA_NEW(arena, uint32_t, plan->node_count);
    builder->encoders = ARENA_NEW(arena, uint32_t, plan->output_count);
    builder->buffer_offsets = ARENA_NEW(arena, size_t, plan->buffer_count);
    builder->tallies = ARENA_NEW(arena, ObjectTally, plan->job->op_count);
    if (!builder->tallies || !builder->windows || !builder->steps || !builder->node_order ||
        !builder->filled || !builder->encoders || !builder->buffer_offsets)
        return fail_memory(error);
    for (uint32_t place = 0; place < plan->node_count; place++) {
        builder->node_order[place] = place;
        if (plan->nodes[place].kind == NODE_ENCODE)
            builder->encoders[plan->nodes[place].output] = place;
    }
    return true;
}

void batch_builder_free(BatchBuilder *builder) {
    arena_free(&builder->arena);
    *builder = (BatchBuilder){0};
}

static bool is_empty(Rows rows) {
    return rows.top >= rows.bottom;
}

static bool runs_now(const Packing *packing, uint32_t place) {
    const BatchBuilder *builder = packing->builder;
    bool in_shared_pass = !packing->slice->rows;
    return builder->plan->nodes[place].shared == in_shared_pass && !is_empty(builder->windows[place].rows);
}

static bool has_buffer(const BatchBuilder *builder, const Node *node) {
    return !node_is_output(node) && !node->fills_array &&
           !(node->feeds_encoder && builder->backend->paints_on_demand);
}

static const Surface *ready_image(const Packing *packing, const Node *node) {
    const Surface *ready = packing->slice->ready;
    return ready && node->kind == NODE_ENCODE && !is_empty(ready[node->output].rows) ? &ready[node->output]
                                                                                     : NULL;
}

static void need_rows(Surface *window, Rows rows) {
    rows = (Rows){MAX(rows.top, 0), MIN(rows.bottom, window->format.height)};
    if (!is_empty(window->rows))
        rows = (Rows){MIN(rows.top, window->rows.top), MAX(rows.bottom, window->rows.bottom)};
    window->rows = rows;
}

static Rows rows_read(const Packing *packing, const Node *node, uint32_t input, Rows rows) {
    const Item *item = packing->slice->item;
    const OpSpec *spec = item->job->ops[node->last_op].spec;
    if (node->kind == NODE_ENCODE)
        return chunk_source_rows(&item->outputs[node->output].raster, rows);
    if (node->kind == NODE_COPY)
        return rows;
    if (input >= op_direct_count(&item->job->ops[node->first_op]))
        return (Rows){0, MAX_SIDE};
    if (!spec->input_rows || !item->scene.ops[node->last_op].mark_count)
        return rows;
    const Mark *mark = scene_mark(&item->scene, item->scene.ops[node->last_op].first_mark);
    Rows read = spec->input_rows(scene_args(&item->scene) + mark->args, rows);
    /* A launch starts from a copy of the input, for the pixels that it misses. */
    const SceneOp *drawn = item->scene.ops;
    if (node->kind == NODE_LITERAL &&
        same_format(drawn[node->last_op].format, drawn[item->job->ops[node->last_op].inputs[input]].format))
        return (Rows){MIN(read.top, rows.top), MAX(read.bottom, rows.bottom)};
    return read;
}

/* Backwards from the sinks, each node takes the rows that its readers need. */
static void find_rows(Packing *packing) {
    const Plan *plan = packing->builder->plan;
    const Slice *slice = packing->slice;
    Surface *windows = packing->builder->windows;
    for (uint32_t place = 0; place < plan->node_count; place++) {
        const Node *node = &plan->nodes[place];
        Format format = slice->item->scene.ops[node->last_op].format;
        windows[place] = surface_make(NULL, format, 0, node->shared ? format.height : 0);
        if (node_is_output(node) && slice->rows)
            windows[place].rows = slice->rows[node->output];
        if (node->shared && packing->builder->shared)
            windows[place].pixels = packing->builder->shared[place].pixels;
    }
    for (uint32_t place = plan->node_count; place-- > 0;) {
        const Node *node = &plan->nodes[place];
        for (uint32_t i = 0; runs_now(packing, place) && !ready_image(packing, node) && i < node->input_count;
             i++)
            need_rows(&windows[node->inputs[i]], rows_read(packing, node, i, windows[place].rows));
    }
}

static uint8_t *work_at(const Packing *packing, size_t offset) {
    return packing->memory.work ? packing->memory.work + offset : NULL;
}

static size_t take_work(size_t *used, size_t nbytes) {
    size_t offset = *used;
    *used += round_up(nbytes, WORK_ALIGNMENT);
    return offset;
}

static size_t take_table(Packing *packing, size_t nbytes) {
    size_t offset = packing->table_used;
    packing->table_used += round_up(nbytes, 16);
    return offset;
}

static void place_buffers(Packing *packing) {
    BatchBuilder *builder = packing->builder;
    const Plan *plan = builder->plan;
    size_t *offsets = builder->buffer_offsets;
    memset(offsets, 0, plan->buffer_count * sizeof *offsets);
    for (uint32_t place = 0; place < plan->node_count; place++) {
        const Node *node = &plan->nodes[place];
        if (runs_now(packing, place) && has_buffer(builder, node))
            offsets[node->buffer] = MAX(offsets[node->buffer], surface_nbytes(&builder->windows[place]));
    }
    for (uint32_t buffer = 0; buffer < plan->buffer_count; buffer++)
        offsets[buffer] = take_work(&packing->images_used, offsets[buffer]);
    for (uint32_t place = 0; place < plan->node_count; place++) {
        const Node *node = &plan->nodes[place];
        Surface *window = &builder->windows[place];
        if (runs_now(packing, place) && has_buffer(builder, node))
            window->pixels = work_at(packing, offsets[node->buffer]);
        else if (packing->memory.work && runs_now(packing, place) &&
                 (node->kind == NODE_COPY || node->fills_array))
            window->pixels = surface_row(&packing->slice->arrays[node->output], window->rows.top);
    }
}

static Surface place_picture(Packing *packing, const Surface *picture, uint64_t key, Rows rows) {
    Backend *backend = packing->builder->backend;
    Surface copy = *picture;
    copy.pixels = backend->find_picture(backend, picture, key, packing->slice->item->index);
    if (copy.pixels)
        return copy;
    copy.rows = rows;
    size_t offset = take_table(packing, surface_nbytes(&copy));
    if (packing->memory.staging) {
        memcpy(packing->memory.staging + offset, surface_row(picture, rows.top), surface_nbytes(&copy));
        copy.pixels = packing->memory.tables + offset;
    }
    return copy;
}

static void place_files(Packing *packing) {
    const Scene *scene = &packing->slice->item->scene;
    size_t offset = take_table(packing, scene_picture_count(scene) * sizeof(Surface));
    for (size_t i = 0; i < scene_picture_count(scene); i++) {
        const ScenePicture *picture = &scene_pictures(scene)[i];
        Surface placed = place_picture(packing, &picture->surface, picture->key, picture->surface.rows);
        if (packing->memory.staging)
            memcpy(packing->memory.staging + offset + i * sizeof placed, &placed, sizeof placed);
    }
    packing->files =
        packing->memory.staging ? (const Surface *)(void *)(packing->memory.tables + offset) : NULL;
}

static Task start_task(Packing *packing, uint32_t place) {
    const Node *node = &packing->builder->plan->nodes[place];
    const Surface *windows = packing->builder->windows;
    const Item *item = packing->slice->item;
    const Surface *picture = &item->scene.ops[node->first_op].picture;
    const Op *op = &item->job->ops[node->first_op];
    Task task = {.target = windows[place], .files = packing->files, .begins = true, .item = item->index};
    for (uint32_t i = 0; i < node->input_count; i++)
        task.inputs[op_input_slot(op, i)] = windows[node->inputs[i]];
    const Surface *before = &task.inputs[op->base_input];
    if (picture->pixels)
        task.base = place_picture(packing, picture, source_key(&item->scene.ops[node->first_op].source),
                                  task.target.rows);
    else if (op_direct_count(op) && same_format(before->format, task.target.format))
        task.base = *before;
    return task;
}

static void add_task(Packing *packing, uint32_t place, const Task *task) {
    Step *step = &packing->builder->steps[place];
    packing->task_count++;
    if (packing->tasks)
        packing->tasks[step->first + packing->builder->filled[place]] = *task;
    packing->builder->filled[place]++;
    step->max_width = MAX(step->max_width, task->target.format.width);
    step->max_row_nbytes = MAX(step->max_row_nbytes, (int32_t)format_row_nbytes(task->target.format));
    step->max_rows = MAX(step->max_rows, task->target.rows.bottom - task->target.rows.top);
}

static bool shows_in(const Mark *mark, Rows rows) {
    return mark->bounds.left < mark->bounds.right &&
           MAX(mark->bounds.top, rows.top) < MIN(mark->bounds.bottom, rows.bottom);
}

/* The planner's own choice for --no-fuse: just enough threads for the mark. */
static void aim_own_launch(Task *task, const Mark *mark, Work work) {
    if (work.stepwise) {
        task->launch = launch_fit((Launch){256, 1, 0, 0}, work);
        return;
    }
    task->origin_x = mark->bounds.left;
    task->origin_y = MAX(mark->bounds.top, task->target.rows.top);
    work.width = (uint64_t)(mark->bounds.right - task->origin_x);
    work.height = (uint64_t)(MIN(mark->bounds.bottom, task->target.rows.bottom) - task->origin_y);
    task->launch = launch_fit(
        work.height > (uint64_t)8 * MAX_GRID_ROWS ? (Launch){8, 32, 0, 0} : (Launch){32, 8, 0, 0}, work);
}

static Box find_busy_blocks(const Task *task, const Mark *mark, Work work) {
    Launch launch = task->launch;
    int64_t across = launch.block_x;
    int64_t down = launch.block_y;
    int64_t right = ceil_div(mark->bounds.right - task->origin_x, across);
    int64_t bottom = ceil_div(MIN(mark->bounds.bottom, task->target.rows.bottom) - task->origin_y, down);
    Box blocks = {(int32_t)((mark->bounds.left - task->origin_x) / across),
                  (int32_t)((MAX(mark->bounds.top, task->target.rows.top) - task->origin_y) / down), 0, 0};
    if (work.stepwise) {
        blocks.left = blocks.top = 0;
        right = ceil_div((int64_t)work.width, across * down);
        bottom = ceil_div(right, launch.grid_x);
    }
    blocks.right = (int32_t)MIN(right, (int64_t)launch.grid_x);
    blocks.bottom = (int32_t)MIN(bottom, (int64_t)launch.grid_y);
    return blocks;
}

static void add_launch(Packing *packing, uint32_t place, Task *task, uint32_t op, uint32_t number,
                       const Mark *mark) {
    const Scene *scene = &packing->slice->item->scene;
    Work work = mark_work(scene, number, task->target.format);
    task->mark_count = 1;
    task->origin_x = task->origin_y = 0;
    if (scene->ops[op].launch.block_x)
        task->launch = launch_fit(scene->ops[op].launch, work);
    else
        aim_own_launch(task, mark, work);
    task->busy_blocks = find_busy_blocks(task, mark, work);
    add_task(packing, place, task);
    task->begins = false;
}

/* A node's marks that are worth copying, as runs that lie together in the scene with their arguments. */
typedef struct {
    const Scene *scene;
    const uint32_t *next_op;
    Rows rows;
    bool takes_all;
    uint32_t op, first, end; /* the current run */
} MarkRuns;

static MarkRuns start_mark_runs(const Packing *packing, const Node *node, const Surface *target) {
    const Plan *plan = packing->builder->plan;
    const Scene *scene = &packing->slice->item->scene;
    /* Looking at each mark pays only in a band, or where each one costs a launch. */
    bool takes_all =
        op_is(plan->job->ops[node->first_op].spec, OP_COMPUTES) ||
        (node->kind == NODE_FUSED && target->rows.bottom - target->rows.top == target->format.height);
    return (MarkRuns){scene,
                      plan->next_op,
                      target->rows,
                      takes_all,
                      node->first_op,
                      0,
                      scene->ops[node->first_op].first_mark};
}

static bool next_mark_run(MarkRuns *runs) {
    while (runs->op != NO_OP) {
        const SceneOp *op = &runs->scene->ops[runs->op];
        uint32_t op_end = op->first_mark + op->mark_count;
        runs->first = MAX(runs->end, op->first_mark);
        while (!runs->takes_all && runs->first < op_end &&
               !shows_in(scene_mark(runs->scene, runs->first), runs->rows))
            runs->first++;
        runs->end = runs->takes_all ? op_end : MIN(runs->first + 1, op_end);
        if (runs->first < runs->end)
            return true;
        runs->op = runs->next_op[runs->op];
    }
    return false;
}

static uint32_t run_args_words(const MarkRuns *runs) {
    return mark_first_word(scene_mark(runs->scene, runs->end - 1)) +
           scene_note(runs->scene, runs->end - 1)->args_words -
           mark_first_word(scene_mark(runs->scene, runs->first));
}

/* Zeroed, or a copy of `bytes`. NULL while measuring. */
static void *put_table(Packing *packing, const void *bytes, size_t nbytes) {
    size_t offset = take_table(packing, nbytes);
    if (!packing->memory.staging)
        return NULL;
    if (bytes)
        memcpy(packing->memory.staging + offset, bytes, nbytes);
    else
        memset(packing->memory.staging + offset, 0, nbytes);
    return packing->memory.tables + offset;
}

/* The sinks of one mask have the same chunks, so in a band they have the same rows, or none. */
static void start_tallies(Packing *packing) {
    const Slice *slice = packing->slice;
    const Job *job = slice->item->job;
    for (uint32_t sink = 0; sink < job->sink_count; sink++)
        packing->builder->tallies[job->sinks[sink].input] = (ObjectTally){0};
    for (uint32_t sink = 0; slice->rows && !slice->arrays && sink < job->sink_count; sink++) {
        const SceneOp *mask = &slice->item->scene.ops[job->sinks[sink].input];
        ObjectTally *tally = &packing->builder->tallies[job->sinks[sink].input];
        Rows rows = slice->rows[sink];
        if (job->sinks[sink].mask && !is_empty(rows) && box_is_empty(tally->box))
            *tally = (ObjectTally){put_table(packing, NULL, mask->instances * sizeof(uint64_t)),
                                   mask->instances,
                                   {0, rows.top, mask->format.width, rows.bottom}};
    }
}

static const ObjectTally *add_tally(Packing *packing, uint32_t place, uint32_t mark_count) {
    const Plan *plan = packing->builder->plan;
    const Scene *scene = &packing->slice->item->scene;
    uint32_t op = plan->nodes[place].first_op;
    const Mask *mask = plan->job->ops[op].mask;
    if (!mask || box_is_empty(packing->builder->tallies[mask_end(mask)].box))
        return NULL;
    ObjectTally tally = packing->builder->tallies[mask_end(mask)];
    while (op != NO_OP && !scene->ops[op].routes_nbytes)
        op = plan->next_op[op];
    if (op != NO_OP && mark_count) {
        Step *step = &packing->builder->steps[place];
        step->max_tally_width = MAX(step->max_tally_width, tally.box.right);
        step->max_tally_rows = MAX(step->max_tally_rows, tally.box.bottom - tally.box.top);
        tally.mark_count = mark_count;
        tally.routes = put_table(packing, scene->routes.bytes + scene->ops[op].routes_start,
                                 scene->ops[op].routes_nbytes);
    }
    return put_table(packing, &tally, sizeof tally);
}

/* Copies the marks in paint order, each with its arguments. */
static void add_node_tasks(Packing *packing, uint32_t place) {
    const Node *node = &packing->builder->plan->nodes[place];
    const Scene *scene = &packing->slice->item->scene;
    Task task = start_task(packing, place);
    uint32_t count = 0;
    size_t word_count = 0;
    for (MarkRuns runs = start_mark_runs(packing, node, &task.target); next_mark_run(&runs);) {
        count += runs.end - runs.first;
        word_count += run_args_words(&runs);
    }
    size_t marks_offset = take_table(packing, count * sizeof(Mark));
    size_t args_offset = take_table(packing, word_count * 8);
    task.tally = add_tally(packing, place, count);
    bool literal = node->kind == NODE_LITERAL && count;
    if (!packing->memory.staging) {
        packing->builder->filled[place] += literal ? count : 1;
        packing->task_count += literal ? count : 1;
        return;
    }
    Mark *marks = (Mark *)(void *)(packing->memory.staging + marks_offset);
    uint64_t *args = (uint64_t *)(void *)(packing->memory.staging + args_offset);
    task.marks = (const Mark *)(void *)(packing->memory.tables + marks_offset);
    task.args = (const uint64_t *)(void *)(packing->memory.tables + args_offset);
    uint32_t used_words = 0;
    for (MarkRuns runs = start_mark_runs(packing, node, &task.target); next_mark_run(&runs);) {
        uint32_t first_word = mark_first_word(scene_mark(scene, runs.first));
        memcpy(args + used_words, scene_args(scene) + first_word, (size_t)run_args_words(&runs) * 8);
        memcpy(marks, scene_mark(scene, runs.first), (runs.end - runs.first) * sizeof(Mark));
        for (uint32_t i = 0; used_words != first_word && i < runs.end - runs.first; i++)
            marks[i].args += used_words - first_word;
        for (uint32_t i = runs.first; literal && i < runs.end; i++, task.marks++)
            add_launch(packing, place, &task, runs.op, i, marks + (i - runs.first));
        marks += runs.end - runs.first;
        used_words += run_args_words(&runs);
    }
    task.mark_count = count;
    if (!literal)
        add_task(packing, place, &task);
}

static void add_copy(Packing *packing, uint32_t place) {
    const BatchBuilder *builder = packing->builder;
    uint32_t input = builder->plan->nodes[place].inputs[0];
    packing->array_nbytes += surface_nbytes(&builder->windows[place]);
    if (!builder->plan->nodes[input].fills_array)
        add_task(packing, place, &(Task){.target = builder->windows[place], .base = builder->windows[input]});
}

static Surface find_source(Packing *packing, uint32_t place) {
    const Node *node = &packing->builder->plan->nodes[place];
    const Surface *ready = ready_image(packing, node);
    if (!ready)
        return packing->builder->windows[node->inputs[0]];
    Surface copy = *ready;
    copy.rows = rows_read(packing, node, 0, packing->slice->rows[node->output]);
    take_table(packing, WORK_MARGIN);
    copy.pixels = put_table(packing, packing->memory.staging ? surface_row(ready, copy.rows.top) : NULL,
                            surface_nbytes(&copy));
    take_table(packing, WORK_MARGIN);
    return copy;
}

static void add_chunks(Packing *packing, uint32_t sink) {
    BatchBuilder *builder = packing->builder;
    const Output *output = &packing->slice->item->outputs[sink];
    uint32_t place = builder->encoders[sink];
    uint32_t input = builder->plan->nodes[place].inputs[0];
    Rows rows = packing->slice->rows[sink];
    Surface source = find_source(packing, place);
    for (int32_t top = rows.top; top < rows.bottom; top += output->chunk_rows) {
        Rows chunk_rows = {top, MIN(top + output->chunk_rows, rows.bottom)};
        int32_t row_count = chunk_rows.bottom - top;
        bool finds_runs = node_finds_runs(builder->plan, &builder->plan->nodes[place]);
        const ObjectTally *tally = &builder->tallies[builder->plan->nodes[place].last_op];
        size_t bound = finds_runs ? runs_bound(tally->object_count, tally->box.right, row_count)
                                  : piece_bound(&output->raster, row_count);
        size_t offset =
            take_work(&packing->scratch_used,
                      finds_runs ? bound : builder->backend->chunk_nbytes(&output->raster, row_count));
        if (builder->backend->gathers_pieces)
            packing->output_nbytes += round_up(bound, PIECE_ALIGNMENT);
        uint32_t chunk = builder->steps[place].first + builder->filled[place]++;
        if (packing->chunks) {
            packing->chunks[chunk] = (ChunkTask){source, output->raster, chunk_rows, work_at(packing, offset),
                                                 builder->steps[input].first + builder->filled[input] - 1};
            packing->chunk_order[packing->chunk_count] = chunk;
        }
        packing->chunk_count++;
    }
}

static void pack_slices(Packing *packing, const Slice *slices, size_t count) {
    const Plan *plan = packing->builder->plan;
    memset(packing->builder->filled, 0, plan->node_count * sizeof(uint32_t));
    for (packing->slice = slices; packing->slice < slices + count; packing->slice++) {
        find_rows(packing);
        place_buffers(packing);
        place_files(packing);
        start_tallies(packing);
        for (uint32_t place = 0; place < plan->node_count; place++) {
            if (runs_now(packing, place) && plan->nodes[place].kind == NODE_COPY)
                add_copy(packing, place);
            else if (runs_now(packing, place) && plan->nodes[place].kind != NODE_ENCODE)
                add_node_tasks(packing, place);
        }
        const Rows *sink_rows = packing->slice->arrays ? NULL : packing->slice->rows;
        for (uint32_t sink = 0; sink_rows && sink < plan->output_count; sink++)
            if (!is_empty(sink_rows[sink]))
                add_chunks(packing, sink);
    }
}

static size_t task_tables_nbytes(const Packing *packing) {
    return packing->task_count * sizeof(Task) + packing->chunk_count * (sizeof(ChunkTask) + sizeof(uint32_t));
}

static size_t scratch_start(const Packing *measured) {
    return round_up(MAX(measured->images_used, measured->output_nbytes), WORK_ALIGNMENT);
}

size_t slice_nbytes(BatchBuilder *builder, const Slice *slice) {
    Packing packing = {.builder = builder};
    pack_slices(&packing, slice, 1);
    /* Arrays take none of ours, but a share of them keeps a batch short enough to be stopped. */
    return packing.table_used + task_tables_nbytes(&packing) + scratch_start(&packing) +
           packing.scratch_used + packing.array_nbytes / 4;
}

static void number_steps(BatchBuilder *builder) {
    uint32_t task_count = 0;
    uint32_t chunk_count = 0;
    for (uint32_t place = 0; place < builder->plan->node_count; place++) {
        uint32_t *next = builder->plan->nodes[place].kind == NODE_ENCODE ? &chunk_count : &task_count;
        builder->steps[place] = (Step){.first = *next, .count = builder->filled[place]};
        *next += builder->filled[place];
    }
}

bool batch_build(BatchBuilder *builder, Queue *queue, const Slice *slices, size_t count, Batch *batch,
                 Error *error) {
    Packing measured = {.builder = builder};
    pack_slices(&measured, slices, count);
    number_steps(builder);
    size_t table_nbytes = measured.table_used + task_tables_nbytes(&measured);
    Packing packing = {.builder = builder,
                       .images_used = WORK_MARGIN,
                       .scratch_used = WORK_MARGIN + scratch_start(&measured)};
    if (!builder->backend->reserve(queue, table_nbytes,
                                   packing.scratch_used + measured.scratch_used + WORK_MARGIN,
                                   &packing.memory, error))
        return false;
    packing.tasks = (Task *)(void *)(packing.memory.staging + measured.table_used);
    packing.chunks = (ChunkTask *)(void *)(packing.tasks + measured.task_count);
    packing.chunk_order = (uint32_t *)(void *)(packing.chunks + measured.chunk_count);
    pack_slices(&packing, slices, count);
    *batch = (Batch){builder->plan,
                     builder->steps,
                     builder->node_order,
                     packing.memory,
                     table_nbytes,
                     packing.tasks,
                     packing.chunks,
                     packing.chunk_order,
                     packing.chunk_count,
                     .first_item = slices->item->index,
                     .last_item = slices[count - 1].item->index};
    return true;
}
