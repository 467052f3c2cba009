/* From ops to nodes. */
#include "pipeline/plan/plan.h"

#include <stdlib.h>

typedef struct {
    uint32_t reader_count; /* 0 if its pixels reach no output */
    uint32_t node;
    uint32_t first_output; /* a list through next_output */
} OpState;

typedef struct {
    Plan *plan;
    const Item *sample;
    PlanOptions options;
    OpState *ops;
    uint32_t *next_output;
} Planner;

/* NO_OP for an output with no pixels. */
static uint32_t output_op(const Planner *planner, uint32_t output) {
    if (planner->options.arrays.items)
        return planner->options.arrays.items[output];
    const Sink *sink = &planner->plan->job->sinks[output];
    return sink_has_chunks(sink) ? sink->input : NO_OP;
}

static void count_readers(Planner *planner) {
    const Job *job = planner->plan->job;
    for (uint32_t op = 0; op < job->op_count; op++)
        planner->ops[op] = (OpState){0, NO_NODE, NO_NODE};
    for (uint32_t output = planner->plan->output_count; output-- > 0;) {
        uint32_t op = output_op(planner, output);
        if (op == NO_OP)
            continue;
        planner->ops[op].reader_count++;
        planner->next_output[output] = planner->ops[op].first_output;
        planner->ops[op].first_output = output;
    }
    for (uint32_t op = job->op_count; op-- > 0;)
        for (uint32_t i = 0; planner->ops[op].reader_count && i < job->ops[op].input_count; i++)
            planner->ops[job->ops[op].inputs[i]].reader_count++;
}

static NodeKind kind_for(const Planner *planner, const Op *op) {
    if (op_has_launch(op) || !planner->options.fuse)
        return NODE_LITERAL;
    return op_is(op->spec, OP_COMPUTES) ? NODE_FILTER : NODE_FUSED;
}

static uint32_t add_node(Plan *plan, Node node) {
    for (uint32_t i = 0; i < node.input_count; i++)
        plan->nodes[node.inputs[i]].reader_count++;
    plan->nodes[plan->node_count] = node;
    return plan->node_count++;
}

static uint32_t place_op(Planner *planner, uint32_t place) {
    Plan *plan = planner->plan;
    const Op *op = &plan->job->ops[place];
    /* Objects are counted while their mask is painted, so each item paints its own. */
    Node node = {kind_for(planner, op), place, place, .input_count = op->input_count,
                 .shared = !op->varies && !op->mask};
    for (uint32_t i = 0; i < op->input_count; i++) {
        node.inputs[i] = planner->ops[op->inputs[i]].node;
        node.shared = node.shared && plan->nodes[node.inputs[i]].shared;
    }
    Node *input = &plan->nodes[node.inputs[0]];
    node.in_place = op_direct_count(op) && op_is(op->spec, OP_PAINTS) &&
                    planner->ops[op->inputs[0]].reader_count == 1 && input->shared == node.shared;
    if (node.in_place && !op->side_count && node.kind == NODE_FUSED && input->kind == NODE_FUSED) {
        plan->next_op[input->last_op] = place;
        input->last_op = place;
        return node.inputs[0];
    }
    Format format = planner->sample->scene.ops[place].format;
    size_t nbytes = node.in_place ? 0 : format_row_nbytes(format) * (size_t)format.height;
    node.shared = node.shared && plan->shared_nbytes + nbytes <= planner->options.shared_nbytes;
    plan->shared_nbytes += node.shared ? nbytes : 0;
    plan->has_launch = plan->has_launch || op_has_launch(op);
    return add_node(plan, node);
}

static void place_outputs(Planner *planner, uint32_t op) {
    Plan *plan = planner->plan;
    const OpState *state = &planner->ops[op];
    Node *input = &plan->nodes[state->node];
    NodeKind kind = planner->options.arrays.items ? NODE_COPY : NODE_ENCODE;
    bool only_reader = state->reader_count == 1 && !input->shared;
    for (uint32_t output = state->first_output; output != NO_NODE; output = planner->next_output[output]) {
        add_node(plan, (Node){kind, op, op, output, {state->node}, 1});
        input->fills_array = kind == NODE_COPY && only_reader && !plan->downloads_arrays;
        input->output = output;
        input->feeds_encoder = kind == NODE_ENCODE && only_reader && input->kind == NODE_FUSED;
        for (uint32_t i = 0; i < input->input_count; i++)
            input->feeds_encoder = input->feeds_encoder && plan->nodes[input->inputs[i]].shared;
    }
}

bool plan_make(Plan *plan, const Item *sample, PlanOptions options, Error *error) {
    const Job *job = sample->job;
    uint32_t output_count = options.arrays.items ? options.arrays.count : job->sink_count;
    *plan = (Plan){.job = job,
                   .output_count = output_count,
                   .downloads_arrays = options.downloads_arrays,
                   .nodes = calloc((size_t)job->op_count + output_count, sizeof(Node)),
                   .next_op = calloc(job->op_count, sizeof(uint32_t))};
    Planner planner = {plan, sample, options, calloc(job->op_count, sizeof(OpState)),
                       calloc((size_t)output_count + 1, sizeof(uint32_t))};
    bool ok = (plan->nodes && plan->next_op && planner.ops && planner.next_output) || fail_memory(error);
    if (ok)
        count_readers(&planner);
    for (uint32_t op = 0; ok && op < job->op_count; op++) {
        plan->next_op[op] = NO_OP;
        if (!planner.ops[op].reader_count)
            continue;
        planner.ops[op].node = place_op(&planner, op);
        place_outputs(&planner, op);
    }
    free(planner.ops);
    free(planner.next_output);
    return ok && plan_schedule(plan, options.max_streams, error);
}

void plan_free(Plan *plan) {
    free(plan->nodes);
    free(plan->next_op);
    buffer_free(&plan->waits);
    *plan = (Plan){0};
}

const char *node_title(const Plan *plan, const Node *node) {
    return node->kind == NODE_ENCODE ? plan->job->sinks[node->output].written_path
                                     : plan->job->ops[node->last_op].title;
}
