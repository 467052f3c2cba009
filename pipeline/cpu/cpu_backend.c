/* Runs a batch node by node, and spreads each node over whatever threads are idle. */
#include "pipeline/cpu/cpu_backend.h"

#include "pipeline/base/isa.h"
#include "pipeline/codec/chunk_host.h"
#include "pipeline/cpu/chunk_runs.h"
#include "pipeline/cpu/executors.h"
#include "pipeline/cpu/tally_rows.h"
#include "pipeline/plan/mark_fill.h"
#include "pipeline/plan/timings.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { STRIP_NBYTES = 128 * 1024, THREADS_PER_TURN = 16 * 1024 };

typedef struct {
    ChunkScratch encoder;
    Buffer pixels;
} ThreadScratch;

typedef struct {
    Backend base;
    BackendOptions options;
    ThreadScratch scratch[]; /* by thread */
} CpuBackend;

typedef struct {
    CpuBackend *backend;
    Buffer tables, work, pieces;
    Buffer piece_starts; /* of const uint8_t * */
    const Batch *batch;
    atomic_bool out_of_memory;
    /* For timings, over all threads: of the span under way, and the part that painted for an encoder. */
    atomic_int_fast64_t span_ns, painting_ns;
} CpuQueue;

typedef struct {
    CpuQueue *queue;
    const Node *node;
    const Step *step;
    const Task *task; /* of a literal launch */
    size_t turns_each;
    void (*run_turn)(void *loop, size_t turn);
} Loop;

/* The calling thread's CPU time, or 0 if nobody asks. */
static int64_t thread_ns(const CpuQueue *queue) {
    return queue->backend->options.timings ? (int64_t)(1e9 * thread_seconds()) : 0;
}

static void run_timed_turn(void *context, size_t turn) {
    const Loop *loop = context;
    int64_t start = thread_ns(loop->queue);
    loop->run_turn(context, turn);
    loop->queue->span_ns += thread_ns(loop->queue) - start;
}

static void run_turns(Loop *loop, size_t count, void (*run_turn)(void *loop, size_t turn)) {
    const BackendOptions *options = &loop->queue->backend->options;
    loop->run_turn = run_turn;
    pool_for(options->pool, count, options->timings ? run_timed_turn : run_turn, loop);
}

static Queue *open_queue(Backend *backend, const Plan *plan, Error *error) {
    (void)plan;
    CpuQueue *queue = calloc(1, sizeof *queue);
    if (queue)
        queue->backend = (CpuBackend *)backend;
    else
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
    return (Queue *)queue;
}

/* The old content is not wanted, so growing frees first. */
static uint8_t *make_room(Buffer *buffer, size_t nbytes) {
    if (buffer->capacity <= nbytes)
        buffer_free(buffer);
    buffer_clear(buffer);
    return buffer_extend(buffer, nbytes);
}

/* A vector that lies across two cache lines costs two loads. */
static uint8_t *make_aligned_room(Buffer *buffer, size_t nbytes) {
    uint8_t *room = make_room(buffer, nbytes + 64);
    return room ? room + (0 - (uintptr_t)room) % 64 : NULL;
}

static bool reserve(Queue *handle, size_t table_nbytes, size_t work_nbytes, QueueMemory *memory,
                    Error *error) {
    CpuQueue *queue = (CpuQueue *)handle;
    memory->staging = memory->tables = make_room(&queue->tables, table_nbytes);
    memory->work = make_room(&queue->work, work_nbytes);
    if (!memory->tables || !memory->work)
        return fail(error, ERROR_SYSTEM, "out of memory: a batch needs %zu MiB",
                    (table_nbytes + work_nbytes) >> 20);
    if (queue->backend->options.poisons)
        memset(memory->work, POISON_BYTE, work_nbytes);
    return true;
}

static void run_strip(void *context, size_t turn) {
    const Loop *loop = context;
    const Task *task = &loop->queue->batch->tasks[loop->step->first + turn / loop->turns_each];
    Rows all = task->target.rows;
    size_t height = (size_t)(all.bottom - all.top);
    size_t strip = turn % loop->turns_each;
    Rows rows = {all.top + (int32_t)(height * strip / loop->turns_each),
                 all.top + (int32_t)(height * (strip + 1) / loop->turns_each)};
    if (rows.top == rows.bottom)
        return;
    if (!(loop->node->kind == NODE_FILTER ? cpu_filter_rows(task, rows)
                                          : cpu_paint_rows(task, &task->target, rows)))
        loop->queue->out_of_memory = true;
}

/* Splits along whichever side has more blocks. */
static void run_blocks(void *context, size_t turn) {
    const Loop *loop = context;
    Box blocks = loop->task->busy_blocks;
    bool by_rows = blocks.bottom - blocks.top >= blocks.right - blocks.left;
    int32_t *start = by_rows ? &blocks.top : &blocks.left;
    int32_t *end = by_rows ? &blocks.bottom : &blocks.right;
    size_t count = (size_t)(*end - *start);
    *end = *start + (int32_t)(count * (turn + 1) / loop->turns_each);
    *start += (int32_t)(count * turn / loop->turns_each);
    cpu_run_blocks(loop->task, blocks);
}

