/* Inside a renderer: starting a back end, lending its lanes to threads, and giving up a GPU that fails. */
#pragma once

#include "pipeline/renderer/renderer.h"

/* What one thread needs to run batches: a queue of the back end's, and the means to fill it. */
typedef struct Lane {
    struct Device *device;
    struct Lane *next_free;
    Queue *queue;
    BatchBuilder builder;
    size_t batch_nbytes, band_nbytes; /* these shrink when the GPU runs short */
    bool squeezed;
    size_t borrowed_nbytes;
} Lane;

/* A back end that is ready to run the job. */
typedef struct Device {
    Backend *backend;
    Sizing sizing;
    Plan plan;
    Lane *shared; /* holds the images that all items use */
    Lane *free_lanes;
    int lane_count;
    size_t borrowed_nbytes;
    Renderer *for_shrunk; /* draws the images that are far smaller than what they are made from */
} Device;

struct Renderer {
    RendererSetup setup;
    bool owns_pool;
    ItemCost cost;
    Sizing sizing;
    _Atomic double items_left;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t lane_freed;
    Device gpu, cpu;
    _Atomic(Device *) current;
    Error start_error;
    uint32_t *sink_inputs;
};

/* Of the current back end, which the first call starts. Waits while all are lent. */
Lane *lane_take(Renderer *renderer, Error *error);
/* One more of the same back end, if there is one to spare; else NULL. */
Lane *lane_take_spare(Renderer *renderer, const Lane *beside);
/* For bands larger than the lane's share. All such stay under the ceiling together, or else go one at a time.
 * False if it would have to wait, and may not. */
bool lane_borrow(Renderer *renderer, Lane *lane, size_t nbytes, bool waits);
/* A lane that has borrowed much is closed, to give its memory back. */
void lane_return(Renderer *renderer, Lane *lane);
/* After a GPU error. True if the work should be tried again, in smaller batches or on the CPU. */
bool lane_recover(Renderer *renderer, Lane *lane, const Error *error);
/* Builds and runs a batch of `rendered->slices`. */
bool lane_run(Lane *lane, Rendered *rendered, Error *error);
void device_close(Device *device);
