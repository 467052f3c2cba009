#include "cuda/stopwatch.h"

#include "pipeline/plan/timings.h"

typedef struct {
    cudaEvent_t began, ended;
    Span span;
    Track *track;
    double occupancy;
} Lap;

/* Asking also loads the kernel, which keeps that out of its time. */
static bool find_occupancy(const CudaDevice *device, const Batch *batch, Lap *lap, Error *error) {
    const Node *node = &batch->plan->nodes[lap->span.place];
    if (node_is_output(node))
        return true;
    Launch launch = span_launch(batch, lap->span);
    KernelShape kernel = node->kind == NODE_LITERAL ? literal_shape((int)(launch.block_x * launch.block_y))
                         : node->kind == NODE_FILTER
                             ? filter_shape((int)batch->plan->job->ops[node->last_op].kind)
                             : fused_shape();
    int block_count = 0;
    int most_threads = 0;
    if (!kernel.function)
        return true;
    if (!CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &block_count, kernel.function,
              kernel.block_threads, 0) ||
        !CUDA(cudaDeviceGetAttribute, &most_threads, cudaDevAttrMaxThreadsPerMultiProcessor,
              device->options.device))
        return false;
    lap->occupancy = (double)round_up((size_t)kernel.block_threads, WARP_SIZE) * block_count / most_threads;
    return true;
}

/* A kernel's first launch also sets memory aside for it, so one that finds no pixel goes first. */
static bool warm_up(const Batch *batch, Span span, cudaStream_t stream, Error *error) {
    if (batch->plan->nodes[span.place].kind != NODE_LITERAL || !batch->tasks[span.first].mark_count)
        return true;
    Task idle = batch->tasks[span.first];
    idle.target.rows.bottom = idle.target.rows.top;
    idle.launch.grid_x = idle.launch.grid_y = 1;
    return CUDA(launch_literal, &idle, stream);
}

bool stopwatch_start(Stopwatch *watch, const CudaDevice *device, const Batch *batch, Span span, Track *track,
                     cudaStream_t stream, Error *error) {
    if (!is_timed(device))
        return true;
    if (watch->used == BUFFER_COUNT(&watch->laps, Lap))
        buffer_append(&watch->laps, &(Lap){0}, sizeof(Lap));
    if (watch->laps.failed)
        return fail_memory(error);
    Lap *lap = BUFFER_ITEMS(&watch->laps, Lap) + watch->used++;
    *lap = (Lap){lap->began, lap->ended, span, track, 0};
    if (device->options.timings && span.place < batch->plan->node_count &&
        !(find_occupancy(device, batch, lap, error) && warm_up(batch, span, stream, error)))
        return false;
    return (lap->began || CUDA(cudaEventCreate, &lap->began)) &&
           (lap->ended || CUDA(cudaEventCreate, &lap->ended)) && CUDA(cudaEventRecord, lap->began, stream);
}

bool stopwatch_stop(Stopwatch *watch, cudaStream_t stream, Error *error) {
    return !watch->used ||
           CUDA(cudaEventRecord, BUFFER_ITEMS(&watch->laps, Lap)[watch->used - 1].ended, stream);
}

static bool trace_lap(const Lap *lap, const CudaDevice *device, const Batch *batch, double seconds,
                      Error *error) {
    float began_ms = 0;
    if (!CUDA(cudaEventElapsedTime, &began_ms, device->origin, lap->began))
        return false;
    /* Milliseconds in a float are coarse enough to let a span start before the last one ends. */
    double began = MAX(device->origin_seconds + (double)began_ms / 1e3, lap->track->traced_until);
    lap->track->traced_until = began + seconds;
    const Plan *plan = batch->plan;
    bool gathers = lap->span.place == plan->node_count;
    trace_stream_span(device->options.trace, lap->track->number,
                      gathers ? "gather" : node_title(plan, &plan->nodes[lap->span.place]),
                      gathers ? batch_note(batch) : span_note(batch, lap->span), began, began + seconds);
    return true;
}

bool stopwatch_report(const Stopwatch *watch, const CudaDevice *device, const Batch *batch, Error *error) {
    for (size_t i = 0; i < watch->used; i++) {
        const Lap *lap = BUFFER_ITEMS(&watch->laps, Lap) + i;
        float took_ms = 0;
        if (!CUDA(cudaEventElapsedTime, &took_ms, lap->began, lap->ended) ||
            (device->options.trace && !trace_lap(lap, device, batch, (double)took_ms / 1e3, error)))
            return false;
        if (device->options.timings && lap->span.place < batch->plan->node_count)
            timings_add(device->options.timings, device->base.name, batch, lap->span, (double)took_ms / 1e3,
                        lap->occupancy);
    }
    return true;
}

void stopwatch_free(Stopwatch *watch) {
    for (size_t i = 0; i < BUFFER_COUNT(&watch->laps, Lap); i++) {
        const Lap *lap = BUFFER_ITEMS(&watch->laps, Lap) + i;
        if (lap->began)
            (void)cudaEventDestroy(lap->began);
        if (lap->ended)
            (void)cudaEventDestroy(lap->ended);
    }
    buffer_free(&watch->laps);
}
