/* Lays slices of items out in a queue's memory, as tables of tasks. */
#pragma once

#include "pipeline/plan/backend.h"

/* Some rows of an item's outputs. */
typedef struct {
    const Item *item;
    const Rows *rows;      /* by output; of a sink, whole chunks. NULL asks for the shared nodes instead */
    const Surface *arrays; /* by output, in a plan of arrays */
    const Surface *ready; /* by sink, or NULL: an image with rows is in the host's memory, and only encoded */
} Slice;

typedef struct {
    const Plan *plan;
    Backend *backend;
    const Surface *shared; /* by node, once the shared ones have run */
    Surface *windows;      /* by node, of the last slice */
    Arena arena;
    Step *steps;
    uint32_t *node_order, *filled, *encoders;
    size_t *buffer_offsets;
    ObjectTally *tallies; /* by op, where it ends a mask that the slice's labels read */
} BatchBuilder;

/* batch_builder_free follows either way. */
bool batch_builder_start(BatchBuilder *builder, const Plan *plan, Backend *backend, const Surface *shared,
                         Error *error);
void batch_builder_free(BatchBuilder *builder);

/* The back end's memory that a slice needs. */
size_t slice_nbytes(BatchBuilder *builder, const Slice *slice);
/* The chunks come in the order of slices, then sinks, then rows. */
bool batch_build(BatchBuilder *builder, Queue *queue, const Slice *slices, size_t count, Batch *batch,
                 Error *error);
