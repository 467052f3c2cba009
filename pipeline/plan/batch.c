#include "pipeline/plan/batch.h"

#include "pipeline/codec/mask_runs.h"
#include "pipeline/plan/packing.h"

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

/* A skipped filter of two passes would copy the image out of a buffer, and at `back` into the same again. */
static bool is_round_trip(const Packing *packing, uint32_t back) {
    const Plan *plan = packing->builder->plan;
    const Surface *windows = packing->builder->windows;
    if (!back || back == plan->node_count || !plan->job->ops[plan->nodes[back].last_op].spec->first_pass)
        return false;
    for (const Node *node = &plan->nodes[back - 1]; node <= &plan->nodes[back]; node++)
        if (node->kind != NODE_FILTER || node->input_count != 1 ||
            packing->slice->item->scene.ops[node->last_op].mark_count)
            return false;
    const Surface *from = &windows[plan->nodes[back - 1].inputs[0]];
    const Surface *to = &windows[back];
    return plan->nodes[back].inputs[0] == back - 1 && plan->nodes[back - 1].reader_count == 1 && to->pixels &&
           to->pixels == from->pixels && to->rows.top == from->rows.top &&
           same_format(to->format, from->format) && same_format(to->format, windows[back - 1].format);
}

static void add_tasks(Packing *packing, uint32_t place) {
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
        task.base =
            is_round_trip(packing, place) || is_round_trip(packing, place + 1) ? task.target : *before;
    add_tasks_with_marks(packing, place, &task);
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

const ObjectTally *add_tally(Packing *packing, uint32_t place, uint32_t mark_count) {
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
                add_tasks(packing, place);
        }
        const Rows *sink_rows = packing->slice->arrays ? NULL : packing->slice->rows;
        for (uint32_t sink = 0; sink_rows && sink < plan->output_count; sink++)
            if (!is_empty(sink_rows[sink]))
                add_chunks(packing, sink);
    }
}

static size_t task_tables_nbytes(const Packing *packing) {
    return packing->fill_count * sizeof(MarkFill) + packing->task_count * sizeof(Task) +
           packing->chunk_count * (sizeof(ChunkTask) + sizeof(uint32_t));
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
    packing.fills = (MarkFill *)(void *)(packing.memory.staging + measured.table_used);
    packing.tasks = (Task *)(void *)(packing.fills + measured.fill_count);
    packing.chunks = (ChunkTask *)(void *)(packing.tasks + measured.task_count);
    packing.chunk_order = (uint32_t *)(void *)(packing.chunks + measured.chunk_count);
    pack_slices(&packing, slices, count);
    *batch = (Batch){builder->plan,
                     builder->steps,
                     builder->node_order,
                     packing.memory,
                     table_nbytes,
                     packing.fills,
                     packing.tasks,
                     packing.chunks,
                     packing.chunk_order,
                     packing.chunk_count,
                     packing.fill_count,
                     packing.max_fill_marks,
                     .first_item = slices->item->index,
                     .last_item = slices[count - 1].item->index};
    return true;
}