static void run_literal(Loop loop, Span span) {
    for (uint32_t i = 0; i < span.count; i++) {
        const Task *task = loop.task = &loop.queue->batch->tasks[span.first + i];
        if (task->begins)
            cpu_begin_rows(task, &task->target, task->target.rows);
        Box blocks = task->busy_blocks;
        if (!task->mark_count || blocks.left >= blocks.right || blocks.top >= blocks.bottom)
            continue;
        size_t thread_count = (size_t)(blocks.right - blocks.left) * (size_t)(blocks.bottom - blocks.top) *
                              task->launch.block_x * task->launch.block_y;
        loop.turns_each = thread_count / THREADS_PER_TURN + 1;
        run_turns(&loop, loop.turns_each, run_blocks);
    }
}

/* The file's bytes are the pixels as they lie in memory. */
static bool needs_no_packing(const ChunkTask *chunk) {
    const Raster *raster = &chunk->raster;
    return raster->kind == RASTER_BINARY && raster->verbatim && !raster->deflates && !raster->history_rows &&
           chunk->source.pitch == (ptrdiff_t)raster->row_length;
}

/* Painting a chunk's rows just before they are encoded keeps them in the core's cache. */
static bool paint_source(const CpuQueue *queue, ChunkTask *chunk, bool is_piece, ThreadScratch *scratch) {
    chunk->source.rows = chunk_source_rows(&chunk->raster, chunk->rows);
    chunk->source.pixels =
        is_piece ? chunk->scratch : make_aligned_room(&scratch->pixels, surface_nbytes(&chunk->source));
    return chunk->source.pixels &&
           cpu_paint_rows(&queue->batch->tasks[chunk->painter], &chunk->source, chunk->source.rows);
}

static void run_chunk(void *context, size_t turn) {
    const Loop *loop = context;
    CpuQueue *queue = loop->queue;
    ThreadScratch *scratch = &queue->backend->scratch[pool_thread_number()];
    size_t place = loop->step->first + turn;
    ChunkTask chunk = queue->batch->chunks[place];
    Piece *piece = BUFFER_ITEMS(&queue->pieces, Piece) + place;
    int64_t start = thread_ns(queue);
    const Plan *plan = queue->batch->plan;
    bool finds_runs = node_finds_runs(plan, loop->node);
    /* Only after the plan's last node is an image's buffer sure to stay as it is. */
    bool is_piece = !finds_runs && needs_no_packing(&chunk) &&
                    (!chunk.source.pixels || loop->node == &plan->nodes[plan->node_count - 1]);
    bool ok = chunk.source.pixels || paint_source(queue, &chunk, is_piece, scratch);
    if (start)
        queue->painting_ns += thread_ns(queue) - start;
    const uint8_t **piece_starts = BUFFER_ITEMS(&queue->piece_starts, const uint8_t *);
    piece_starts[place] = is_piece ? surface_row(&chunk.source, chunk.rows.top) : chunk.scratch;
    uint32_t raw_nbytes = (uint32_t)(chunk.rows.bottom - chunk.rows.top) * chunk.raster.row_length;
    if (ok && is_piece)
        *piece = (Piece){raw_nbytes, raw_nbytes, 0};
    else if (ok && finds_runs)
        *piece = cpu_find_runs(&chunk, queue->batch->tasks[chunk.painter].tally);
    else if (!ok || !encode_chunk(&chunk, &scratch->encoder, piece))
        queue->out_of_memory = true;
}

static void run_tally(void *context, size_t turn) {
    const Loop *loop = context;
    const Task *task = &loop->queue->batch->tasks[loop->step->first + turn / loop->turns_each];
    if (!task->begins || !task->tally || !task->tally->mark_count)
        return;
    int32_t top = task->tally->box.top + (int32_t)(turn % loop->turns_each) * TALLY_ROWS;
    Rows rows = {top, MIN(top + TALLY_ROWS, task->tally->box.bottom)};
    if (top < rows.bottom &&
        !cpu_tally_rows(task, rows, &loop->queue->backend->scratch[pool_thread_number()].pixels))
        loop->queue->out_of_memory = true;
}

static void run_span(Loop loop, Span span) {
    if (loop.node->kind == NODE_ENCODE) {
        run_turns(&loop, span.count, run_chunk);
    } else if (loop.node->kind == NODE_LITERAL) {
        run_literal(loop, span);
    } else {
        loop.turns_each = (size_t)loop.step->max_row_nbytes * (size_t)loop.step->max_rows / STRIP_NBYTES + 1;
        /* A filter's strip has tables to set up and a halo to read, so a few for each thread will do. */
        if (loop.node->kind == NODE_FILTER)
            loop.turns_each =
                MIN(loop.turns_each, 4 * (size_t)pool_thread_count(loop.queue->backend->options.pool));
        run_turns(&loop, span.count * loop.turns_each, run_strip);
    }
}

