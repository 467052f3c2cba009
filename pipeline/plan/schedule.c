/* Streams, buffers and events. A chain stays on its stream, and a buffer is reused once its last reader is
 * placed, which is an edge from those readers like any other. */
#include "pipeline/plan/plan.h"

#include <stdlib.h>

enum { MAX_PLAN_STREAMS = 64, REUSE_SEARCH_DEPTH = 16 };

typedef struct {
    uint32_t readers_left;
    bool stream_taken; /* by one of its readers */
} NodeState;

typedef struct {
    Plan *plan;
    uint32_t max_streams, chain_count;
    NodeState *nodes;
    uint32_t *last_users; /* by buffer, then stream: 1 + a node, or 0 */
    uint32_t *free_buffers;
    uint32_t free_count;
    uint32_t waited[MAX_PLAN_STREAMS]
                   [MAX_PLAN_STREAMS]; /* 1 + the latest node of the second that the first awaits */
} Scheduler;

static uint32_t *last_users(const Scheduler *scheduler, uint32_t buffer) {
    return scheduler->last_users + (size_t)buffer * scheduler->max_streams;
}

/* Returns whether the node is the first on its stream. */
static bool choose_stream(Scheduler *scheduler, Node *node) {
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Node *input = &scheduler->plan->nodes[node->inputs[i]];
        NodeState *state = &scheduler->nodes[node->inputs[i]];
        if (!input->shared && !state->stream_taken) {
            state->stream_taken = true;
            node->stream = input->stream;
            return false;
        }
    }
    node->stream = scheduler->chain_count++ % scheduler->max_streams;
    return scheduler->chain_count <= scheduler->max_streams;
}

static void wait_for(Scheduler *scheduler, Node *node, uint32_t earlier) {
    Node *other = &scheduler->plan->nodes[earlier];
    uint32_t *waited = &scheduler->waited[node->stream][other->stream];
    if (other->shared || other->stream == node->stream || *waited > earlier)
        return;
    *waited = earlier + 1;
    other->signals = true;
    node->wait_count++;
    buffer_append(&scheduler->plan->waits, &earlier, sizeof earlier);
}

/* Prefers a buffer that this stream used last, since that needs no event. */
static uint32_t reuse_buffer(Scheduler *scheduler, Node *node) {
    uint32_t *newest = &scheduler->free_buffers[--scheduler->free_count];
    uint32_t *chosen = newest;
    for (uint32_t back = 0; back <= MIN(scheduler->free_count, REUSE_SEARCH_DEPTH); back++) {
        if (last_users(scheduler, *(newest - back))[node->stream]) {
            chosen = newest - back;
            break;
        }
    }
    uint32_t buffer = *chosen;
    *chosen = *newest;
    uint32_t *users = last_users(scheduler, buffer);
    for (uint32_t stream = 0; stream < scheduler->max_streams; stream++) {
        if (users[stream])
            wait_for(scheduler, node, users[stream] - 1);
        users[stream] = 0;
    }
    return buffer;
}

static void schedule_node(Scheduler *scheduler, uint32_t place) {
    Plan *plan = scheduler->plan;
    Node *node = &plan->nodes[place];
    node->first_wait = (uint32_t)BUFFER_COUNT(&plan->waits, uint32_t);
    scheduler->nodes[place].readers_left = node->reader_count;
    /* A new stream takes a new buffer, or it would only queue behind the old one's readers. */
    bool needs_own_buffer = node->shared || choose_stream(scheduler, node) || !scheduler->free_count;
    if (node->in_place || node_is_output(node))
        node->buffer = plan->nodes[node->inputs[0]].buffer;
    else
        node->buffer = needs_own_buffer ? plan->buffer_count++ : reuse_buffer(scheduler, node);
    for (uint32_t i = 0; !node->shared && i < node->input_count; i++) {
        const Node *input = &plan->nodes[node->inputs[i]];
        wait_for(scheduler, node, node->inputs[i]);
        last_users(scheduler, input->buffer)[node->stream] = place + 1;
        if (--scheduler->nodes[node->inputs[i]].readers_left == 0 && !input->shared && !node->in_place)
            scheduler->free_buffers[scheduler->free_count++] = input->buffer;
    }
}

bool plan_schedule(Plan *plan, uint32_t max_streams, Error *error) {
    size_t room = (size_t)plan->node_count + 1;
    Scheduler scheduler = {.plan = plan, .max_streams = CLAMP(max_streams, 1, MAX_PLAN_STREAMS)};
    scheduler.nodes = calloc(room, sizeof(NodeState));
    scheduler.last_users = calloc(room * scheduler.max_streams, sizeof(uint32_t));
    scheduler.free_buffers = calloc(room, sizeof(uint32_t));
    bool ok = scheduler.nodes && scheduler.last_users && scheduler.free_buffers;
    for (uint32_t place = 0; ok && place < plan->node_count; place++)
        schedule_node(&scheduler, place);
    plan->stream_count = CLAMP(scheduler.chain_count, 1, scheduler.max_streams);
    free(scheduler.nodes);
    free(scheduler.last_users);
    free(scheduler.free_buffers);
    return (ok && !plan->waits.failed) || fail_memory(error);
}
