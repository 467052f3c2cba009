/* Lays slices of items out in a lane's memory, as tables of tasks. */
#pragma once

#include "pipeline/plan/backend.h"

typedef struct {
    const Item *item;
    const Rows *sink_rows; /* by sink: whole chunks, or empty. NULL asks for the shared nodes instead */
    Rows last_node_rows;   /* for a plan without sinks */
} Slice;

/* The rows of one band out of `band_count`; all of them for band 0 of 1. */
Rows band_rows(const Item *item, uint32_t sink, uint64_t band, uint64_t band_count);

typedef struct {
    const Plan *plan;
    const Backend *backend;
    const Surface *shared; /* by node, once the shared ones have run */
    Surface *windows;      /* by node, of the last slice */
    Arena arena;
    Step *steps;
    uint32_t *node_order, *filled, *encoders;
    size_t *buffer_offsets;
} BatchBuilder;

/* batch_builder_free follows either way. */
bool batch_builder_start(BatchBuilder *builder, const Plan *plan, const Backend *backend,
                         const Surface *shared, Error *error);
void batch_builder_free(BatchBuilder *builder);

/* The back end's memory that a slice needs. */
size_t slice_nbytes(BatchBuilder *builder, const Slice *slice);
/* The chunks come in the order of slices, then sinks, then rows. */
bool batch_build(BatchBuilder *builder, Lane *lane, const Slice *slices, size_t count, Batch *batch,
                 Error *error);
