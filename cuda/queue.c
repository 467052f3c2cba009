/* A queue: upload the tables, launch each node on its stream, gather, and hand the bytes over. */
#include "cuda/queue.h"

#include "cuda/download.h"
#include "cuda/pinned.h"
#include "cuda/stopwatch.h"
#include "pipeline/plan/timings.h"

#include <stdlib.h>

typedef struct {
    Track track;
    cudaStream_t stream;
    cudaEvent_t drained;
} QueueStream;

typedef struct {
    CudaDevice *device;
    Arena arena;
    QueueStream *streams;
    cudaEvent_t *done; /* by node; only one that another stream waits for has it */
    Stopwatch stopwatch;
    uint32_t stream_count, event_count;
    cudaEvent_t uploaded;
    Memory pinned;
    Memory on_device;
    size_t work_nbytes;
    Piece *pieces, *device_pieces;
    Download download;
    size_t turn_offset; /* where chunk_order[turn] starts among the gathered bytes */
    uint32_t turn;
} CudaQueue;

static void destroy_event(cudaEvent_t event) {
    if (event)
        (void)cudaEventDestroy(event);
}

/* Releases what it can, even of a queue whose GPU has failed. */
static void close_queue(Queue *handle) {
    CudaQueue *queue = (CudaQueue *)handle;
    (void)cudaSetDevice(queue->device->options.device);
    for (uint32_t i = 0; i < queue->stream_count; i++) {
        (void)cudaStreamSynchronize(queue->streams[i].stream);
        (void)cudaStreamDestroy(queue->streams[i].stream);
        destroy_event(queue->streams[i].drained);
    }
    for (uint32_t i = 0; i < queue->event_count; i++)
        destroy_event(queue->done[i]);
    stopwatch_free(&queue->stopwatch);
    destroy_event(queue->uploaded);
    for (int i = 0; i < WINDOW_COUNT; i++)
        destroy_event(queue->download.filled[i]);
    pinned_free(&queue->pinned);
    pinned_free(&queue->download.ring);
    (void)cudaFree(queue->on_device.bytes);
    arena_free(&queue->arena);
    free(queue);
}

/* A thread that waits sleeps, which leaves its core to hashing. */
static bool create_event(cudaEvent_t *event, Error *error) {
    return CUDA(cudaEventCreateWithFlags, event, cudaEventDisableTiming | cudaEventBlockingSync);
}

static bool start_queue(CudaQueue *queue, const Plan *plan, Error *error) {
    CudaDevice *device = queue->device;
    queue->streams = ARENA_NEW(&queue->arena, QueueStream, plan->stream_count);
    queue->done = ARENA_NEW(&queue->arena, cudaEvent_t, plan->node_count);
    if (!queue->streams || !queue->done)
        return fail_memory(error);
    bool ok = CUDA(cudaSetDevice, device->options.device) && create_event(&queue->uploaded, error);
    for (int i = 0; ok && i < WINDOW_COUNT; i++)
        ok = create_event(&queue->download.filled[i], error);
    while (ok && queue->stream_count < plan->stream_count) {
        QueueStream *stream = &queue->streams[queue->stream_count];
        if (!CUDA(cudaStreamCreateWithFlags, &stream->stream, cudaStreamNonBlocking))
            return false;
        queue->stream_count++;
        stream->track.number = device->stream_count++;
        ok = create_event(&stream->drained, error);
    }
    for (; ok && queue->event_count < plan->node_count; queue->event_count++)
        ok =
            !plan->nodes[queue->event_count].signals || create_event(&queue->done[queue->event_count], error);
    return ok;
}

static Queue *open_queue(Backend *backend, const Plan *plan, Error *error) {
    CudaQueue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    queue->device = (CudaDevice *)backend;
    if (start_queue(queue, plan, error))
        return (Queue *)queue;
    close_queue((Queue *)queue);
    return NULL;
}