static void add_timings(CpuQueue *queue, const Node *node, Span span) {
    const CpuBackend *backend = queue->backend;
    const Batch *batch = queue->batch;
    double painting = 1e-9 * (double)atomic_exchange(&queue->painting_ns, 0);
    double seconds = 1e-9 * (double)atomic_exchange(&queue->span_ns, 0);
    if (node->kind == NODE_ENCODE && batch->plan->nodes[node->inputs[0]].feeds_encoder) {
        timings_add(backend->options.timings, backend->base.name, batch, first_span(batch, node->inputs[0]),
                    painting, 0);
        seconds -= painting;
    }
    timings_add(backend->options.timings, backend->base.name, batch, span, seconds, 0);
}

static void run_node(CpuQueue *queue, uint32_t place) {
    const BackendOptions *options = &queue->backend->options;
    const Batch *batch = queue->batch;
    Loop loop = {.queue = queue, .node = &batch->plan->nodes[place], .step = &batch->steps[place]};
    double start = trace_now(options->trace);
    loop.turns_each = (size_t)ceil_div(loop.step->max_tally_rows, TALLY_ROWS);
    if (loop.turns_each)
        pool_for(options->pool, loop.step->count * loop.turns_each, run_tally, &loop);
    for (Span span = first_span(batch, place); span.count && !loop.node->feeds_encoder;
         span = next_span(batch, span)) {
        run_span(loop, span);
        if (options->trace)
            start = trace_noted_span(options->trace, node_title(batch->plan, loop.node),
                                     span_note(batch, span), start);
        if (options->timings)
            add_timings(queue, loop.node, span);
    }
}

static bool run(Queue *handle, const Batch *batch, const Piece **pieces, Error *error) {
    CpuQueue *queue = (CpuQueue *)handle;
    queue->batch = batch;
    *pieces = (const Piece *)(void *)make_room(&queue->pieces, batch->chunk_count * sizeof(Piece));
    queue->out_of_memory =
        !*pieces || !make_room(&queue->piece_starts, batch->chunk_count * sizeof(uint8_t *));
    for (uint32_t i = 0; i < batch->fill_count; i++)
        fill_marks(&batch->fills[i], 0, 1);
    for (uint32_t turn = 0; !queue->out_of_memory && turn < batch->plan->node_count; turn++)
        run_node(queue, batch->node_order[turn]);
    return !queue->out_of_memory || fail_memory(error);
}

static bool read_piece(Queue *handle, const Batch *batch, uint32_t turn, Writer out, Error *error) {
    const CpuQueue *queue = (const CpuQueue *)handle;
    uint32_t chunk = batch->chunk_order[turn];
    return writer_put(out, BUFFER_ITEMS(&queue->piece_starts, const uint8_t *)[chunk],
                      BUFFER_ITEMS(&queue->pieces, Piece)[chunk].nbytes, error);
}

static void close_queue(Queue *handle) {
    CpuQueue *queue = (CpuQueue *)handle;
    buffer_free(&queue->tables);
    buffer_free(&queue->work);
    buffer_free(&queue->pieces);
    buffer_free(&queue->piece_starts);
    free(queue);
}

static void close_backend(Backend *handle) {
    CpuBackend *backend = (CpuBackend *)handle;
    for (int thread = 0; thread < pool_thread_count(backend->options.pool); thread++) {
        chunk_scratch_free(&backend->scratch[thread].encoder);
        buffer_free(&backend->scratch[thread].pixels);
    }
    free(backend);
}

static size_t chunk_nbytes(const Raster *raster, int32_t row_count) {
    return piece_bound(raster, row_count);
}

static uint8_t *find_picture(Backend *backend, const Surface *picture, uint64_t key, uint32_t item) {
    (void)backend, (void)key, (void)item;
    return picture->pixels;
}

Backend *cpu_backend_open(const BackendOptions *options, Error *error) {
    CpuBackend *backend =
        calloc(1, sizeof *backend + (size_t)pool_thread_count(options->pool) * sizeof(ThreadScratch));
    if (!backend) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    backend->options = *options;
    backend->base = (Backend){.name = "cpu",
                              .spare_nbytes = SIZE_MAX,
                              .paints_on_demand = true,
                              .chunk_nbytes = chunk_nbytes,
                              .find_picture = find_picture,
                              .open_queue = open_queue,
                              .reserve = reserve,
                              .run = run,
                              .read = read_piece,
                              .close_queue = close_queue,
                              .close = close_backend};
    snprintf(backend->base.device_name, sizeof backend->base.device_name, "%s",
             isa_has_avx2() ? "AVX2" : "portable");
    return &backend->base;
}
