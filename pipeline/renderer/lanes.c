#include "pipeline/renderer/lanes.h"

#include "cuda/cuda_backend.h"
#include "pipeline/cpu/cpu_backend.h"

#include <stdlib.h>

#define LEAST_SQUEEZED_NBYTES MIB(1)

bool lane_run(Lane *lane, Rendered *rendered, Error *error) {
    rendered->backend = lane->device->backend;
    rendered->queue = lane->queue;
    return batch_build(&lane->builder, lane->queue, rendered->slices, rendered->count, &rendered->batch,
                       error) &&
           rendered->backend->run(lane->queue, &rendered->batch, &rendered->pieces, error);
}

static void close_lane(Lane *lane) {
    if (!lane)
        return;
    if (lane->queue)
        lane->device->backend->close_queue(lane->queue);
    batch_builder_free(&lane->builder);
    free(lane);
}

static Lane *open_lane(Device *device, Error *error) {
    Lane *lane = calloc(1, sizeof *lane);
    if (!lane) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    *lane = (Lane){.device = device,
                   .batch_nbytes = device->sizing.lane_nbytes,
                   .band_nbytes = device->sizing.band_nbytes};
    if (batch_builder_start(&lane->builder, &device->plan, device->backend,
                            device->shared ? device->shared->builder.windows : NULL, error))
        lane->queue = device->backend->open_queue(device->backend, &device->plan, error);
    if (lane->queue)
        return lane;
    close_lane(lane);
    return NULL;
}

void device_close(Device *device) {
    while (device->free_lanes) {
        Lane *lane = device->free_lanes;
        device->free_lanes = lane->next_free;
        close_lane(lane);
    }
    close_lane(device->shared);
    plan_free(&device->plan);
    if (device->backend)
        device->backend->close(device->backend);
    *device = (Device){0};
}

static bool run_shared_nodes(Device *device, const Item *sample, Error *error) {
    device->shared = open_lane(device, error);
    return device->shared &&
           lane_run(device->shared, &(Rendered){.slices = &(Slice){.item = sample}, .count = 1}, error);
}

static BackendOpener *opener(const RendererOptions *options, bool gpu) {
    if (gpu)
        return options->open_gpu ? options->open_gpu : cuda_backend_open;
    return options->open_cpu ? options->open_cpu : cpu_backend_open;
}

static bool open_device(Renderer *renderer, Device *device, Error *error) {
    const RendererSetup *setup = &renderer->setup;
    const RendererOptions *options = &setup->options;
    bool gpu = device == &renderer->gpu;
    double start = trace_now(setup->trace);
    BackendOptions backend_options = {.pool = setup->pool,
                                      .trace = setup->trace,
                                      .timings = options->timings,
                                      .device = options->device,
                                      .poisons = options->poisons};
    device->backend = opener(options, gpu)(&backend_options, error);
    if (!device->backend)
        return false;
    device->sizing =
        size_run(options, &renderer->cost, setup->item_count, gpu, device->backend->spare_nbytes);
    device->backend->picture_nbytes = device->sizing.memory / 8;
    device->backend->lent_nbytes = device->sizing.lent_nbytes;
    PlanOptions planning = plan_options(options, &device->sizing, setup->item_count);
    planning.arrays = setup->arrays;
    planning.downloads_arrays = gpu && !setup->arrays_on_gpu;
    if (!plan_make(&device->plan, setup->sample, planning, error) ||
        (device->plan.shared_nbytes && !run_shared_nodes(device, setup->sample, error)))
        return false;
    trace_span(setup->trace, "start the back end", start);
    return true;
}

/* With the lock held. */
static void turn_to_cpu(Renderer *renderer) {
    renderer->start_error.kind = ERROR_NONE;
    bool ready = renderer->cpu.backend || open_device(renderer, &renderer->cpu, &renderer->start_error);
    renderer->current = ready ? &renderer->cpu : NULL;
}

/* A launch must run on the GPU, and a slow item would still be on the CPU long after CUDA had started. */
static bool cpu_can_fill_the_wait(const Renderer *renderer) {
    return renderer->setup.options.backend == BACKEND_AUTO && !renderer->cost.has_launch &&
           renderer->cost.cpu_seconds < CUDA_START_SECONDS / 4;
}

/* With the lock held, which is let go while the other threads have a back end to work on. */
static bool open_gpu(Renderer *renderer, Error *error) {
    if (!renderer->current)
        return open_device(renderer, &renderer->gpu, error);
    pthread_mutex_unlock(&renderer->lock);
    bool ok = open_device(renderer, &renderer->gpu, error);
    pthread_mutex_lock(&renderer->lock);
    return ok;
}

static void warn_of_fallback(const Renderer *renderer, const Error *error) {
    if (renderer->setup.reporter)
        report(renderer->setup.reporter, SEVERITY_WARNING, NOWHERE, "%s; the CPU does the rest", error->text);
}