/* Freeing stalls the whole GPU, so memory grows with some room to spare. */
static bool grow_on_device(Memory *memory, size_t nbytes, Error *error) {
    if (nbytes <= memory->capacity)
        return true;
    void *bytes = memory->bytes;
    *memory = (Memory){0};
    nbytes += bytes ? nbytes / 8 : nbytes / 64;
    if ((bytes && !CUDA(cudaFree, bytes)) || !CUDA(cudaMalloc, &bytes, nbytes))
        return false;
    *memory = (Memory){bytes, nbytes};
    return true;
}

/* Host and device both hold the tables, then the pieces; on the device the work follows. */
static bool reserve(Queue *handle, size_t table_nbytes, size_t work_nbytes, QueueMemory *memory,
                    Error *error) {
    CudaQueue *queue = (CudaQueue *)handle;
    cudaStream_t stream = queue->streams[0].stream;
    size_t pieces_offset = round_up(table_nbytes, 256);
    size_t rest_offset = pieces_offset + round_up(table_nbytes / sizeof(ChunkTask) * sizeof(Piece), 256);
    size_t device_nbytes = rest_offset + work_nbytes;
    if (!CUDA(cudaSetDevice, queue->device->options.device) || !download_end(&queue->download, error) ||
        !pinned_grow(&queue->pinned, rest_offset, rest_offset / 4, error) ||
        !grow_on_device(&queue->on_device, device_nbytes, error))
        return false;
    *memory =
        (QueueMemory){queue->pinned.bytes, queue->on_device.bytes, queue->on_device.bytes + rest_offset};
    queue->pieces = (Piece *)(void *)(memory->staging + pieces_offset);
    queue->device_pieces = (Piece *)(void *)(memory->tables + pieces_offset);
    queue->work_nbytes = work_nbytes;
    queue->download.stream = stream;
    return !queue->device->options.poisons ||
           CUDA(cudaMemsetAsync, memory->tables, POISON_BYTE, device_nbytes, stream);
}

static const void *on_device(const Batch *batch, const void *staged) {
    return batch->memory.tables + ((const uint8_t *)staged - batch->memory.staging);
}

static bool enqueue_base(const Task *task, cudaStream_t stream, Error *error) {
    const Surface *target = &task->target;
    const Surface *base = &task->base;
    if (!base->pixels)
        return CUDA(cudaMemsetAsync, target->pixels, 0, surface_nbytes(target), stream);
    return base->pixels == target->pixels ||
           CUDA(cudaMemcpyAsync, target->pixels, surface_row(base, target->rows.top), surface_nbytes(target),
                cudaMemcpyDeviceToDevice, stream);
}

static bool enqueue_downloads(const Task *tasks, uint32_t count, cudaStream_t stream, Error *error) {
    for (const Task *task = tasks; task < tasks + count; task++)
        if (!CUDA(cudaMemcpyAsync, task->target.pixels, surface_row(&task->base, task->target.rows.top),
                  surface_nbytes(&task->target), cudaMemcpyDeviceToHost, stream))
            return false;
    return true;
}

static bool enqueue_encode(const CudaQueue *queue, const Batch *batch, const Step *step, cudaStream_t stream,
                           Error *error) {
    const ChunkTask *chunks = on_device(batch, batch->chunks + step->first);
    Piece *pieces = queue->device_pieces + step->first;
    return CUDA(launch_encode, chunks, step->count, queue->device->crc_tables, pieces, stream) &&
           (batch->plan->job->rules->encoder < 2 || CUDA(launch_search, chunks, step->count, pieces, stream));
}

static bool paints_pictures(const Plan *plan, uint32_t place) {
    uint32_t op = plan->nodes[place].first_op;
    while (op != NO_OP && !plan->job->ops[op].paints_pictures)
        op = plan->next_op[op];
    return op != NO_OP;
}

