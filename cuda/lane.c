/* A lane: upload the tables, launch each node on its stream, gather, and hand the bytes over. */
#include "cuda/download.h"

#include <stdlib.h>

typedef struct {
    uint8_t *bytes;
    size_t capacity;
} Memory;

typedef struct {
    cudaEvent_t done;         /* only for a node that another stream waits for */
    cudaEvent_t began, ended; /* only in a trace */
} NodeEvents;

typedef struct {
    int number;
    cudaStream_t stream;
    cudaEvent_t drained;
} LaneStream;

typedef struct {
    CudaDevice *device;
    Arena arena;
    LaneStream *streams;
    NodeEvents *events; /* by node, then the gather's */
    uint32_t stream_count, event_count;
    cudaEvent_t uploaded;
    Memory pinned, on_device;
    size_t work_nbytes;
    Piece *pieces, *device_pieces;
    Download download;
    size_t turn_offset; /* where chunk_order[turn] starts among the gathered bytes */
    uint32_t turn;
} CudaLane;

static void destroy_event(cudaEvent_t event) {
    if (event)
        (void)cudaEventDestroy(event);
}

/* Releases what it can, even of a lane whose GPU has failed. */
static void close_lane(Lane *handle) {
    CudaLane *lane = (CudaLane *)handle;
    (void)cudaSetDevice(lane->device->options.device);
    for (uint32_t i = 0; i < lane->stream_count; i++) {
        (void)cudaStreamSynchronize(lane->streams[i].stream);
        destroy_event(lane->streams[i].drained);
    }
    for (uint32_t i = 0; i < lane->event_count; i++) {
        destroy_event(lane->events[i].done);
        destroy_event(lane->events[i].began);
        destroy_event(lane->events[i].ended);
    }
    destroy_event(lane->uploaded);
    for (int i = 0; i < WINDOW_COUNT; i++)
        destroy_event(lane->download.filled[i]);
    (void)cudaFreeHost(lane->pinned.bytes);
    (void)cudaFree(lane->on_device.bytes);
    arena_free(&lane->arena);
    free(lane);
}

/* A thread that waits sleeps, which leaves its core to hashing. */
static bool create_event(cudaEvent_t *event, Error *error) {
    return CUDA(cudaEventCreateWithFlags, event, cudaEventDisableTiming | cudaEventBlockingSync);
}

static bool start_lane(CudaLane *lane, const Plan *plan, Error *error) {
    CudaDevice *device = lane->device;
    lane->streams = ARENA_NEW(&lane->arena, LaneStream, plan->stream_count);
    lane->events = ARENA_NEW(&lane->arena, NodeEvents, plan->node_count + 1);
    if (!lane->streams || !lane->events)
        return fail_memory(error);
    bool ok = CUDA(cudaSetDevice, device->options.device) && create_event(&lane->uploaded, error);
    for (int i = 0; ok && i < WINDOW_COUNT; i++)
        ok = create_event(&lane->download.filled[i], error);
    while (ok && lane->stream_count < plan->stream_count) {
        int number = device_take_stream(device, error);
        if (number < 0)
            return false;
        LaneStream *stream = &lane->streams[lane->stream_count++];
        *stream = (LaneStream){number, device->streams[number], NULL};
        ok = create_event(&stream->drained, error);
    }
    while (ok && lane->event_count <= plan->node_count) {
        bool signals = lane->event_count < plan->node_count && plan->nodes[lane->event_count].signals;
        NodeEvents *events = &lane->events[lane->event_count++];
        ok = (!signals || create_event(&events->done, error)) &&
             (!device->options.trace ||
              (CUDA(cudaEventCreate, &events->began) && CUDA(cudaEventCreate, &events->ended)));
    }
    return ok;
}

static Lane *open_lane(Backend *backend, const Plan *plan, Error *error) {
    CudaLane *lane = calloc(1, sizeof *lane);
    if (!lane) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    lane->device = (CudaDevice *)backend;
    if (start_lane(lane, plan, error))
        return (Lane *)lane;
    close_lane((Lane *)lane);
    return NULL;
}

/* Freeing stalls the whole GPU, so memory grows with some room to spare. */
static bool grow(Memory *memory, size_t nbytes, size_t spare_nbytes, bool pinned, Error *error) {
    if (nbytes <= memory->capacity)
        return true;
    void *bytes = memory->bytes;
    *memory = (Memory){0};
    if (bytes && !(pinned ? CUDA(cudaFreeHost, bytes) : CUDA(cudaFree, bytes)))
        return false;
    nbytes += spare_nbytes;
    if (!(pinned ? CUDA(cudaMallocHost, &bytes, nbytes) : CUDA(cudaMalloc, &bytes, nbytes)))
        return false;
    *memory = (Memory){bytes, nbytes};
    return true;
}