/* With the lock held. A machine without a GPU is nothing to warn of, unless one was asked for by number. */
static void start_backend(Renderer *renderer) {
    const RendererOptions *options = &renderer->setup.options;
    bool gpu = wants_gpu(options, &renderer->cost, renderer->items_left);
    if (!gpu || cpu_can_fill_the_wait(renderer))
        turn_to_cpu(renderer);
    if (!gpu || renderer->start_error.kind != ERROR_NONE)
        return;
    Error error;
    if (open_gpu(renderer, &error)) {
        renderer->current = &renderer->gpu;
    } else if (options->backend == BACKEND_CUDA) {
        renderer->start_error = error;
    } else {
        if (error.kind != ERROR_NO_DEVICE || options->device > 0)
            warn_of_fallback(renderer, &error);
        turn_to_cpu(renderer);
    }
}

static bool has_lane(const Device *device) {
    return device->free_lanes || device->lane_count < device->sizing.lane_count;
}

/* With the lock held; lets it go. */
static Lane *lend_lane(Renderer *renderer, Device *device, Error *error) {
    Lane *lane = device->free_lanes;
    if (lane)
        device->free_lanes = lane->next_free;
    else
        device->lane_count++;
    pthread_mutex_unlock(&renderer->lock);
    if (lane || (lane = open_lane(device, error)))
        return lane;
    pthread_mutex_lock(&renderer->lock);
    device->lane_count--;
    pthread_cond_broadcast(&renderer->lane_freed);
    pthread_mutex_unlock(&renderer->lock);
    return NULL;
}

/* Returns whether the CPU is ready to take over. */
static bool fall_back(Renderer *renderer, const Error *error) {
    if (renderer->setup.options.backend != BACKEND_AUTO)
        return false;
    pthread_mutex_lock(&renderer->lock);
    if (renderer->current == &renderer->gpu) {
        warn_of_fallback(renderer, error);
        turn_to_cpu(renderer);
    }
    bool ready = renderer->current != NULL;
    pthread_mutex_unlock(&renderer->lock);
    return ready;
}

Lane *lane_take(Renderer *renderer, Error *error) {
    pthread_mutex_lock(&renderer->lock);
    if (!renderer->current && renderer->start_error.kind == ERROR_NONE)
        start_backend(renderer);
    Device *device = renderer->current;
    for (; device && !has_lane(device); device = renderer->current)
        pthread_cond_wait(&renderer->lane_freed, &renderer->lock);
    if (!device) {
        *error = renderer->start_error;
        pthread_mutex_unlock(&renderer->lock);
        return NULL;
    }
    Lane *lane = lend_lane(renderer, device, error);
    return lane || !is_device_error(error) || !fall_back(renderer, error) ? lane : lane_take(renderer, error);
}

Lane *lane_take_spare(Renderer *renderer, const Lane *beside) {
    Error ignored;
    pthread_mutex_lock(&renderer->lock);
    if (has_lane(beside->device))
        return lend_lane(renderer, beside->device, &ignored);
    pthread_mutex_unlock(&renderer->lock);
    return NULL;
}

bool lane_borrow(Renderer *renderer, Lane *lane, size_t nbytes, bool waits) {
    Device *device = lane->device;
    if (nbytes <= lane->batch_nbytes)
        return true;
    pthread_mutex_lock(&renderer->lock);
    bool has_room = false;
    while (!(has_room =
                 !device->borrowed_nbytes || device->borrowed_nbytes + nbytes <= device->sizing.ceiling) &&
           waits)
        pthread_cond_wait(&renderer->lane_freed, &renderer->lock);
    lane->borrowed_nbytes = has_room ? nbytes : 0;
    device->borrowed_nbytes += lane->borrowed_nbytes;
    pthread_mutex_unlock(&renderer->lock);
    return has_room;
}

void lane_return(Renderer *renderer, Lane *lane) {
    if (!lane)
        return;
    Device *device = lane->device;
    size_t borrowed_nbytes = lane->borrowed_nbytes;
    /* Little is lost by keeping a small loan's memory, and a squeezed lane must remember its limits. */
    bool closes = borrowed_nbytes > 2 * lane->batch_nbytes && !lane->squeezed;
    lane->borrowed_nbytes = 0;
    if (closes)
        close_lane(lane);
    pthread_mutex_lock(&renderer->lock);
    device->borrowed_nbytes -= borrowed_nbytes;
    if (closes) {
        device->lane_count--;
    } else {
        lane->next_free = device->free_lanes;
        device->free_lanes = lane;
    }
    pthread_cond_broadcast(&renderer->lane_freed);
    pthread_mutex_unlock(&renderer->lock);
}

bool lane_recover(Renderer *renderer, Lane *lane, const Error *error) {
    if (error->kind == ERROR_DEVICE_MEMORY && lane->batch_nbytes > LEAST_SQUEEZED_NBYTES) {
        lane->batch_nbytes /= 2;
        lane->band_nbytes = MIN(lane->band_nbytes, lane->batch_nbytes);
        lane->squeezed = true;
        return true;
    }
    return lane->device == &renderer->gpu && fall_back(renderer, error);
}
