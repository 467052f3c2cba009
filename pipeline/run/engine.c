#include "pipeline/run/engine.h"

#include <stdlib.h>

#define LEAST_SQUEEZED_NBYTES MIB(1)

bool lease_run(Lease *lease, const Slice *slices, size_t count, Batch *batch, const Piece **pieces,
               Error *error) {
    return batch_build(&lease->builder, lease->lane, slices, count, batch, error) &&
           lease->stage->backend->run(lease->lane, batch, pieces, error);
}

static void close_lease(Lease *lease) {
    if (!lease)
        return;
    if (lease->lane)
        lease->stage->backend->close_lane(lease->lane);
    batch_builder_free(&lease->builder);
    free(lease);
}

static Lease *open_lease(Stage *stage, Error *error) {
    Lease *lease = calloc(1, sizeof *lease);
    if (!lease) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    *lease = (Lease){
        .stage = stage, .lane_nbytes = stage->sizing.lane_nbytes, .band_nbytes = stage->sizing.band_nbytes};
    if (batch_builder_start(&lease->builder, &stage->plan, stage->backend,
                            stage->shared ? stage->shared->builder.windows : NULL, error))
        lease->lane = stage->backend->open_lane(stage->backend, &stage->plan, error);
    if (lease->lane)
        return lease;
    close_lease(lease);
    return NULL;
}

static void close_stage(Stage *stage) {
    while (stage->free_leases) {
        Lease *lease = stage->free_leases;
        stage->free_leases = lease->next_free;
        close_lease(lease);
    }
    close_lease(stage->shared);
    plan_free(&stage->plan);
    if (stage->backend)
        stage->backend->close(stage->backend);
    *stage = (Stage){0};
}

static bool run_shared_nodes(const Engine *engine, Stage *stage, Error *error) {
    Batch batch;
    const Piece *pieces = NULL;
    stage->shared = open_lease(stage, error);
    return stage->shared &&
           lease_run(stage->shared, &(Slice){.item = engine->sample}, 1, &batch, &pieces, error);
}

static bool open_stage(Engine *engine, Stage *stage, Error *error) {
    const RunOptions *options = engine->options;
    bool gpu = stage == &engine->gpu;
    double start = trace_now(options->trace);
    BackendOptions backend_options = {engine->pool, options->trace, options->device,
                                      (uint32_t)options->streams, options->poisons};
    stage->backend = (gpu ? options->open_gpu : options->open_cpu)(&backend_options, error);
    if (!stage->backend)
        return false;
    stage->sizing = size_run(options, engine->cost, engine->item_count, gpu, stage->backend->spare_nbytes);
    if (!plan_make(&stage->plan, engine->sample, plan_options(options, &stage->sizing, engine->item_count),
                   error) ||
        (stage->plan.shared_nbytes && !run_shared_nodes(engine, stage, error)))
        return false;
    trace_span(options->trace, "start the back end", start);
    return true;
}

static void turn_to(Engine *engine, Stage *stage) {
    engine->current = stage;
    engine->status->backend = stage->backend->name;
}

/* With the lock held. */
static void turn_to_cpu(Engine *engine) {
    engine->start_error.kind = ERROR_NONE;
    engine->current = NULL;
    if (engine->cpu.backend || open_stage(engine, &engine->cpu, &engine->start_error))
        turn_to(engine, &engine->cpu);
}

/* A launch must run on the GPU, and a slow item would still be on the CPU long after CUDA had started. */
static bool cpu_can_fill_the_wait(const Engine *engine) {
    return engine->options->backend == BACKEND_AUTO && !engine->cost->has_launch &&
           engine->cost->cpu_seconds < CUDA_START_SECONDS / 4;
}

/* With the lock held, which is let go while the other threads have a back end to work on. */
static bool open_gpu_stage(Engine *engine, Error *error) {
    if (!engine->current)
        return open_stage(engine, &engine->gpu, error);
    pthread_mutex_unlock(&engine->lock);
    bool ok = open_stage(engine, &engine->gpu, error);
    pthread_mutex_lock(&engine->lock);
    return ok;
}