static bool enqueue_work(CudaQueue *queue, const Batch *batch, Span span, cudaStream_t stream, Error *error) {
    uint32_t place = span.place;
    const Step *step = &batch->steps[place];
    Extent extent = {step->max_width, step->max_row_nbytes, step->max_rows};
    switch (batch->plan->nodes[place].kind) {
    case NODE_FUSED:
        return CUDA(launch_fused, on_device(batch, batch->tasks + step->first), step->count, extent,
                    paints_pictures(batch->plan, place), stream);
    case NODE_FILTER:
        return CUDA(launch_filter, (int)batch->plan->job->ops[batch->plan->nodes[place].last_op].kind,
                    on_device(batch, batch->tasks + step->first), step->count, extent, stream);
    case NODE_ENCODE:
        if (node_finds_runs(batch->plan, &batch->plan->nodes[place]))
            return CUDA(launch_runs, on_device(batch, batch->chunks + step->first), step->count,
                        on_device(batch, batch->tasks), queue->device_pieces + step->first, stream);
        return enqueue_encode(queue, batch, step, stream, error);
    case NODE_COPY:
        return batch->plan->downloads_arrays
                   ? enqueue_downloads(batch->tasks + step->first, step->count, stream, error)
                   : CUDA(launch_fused, on_device(batch, batch->tasks + step->first), step->count, extent,
                          false, stream);
    default:
        for (const Task *task = batch->tasks + span.first; task < batch->tasks + span.first + span.count;
             task++)
            if (task->mark_count && !CUDA(launch_literal, task, stream))
                return false;
        return true;
    }
}

/* A literal node has a task per mark, and only an image's first counts. */
static bool enqueue_tally(const Batch *batch, uint32_t place, cudaStream_t stream, Error *error) {
    const Step *step = &batch->steps[place];
    Extent extent = {step->max_tally_width, 0, step->max_tally_rows};
    uint32_t each = batch->plan->nodes[place].kind == NODE_LITERAL ? 1 : step->count;
    for (uint32_t i = step->first; extent.rows && i < step->first + step->count; i += each)
        if (batch->tasks[i].begins &&
            !CUDA(launch_tally, on_device(batch, batch->tasks + i), each, extent, stream))
            return false;
    return true;
}

static bool record(cudaEvent_t event, cudaStream_t stream, Error *error) {
    return !event || CUDA(cudaEventRecord, event, stream);
}

/* A node with nothing to do in this batch still waits and signals, since later nodes lean on that order. */
static bool enqueue_node(CudaQueue *queue, const Batch *batch, uint32_t place, Error *error) {
    const Node *node = &batch->plan->nodes[place];
    Track *track = &queue->streams[node->stream].track;
    cudaStream_t stream = queue->streams[node->stream].stream;
    for (uint32_t i = 0; i < node->wait_count; i++)
        if (!CUDA(cudaStreamWaitEvent, stream, queue->done[node_wait(batch->plan, node, i)], 0))
            return false;
    for (Span span = first_span(batch, place); span.count; span = next_span(batch, span))
        if ((node->kind == NODE_LITERAL && !enqueue_base(&batch->tasks[span.first], stream, error)) ||
            !stopwatch_start(&queue->stopwatch, queue->device, batch, span, track, stream, error) ||
            !enqueue_work(queue, batch, span, stream, error) ||
            !stopwatch_stop(&queue->stopwatch, stream, error))
            return false;
    return enqueue_tally(batch, place, stream, error) && record(queue->done[place], stream, error);
}

