/* The dependency graph that all items of a job share, as plain data: nodes, streams, events and buffers.
 * Work on one stream runs in node order; `waits` is the only order between streams. */
#pragma once

#include "pipeline/item/item.h"

#define NO_NODE UINT32_MAX

typedef enum {
    NODE_FUSED,   /* a chain of layers, tile by tile */
    NODE_FILTER,  /* one filter pass, for a whole batch at once */
    NODE_LITERAL, /* one op, a launch per mark */
    NODE_ENCODE,  /* one sink */
    NODE_COPY,    /* one of the caller's arrays: a fused task with a base and no marks */
} NodeKind;

typedef struct {
    NodeKind kind;
    uint32_t first_op, last_op; /* the ends of a chain; an output's input in both */
    uint32_t output;            /* a sink, or an array */
    uint32_t inputs[MAX_OP_INPUTS], input_count;
    uint32_t reader_count;
    uint32_t stream, buffer;
    uint32_t first_wait, wait_count; /* in the plan's `waits` */
    bool signals;                    /* a node on another stream waits for it */
    bool in_place;
    bool shared;        /* the same for all items, so done once, before them */
    bool feeds_encoder; /* and nothing else, from inputs that outlive it: it could paint chunk by chunk */
    bool fills_array;   /* only a copy would read it, so it writes to that `output` itself */
} Node;

typedef struct {
    bool fuse;
    uint32_t max_streams;
    size_t shared_nbytes;  /* how much may be kept for all items */
    OpList arrays;         /* with a list, these ops' images are the outputs, and the sinks are not */
    bool downloads_arrays; /* they are not in the back end's memory */
} PlanOptions;

typedef struct {
    const Job *job;
    Node *nodes;
    uint32_t output_count, node_count, stream_count, buffer_count;
    uint32_t *next_op; /* by op: the next in its node's chain, or NO_OP */
    Buffer waits;      /* of node numbers */
    size_t shared_nbytes;
    bool has_launch, downloads_arrays;
} Plan;

/* `sample` gives the sizes of the images that could be shared. plan_free follows either way. */
bool plan_make(Plan *plan, const Item *sample, PlanOptions options, Error *error);
void plan_free(Plan *plan);

static inline bool node_is_output(const Node *node) {
    return node->kind == NODE_ENCODE || node->kind == NODE_COPY;
}

static inline uint32_t node_wait(const Plan *plan, const Node *node, uint32_t i) {
    return BUFFER_ITEMS(&plan->waits, uint32_t)[node->first_wait + i];
}

/* An encoder for labels of objects; see codec/mask_runs.h. */
static inline bool node_finds_runs(const Plan *plan, const Node *node) {
    return node->kind == NODE_ENCODE && plan->job->sinks[node->output].mask;
}

/* A short name, for traces and pictures of the plan. */
const char *node_title(const Plan *plan, const Node *node);

/* schedule.c: gives the nodes their streams, buffers and waits. */
bool plan_schedule(Plan *plan, uint32_t max_streams, Error *error);