static void warn_of_fallback(const Engine *engine, const Error *error) {
    report(engine->options->reporter, SEVERITY_WARNING, NOWHERE, "%s; the CPU does the rest", error->text);
}

/* With the lock held. A machine without a GPU is nothing to warn of, but one that was asked for by number is.
 */
static void start_backend(Engine *engine, double items_left) {
    bool gpu = wants_gpu(engine->options, engine->cost, items_left);
    if (!gpu || cpu_can_fill_the_wait(engine))
        turn_to_cpu(engine);
    if (!gpu || engine->start_error.kind != ERROR_NONE)
        return;
    Error error;
    if (open_gpu_stage(engine, &error)) {
        turn_to(engine, &engine->gpu);
    } else if (engine->options->backend == BACKEND_CUDA) {
        engine->start_error = error;
    } else {
        if (engine->gpu.backend || engine->options->device > 0 || error.kind == ERROR_DEVICE_MEMORY)
            warn_of_fallback(engine, &error);
        turn_to_cpu(engine);
    }
}

/* With the lock held; lets it go. */
static Lease *take_lease(Engine *engine, Stage *stage, Error *error) {
    Lease *lease = stage->free_leases;
    if (lease)
        stage->free_leases = lease->next_free;
    else
        stage->lease_count++;
    pthread_mutex_unlock(&engine->lock);
    return lease ? lease : open_lease(stage, error);
}

/* Returns whether the CPU is ready to take over. */
static bool fall_back(Engine *engine, const Error *error) {
    if (engine->options->backend != BACKEND_AUTO)
        return false;
    pthread_mutex_lock(&engine->lock);
    if (engine->current == &engine->gpu) {
        warn_of_fallback(engine, error);
        turn_to_cpu(engine);
    }
    bool ready = engine->current != NULL;
    pthread_mutex_unlock(&engine->lock);
    return ready;
}

static Lease *lease_current(Engine *engine, double items_left, Error *error) {
    pthread_mutex_lock(&engine->lock);
    if (!engine->current && engine->start_error.kind == ERROR_NONE)
        start_backend(engine, items_left);
    if (!engine->current) {
        *error = engine->start_error;
        pthread_mutex_unlock(&engine->lock);
        return NULL;
    }
    Lease *lease = take_lease(engine, engine->current, error);
    return lease || !is_device_error(error) || !fall_back(engine, error)
               ? lease
               : lease_current(engine, items_left, error);
}

bool engine_lease(Engine *engine, Lease **lease, double items_left, Error *error) {
    if (*lease && (*lease)->stage == engine->current)
        return true;
    engine_return(engine, *lease);
    *lease = lease_current(engine, items_left, error);
    return *lease != NULL;
}

Lease *engine_lease_spare(Engine *engine, const Lease *beside) {
    Stage *stage = beside->stage;
    Error ignored;
    pthread_mutex_lock(&engine->lock);
    if (stage->free_leases || stage->lease_count < stage->sizing.lane_count)
        return take_lease(engine, stage, &ignored);
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}

void engine_return(Engine *engine, Lease *lease) {
    if (!lease)
        return;
    pthread_mutex_lock(&engine->lock);
    lease->next_free = lease->stage->free_leases;
    lease->stage->free_leases = lease;
    pthread_mutex_unlock(&engine->lock);
}

bool engine_recover(Engine *engine, Lease *own, const Error *error) {
    if (error->kind == ERROR_DEVICE_MEMORY && own->lane_nbytes > LEAST_SQUEEZED_NBYTES) {
        own->lane_nbytes /= 2;
        own->band_nbytes = MIN(own->band_nbytes, own->lane_nbytes);
        own->squeezed = true;
        return true;
    }
    return own->stage == &engine->gpu && fall_back(engine, error);
}

void engine_close(Engine *engine) {
    close_stage(&engine->gpu);
    close_stage(&engine->cpu);
}
