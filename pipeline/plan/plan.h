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
} NodeKind;

typedef struct {
    NodeKind kind;
    uint32_t first_op, last_op; /* the ends of a chain; an encoder's input in both */
    uint32_t sink;
    uint32_t inputs[MAX_OP_INPUTS], input_count;
    uint32_t reader_count;
    uint32_t stream, buffer;
    uint32_t first_wait, wait_count; /* in the plan's `waits` */
    bool signals;                    /* a node on another stream waits for it */
    bool in_place;
    bool shared;        /* the same for all items, so done once, before them */
    bool feeds_encoder; /* and nothing else, from inputs that outlive it: it could paint chunk by chunk */
} Node;

typedef struct {
    bool fuse;
    uint32_t max_streams;
    size_t shared_nbytes; /* how much may be kept for all items */
    uint32_t only_op;     /* plans this op and no sink; or NO_OP */
} PlanOptions;

typedef struct {
    const Job *job;
    Node *nodes;
    uint32_t node_count, stream_count, buffer_count;
    uint32_t *next_op; /* by op: the next in its node's chain, or NO_OP */
    Buffer waits;      /* of node numbers */
    size_t shared_nbytes;
    bool has_launch;
} Plan;

/* `sample` gives the sizes of the images that could be shared. plan_free follows either way. */
bool plan_make(Plan *plan, const Item *sample, PlanOptions options, Error *error);
void plan_free(Plan *plan);

static inline uint32_t node_wait(const Plan *plan, const Node *node, uint32_t i) {
    return BUFFER_ITEMS(&plan->waits, uint32_t)[node->first_wait + i];
}

/* A short name, for traces and pictures of the plan. */
const char *node_title(const Plan *plan, const Node *node);

/* schedule.c: gives the nodes their streams, buffers and waits. */
bool plan_schedule(Plan *plan, uint32_t max_streams, Error *error);