/* Host and device both hold the tables, then the pieces; the windows follow on one, the work on the other. */
static bool reserve(Lane *handle, size_t table_nbytes, size_t work_nbytes, LaneMemory *memory, Error *error) {
    CudaLane *lane = (CudaLane *)handle;
    cudaStream_t stream = lane->streams[0].stream;
    size_t pieces_offset = round_up(table_nbytes, 256);
    size_t rest_offset = pieces_offset + round_up(table_nbytes / sizeof(ChunkTask) * sizeof(Piece), 256);
    size_t device_nbytes = rest_offset + work_nbytes;
    if (!CUDA(cudaSetDevice, lane->device->options.device) || !download_end(&lane->download, error) ||
        !grow(&lane->pinned, rest_offset + WINDOW_COUNT * WINDOW_NBYTES, rest_offset / 4 + 65536, true,
              error) ||
        !grow(&lane->on_device, device_nbytes, lane->on_device.bytes ? device_nbytes / 8 : device_nbytes / 64,
              false, error))
        return false;
    *memory = (LaneMemory){lane->pinned.bytes, lane->on_device.bytes, lane->on_device.bytes + rest_offset};
    lane->pieces = (Piece *)(void *)(memory->staging + pieces_offset);
    lane->device_pieces = (Piece *)(void *)(memory->tables + pieces_offset);
    lane->work_nbytes = work_nbytes;
    lane->download.stream = stream;
    lane->download.windows = memory->staging + rest_offset;
    return !lane->device->options.poisons ||
           CUDA(cudaMemsetAsync, memory->tables, POISON_BYTE, device_nbytes, stream);
}

static const void *on_device(const Batch *batch, const void *staged) {
    return batch->memory.tables + ((const uint8_t *)staged - batch->memory.staging);
}

static bool enqueue_literal(const Task *task, cudaStream_t stream, Error *error) {
    const Surface *target = &task->target;
    const Surface *base = &task->base;
    bool ok = true;
    if (task->begins && !base->pixels)
        ok = CUDA(cudaMemsetAsync, target->pixels, 0, surface_nbytes(target), stream);
    else if (task->begins && base->pixels != target->pixels)
        ok = CUDA(cudaMemcpyAsync, target->pixels, surface_row(base, target->rows.top),
                  surface_nbytes(target), cudaMemcpyDeviceToDevice, stream);
    return ok && (!task->mark_count || CUDA(launch_literal, task, stream));
}

static bool enqueue_work(CudaLane *lane, const Batch *batch, uint32_t place, cudaStream_t stream,
                         Error *error) {
    const Step *step = &batch->steps[place];
    Extent extent = {step->max_width, step->max_row_nbytes, step->max_rows};
    switch (batch->plan->nodes[place].kind) {
    case NODE_FUSED:
        return CUDA(launch_fused, on_device(batch, batch->tasks + step->first), step->count, extent, stream);
    case NODE_FILTER:
        return CUDA(launch_filter, on_device(batch, batch->tasks + step->first), step->count, extent, stream);
    case NODE_ENCODE:
        return CUDA(launch_encode, on_device(batch, batch->chunks + step->first), step->count,
                    lane->device->crc_tables, lane->device_pieces + step->first, stream);
    default:
        for (uint32_t i = 0; i < step->count; i++)
            if (!enqueue_literal(&batch->tasks[step->first + i], stream, error))
                return false;
        return true;
    }
}

static bool record(cudaEvent_t event, cudaStream_t stream, Error *error) {
    return !event || CUDA(cudaEventRecord, event, stream);
}

/* A node with nothing to do in this batch still waits and signals, since later nodes lean on that order. */
static bool enqueue_node(CudaLane *lane, const Batch *batch, uint32_t place, Error *error) {
    const Node *node = &batch->plan->nodes[place];
    const NodeEvents *events = &lane->events[place];
    cudaStream_t stream = lane->streams[node->stream].stream;
    for (uint32_t i = 0; i < node->wait_count; i++)
        if (!CUDA(cudaStreamWaitEvent, stream, lane->events[node_wait(batch->plan, node, i)].done, 0))
            return false;
    return (!batch->steps[place].count ||
            (record(events->began, stream, error) && enqueue_work(lane, batch, place, stream, error) &&
             record(events->ended, stream, error))) &&
           record(events->done, stream, error);
}