static bool enqueue_nodes(CudaQueue *queue, const Batch *batch, Error *error) {
    cudaStream_t first = queue->streams[0].stream;
    bool ok = CUDA(cudaMemcpyAsync, batch->memory.tables, batch->memory.staging, batch->table_nbytes,
                   cudaMemcpyHostToDevice, first) &&
              (!batch->fill_count || CUDA(launch_fill, on_device(batch, batch->fills), batch->fill_count,
                                          batch->max_fill_marks, first)) &&
              (queue->stream_count == 1 || record(queue->uploaded, first, error));
    for (uint32_t i = 1; ok && i < queue->stream_count; i++)
        ok = CUDA(cudaStreamWaitEvent, queue->streams[i].stream, queue->uploaded, 0);
    for (uint32_t turn = 0; ok && turn < batch->plan->node_count; turn++)
        ok = enqueue_node(queue, batch, batch->node_order[turn], error);
    for (uint32_t i = 1; ok && i < queue->stream_count; i++)
        ok = record(queue->streams[i].drained, queue->streams[i].stream, error) &&
             CUDA(cudaStreamWaitEvent, first, queue->streams[i].drained, 0);
    return ok;
}

static bool enqueue_gather(CudaQueue *queue, const Batch *batch, Error *error) {
    cudaStream_t stream = queue->streams[0].stream;
    Span span = {.place = batch->plan->node_count};
    uint8_t *gathered = batch->memory.work;
    return stopwatch_start(&queue->stopwatch, queue->device, batch, span, &queue->streams[0].track, stream,
                           error) &&
           CUDA(launch_gather, on_device(batch, batch->chunks), on_device(batch, batch->chunk_order),
                batch->chunk_count, queue->device_pieces, gathered, stream) &&
           stopwatch_stop(&queue->stopwatch, stream, error) &&
           CUDA(cudaMemcpyAsync, queue->pieces, queue->device_pieces, batch->chunk_count * sizeof(Piece),
                cudaMemcpyDeviceToHost, stream) &&
           download_guess(&queue->download, gathered, queue->work_nbytes, error);
}

/* Batches that ran side by side would take each other's time, so under --timings they take turns. */
static bool run_alone_if_timed(CudaQueue *queue, const Batch *batch, Error *error) {
    const QueueStream *first = &queue->streams[0];
    Timings *timings = queue->device->options.timings;
    queue->stopwatch.used = 0;
    if (timings)
        pthread_mutex_lock(&timings->gpu_turn);
    bool ok = enqueue_nodes(queue, batch, error) &&
              (!batch->chunk_count || enqueue_gather(queue, batch, error)) &&
              record(first->drained, first->stream, error) && CUDA(cudaEventSynchronize, first->drained);
    if (timings)
        pthread_mutex_unlock(&timings->gpu_turn);
    return ok;
}

static bool run(Queue *handle, const Batch *batch, const Piece **pieces, Error *error) {
    CudaQueue *queue = (CudaQueue *)handle;
    if (!run_alone_if_timed(queue, batch, error))
        return false;
    *pieces = queue->pieces;
    queue->turn_offset = queue->turn = 0;
    size_t gathered_nbytes = 0;
    for (uint32_t chunk = 0; chunk < batch->chunk_count; chunk++)
        gathered_nbytes += round_up(queue->pieces[chunk].nbytes, PIECE_ALIGNMENT);
    return download_begin(&queue->download, gathered_nbytes, queue->device->base.lent_nbytes, error) &&
           stopwatch_report(&queue->stopwatch, queue->device, batch, error);
}

static bool read_piece(Queue *handle, const Batch *batch, uint32_t turn, Writer out, Error *error) {
    CudaQueue *queue = (CudaQueue *)handle;
    for (; queue->turn < turn; queue->turn++)
        queue->turn_offset +=
            round_up(queue->pieces[batch->chunk_order[queue->turn]].nbytes, PIECE_ALIGNMENT);
    return download_read(&queue->download, queue->turn_offset, queue->pieces[batch->chunk_order[turn]].nbytes,
                         out, error);
}

static ByteRange lend_pieces(const Queue *queue) {
    return download_lent(&((const CudaQueue *)queue)->download);
}

void install_queue_functions(Backend *backend) {
    backend->open_queue = open_queue;
    backend->reserve = reserve;
    backend->run = run;
    backend->read = read_piece;
    backend->lend_pieces = lend_pieces;
    backend->close_queue = close_queue;
}
