/* Starts a back end when the first file needs one, and lends its lanes to threads. Under `auto` the CPU works
 * while the GPU starts, and takes over if it fails. */
#pragma once

#include "pipeline/plan/batch.h"
#include "pipeline/run/sizing.h"

/* A lane, with what its thread needs to fill it. */
typedef struct Lease {
    struct Stage *stage;
    struct Lease *next_free;
    Lane *lane;
    BatchBuilder builder;
    size_t lane_nbytes, band_nbytes; /* these shrink when the GPU runs short */
    bool squeezed;
} Lease;

/* A back end that is ready to run the job. */
typedef struct Stage {
    Backend *backend;
    Sizing sizing;
    Plan plan;
    Lease *shared; /* holds the images that all items use */
    Lease *free_leases;
    int lease_count;
} Stage;

typedef struct {
    const RunOptions *options;
    const Item *sample;
    const ItemCost *cost;
    uint64_t item_count;
    Pool *pool;
    RunStatus *status;
    pthread_mutex_t lock;
    Stage gpu, cpu;
    _Atomic(Stage *) current;
    Error start_error;
} Engine;

/* Keeps `*lease` if it is of the current back end, and else puts one in its place that is. The back end is
 * chosen at the first call, for the items that are left then. */
bool engine_lease(Engine *engine, Lease **lease, double items_left, Error *error);
/* One more lane of the same back end, if the memory allows; else NULL. */
Lease *engine_lease_spare(Engine *engine, const Lease *beside);
void engine_return(Engine *engine, Lease *lease);
/* After a GPU error. True if the work should be tried again, in smaller batches or on the CPU. */
bool engine_recover(Engine *engine, Lease *own, const Error *error);
void engine_close(Engine *engine);

static inline bool is_device_error(const Error *error) {
    return error->kind == ERROR_DEVICE || error->kind == ERROR_DEVICE_MEMORY;
}

/* Builds and runs a batch. */
bool lease_run(Lease *lease, const Slice *slices, size_t count, Batch *batch, const Piece **pieces,
               Error *error);