static bool enqueue_nodes(CudaLane *lane, const Batch *batch, Error *error) {
    cudaStream_t first = lane->streams[0].stream;
    bool ok = CUDA(cudaMemcpyAsync, batch->memory.tables, batch->memory.staging, batch->table_nbytes,
                   cudaMemcpyHostToDevice, first) &&
              (lane->stream_count == 1 || record(lane->uploaded, first, error));
    for (uint32_t i = 1; ok && i < lane->stream_count; i++)
        ok = CUDA(cudaStreamWaitEvent, lane->streams[i].stream, lane->uploaded, 0);
    for (uint32_t turn = 0; ok && turn < batch->plan->node_count; turn++)
        ok = enqueue_node(lane, batch, batch->node_order[turn], error);
    for (uint32_t i = 1; ok && i < lane->stream_count; i++)
        ok = record(lane->streams[i].drained, lane->streams[i].stream, error) &&
             CUDA(cudaStreamWaitEvent, first, lane->streams[i].drained, 0);
    return ok;
}

static bool enqueue_gather(CudaLane *lane, const Batch *batch, Error *error) {
    cudaStream_t stream = lane->streams[0].stream;
    const NodeEvents *events = &lane->events[batch->plan->node_count];
    uint8_t *gathered = batch->memory.work + batch->output_offset;
    return record(events->began, stream, error) &&
           CUDA(launch_gather, on_device(batch, batch->chunks), on_device(batch, batch->chunk_order),
                batch->chunk_count, lane->device_pieces, gathered, stream) &&
           record(events->ended, stream, error) &&
           CUDA(cudaMemcpyAsync, lane->pieces, lane->device_pieces, batch->chunk_count * sizeof(Piece),
                cudaMemcpyDeviceToHost, stream) &&
           download_guess(&lane->download, gathered, lane->work_nbytes - batch->output_offset, error);
}

static bool trace_batch(const CudaLane *lane, const Batch *batch, Error *error) {
    const CudaDevice *device = lane->device;
    const Plan *plan = batch->plan;
    for (uint32_t place = 0; place <= plan->node_count; place++) {
        const Node *node = place < plan->node_count ? &plan->nodes[place] : NULL;
        float began_ms = 0;
        float took_ms = 0;
        if (!(node ? batch->steps[place].count : batch->chunk_count))
            continue;
        if (!CUDA(cudaEventElapsedTime, &began_ms, device->origin, lane->events[place].began) ||
            !CUDA(cudaEventElapsedTime, &took_ms, lane->events[place].began, lane->events[place].ended))
            return false;
        double began = device->origin_seconds + (double)began_ms / 1e3;
        trace_stream_span(device->options.trace, lane->streams[node ? node->stream : 0].number,
                          node ? node_title(plan, node) : "gather", began, began + (double)took_ms / 1e3);
    }
    return true;
}

static bool run(Lane *handle, const Batch *batch, const Piece **pieces, Error *error) {
    CudaLane *lane = (CudaLane *)handle;
    const LaneStream *first = &lane->streams[0];
    if (!enqueue_nodes(lane, batch, error) || (batch->chunk_count && !enqueue_gather(lane, batch, error)) ||
        !record(first->drained, first->stream, error) || !CUDA(cudaEventSynchronize, first->drained))
        return false;
    *pieces = lane->pieces;
    lane->turn_offset = lane->turn = 0;
    size_t gathered_nbytes = 0;
    for (uint32_t chunk = 0; chunk < batch->chunk_count; chunk++)
        gathered_nbytes += round_up(lane->pieces[chunk].nbytes, PIECE_ALIGNMENT);
    download_begin(&lane->download, gathered_nbytes);
    return !lane->device->options.trace || trace_batch(lane, batch, error);
}

static bool read_piece(Lane *handle, const Batch *batch, uint32_t turn, Writer out, Error *error) {
    CudaLane *lane = (CudaLane *)handle;
    for (; lane->turn < turn; lane->turn++)
        lane->turn_offset += round_up(lane->pieces[batch->chunk_order[lane->turn]].nbytes, PIECE_ALIGNMENT);
    return download_read(&lane->download, lane->turn_offset, lane->pieces[batch->chunk_order[turn]].nbytes,
                         out, error);
}

void install_lane_functions(Backend *backend) {
    backend->open_lane = open_lane;
    backend->reserve = reserve;
    backend->run = run;
    backend->read = read_piece;
    backend->close_lane = close_lane;
}
