/* The graph of ops: its order, its hidden members, and what depends on what. Chains may be as long as the
 * job, so nothing here recurses. */
#include "pipeline/job/loader.h"

#include <stdlib.h>

uint32_t find_op_by_id(Loader *loader, const YamlNode *id) {
    if (!expect_kind(loader, id, YAML_TEXT, "input"))
        return NO_OP;
    const OpId *known = key_table_find(&loader->ids, text_key(id->text));
    if (known)
        return known->op;
    Error error;
    error_set(&error, ERROR_INPUT, id->at, "no op has the id '%.80s'", id->text);
    Suggestion suggestion = {.typed = id->text};
    for (size_t i = 0; loader->fault_count < 100 && i < BUFFER_COUNT(&loader->ids.records, OpId); i++)
        suggestion_offer(&suggestion, BUFFER_ITEMS(&loader->ids.records, OpId)[i].id);
    suggestion_append(&suggestion, &error);
    loader_error(loader, &error);
    return NO_OP;
}

int add_side_input(Loader *loader, Op *op, const YamlNode *id) {
    uint32_t input = find_op_by_id(loader, id);
    uint32_t side = 0;
    while (side < op->side_count && op->inputs[side] != input)
        side++;
    if (side == MAX_SIDE_INPUTS)
        loader_fault(loader, id->at, "an op can read from at most %d others", MAX_SIDE_INPUTS);
    if (input == NO_OP || side == MAX_SIDE_INPUTS)
        return -1;
    op->inputs[side] = input;
    op->input_count = op->side_count = MAX(op->side_count, side + 1);
    return (int)(MAX_DIRECT_INPUTS + side);
}

uint32_t add_op(Loader *loader, Op op, uint64_t salt) {
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_digest(&hasher, &op.digest);
    hasher_add_whole(&hasher, salt << 1 | (op.mirrors != NO_OP));
    for (uint32_t i = 0; i < op.input_count; i++) {
        if (op.inputs[i] == NO_OP)
            return NO_OP;
        const Op *input = loader_op(loader, op.inputs[i]);
        hasher_add_digest(&hasher, &input->digest);
        uses_merge(&op.uses, &input->uses);
    }
    op.digest = hasher_finish(&hasher);
    /* A draw also uses what keys it, which under per: [] is nothing. */
    Uses keys = op.uses;
    uses_remove(&keys, SLOT_DRAWS);
    op.varies = uses_overlap(&keys, &loader->job->varying);
    loader->has_readers = loader->has_readers || op.reads_files;
    buffer_append(&loader->ops, &op, sizeof op);
    if (!loader->ops.failed)
        return (uint32_t)BUFFER_COUNT(&loader->ops, Op) - 1;
    loader_out_of_memory(loader);
    return NO_OP;
}

typedef enum { UNSEEN, OPEN, DONE } Visit;

typedef struct {
    const Op *ops;
    uint8_t *visits;
    uint32_t *path;
    OpList order;
    bool skips_sides;
} Walk;

static bool walk_start(Loader *loader, Walk *walk, const Op *ops, size_t count) {
    *walk =
        (Walk){ops, calloc(count, 1), calloc(count, sizeof(uint32_t)), {calloc(count, sizeof(uint32_t)), 0}};
    return (walk->visits && walk->path && walk->order.items) || loader_out_of_memory(loader);
}

static void walk_free(Walk *walk) {
    free(walk->visits);
    free(walk->path);
    free(walk->order.items);
}

static void report_cycle(Loader *loader, const Walk *walk, uint32_t again, uint32_t depth) {
    uint32_t start = 0;
    while (walk->path[start] != again)
        start++;
    Error error;
    error_set(&error, ERROR_INPUT, walk->ops[again].at, "these ops take each other as input in a cycle: ");
    for (uint32_t i = start; i < depth; i++)
        error_append(&error, "%s -> ", walk->ops[walk->path[i]].title);
    error_append(&error, "%s", walk->ops[again].title);
    loader_error(loader, &error);
}

/* Depth first; an op joins the order after its inputs. False on a cycle. */
static bool walk_from(Loader *loader, Walk *walk, uint32_t start) {
    uint32_t depth = 0;
    if (walk->visits[start] == UNSEEN)
        walk->path[depth++] = start;
    while (depth) {
        uint32_t at = walk->path[depth - 1];
        const Op *op = &walk->ops[at];
        walk->visits[at] = OPEN;
        uint32_t i = 0;
        uint32_t count = walk->skips_sides ? op_direct_count(op) : op->input_count;
        while (i < count && walk->visits[op->inputs[i]] == DONE)
            i++;
        if (i == count) {
            walk->visits[at] = DONE;
            walk->order.items[walk->order.count++] = at;
            depth--;
        } else if (walk->visits[op->inputs[i]] == OPEN) {
            report_cycle(loader, walk, op->inputs[i], depth);
            return false;
        } else {
            walk->path[depth++] = op->inputs[i];
        }
    }
    return true;
}

/* A filter with a first pass becomes two ops, of which only the second has its name. */
static uint32_t add_passes(Loader *loader, Op op) {
    if (!op.spec || !op.spec->first_pass || !op.input_count)
        return add_op(loader, op, 0);
    Op first = op;
    first.spec = op.spec->first_pass;
    first.hidden = true;
    first.common[COMMON_BLOCK].expr = NULL;
    first.title = loader_format(loader, "%s, pass 1", op.title);
    op.inputs[0] = add_op(loader, first, 0);
    /* The launch is the second pass's, and pixels that it misses keep the value from before the first. */
    if (op_has_launch(&op)) {
        op.base_input = op.input_count++;
        op.inputs[op.base_input] = first.inputs[0];
    }
    return add_op(loader, op, 1);
}

void add_declared_ops(Loader *loader, Op *declared, uint32_t count) {
    Walk walk;
    bool ok = walk_start(loader, &walk, declared, count);
    for (uint32_t place = 0; ok && place < count; place++)
        ok = walk_from(loader, &walk, place);
    uint32_t *new_places = walk.path;
    for (uint32_t i = 0; ok && i < count; i++) {
        Op *op = &declared[walk.order.items[i]];
        for (uint32_t input = 0; input < op->input_count; input++)
            op->inputs[input] = new_places[op->inputs[input]];
        new_places[walk.order.items[i]] = add_passes(loader, *op);
        ok = new_places[walk.order.items[i]] != NO_OP;
    }
    for (size_t i = 0; i < BUFFER_COUNT(&loader->ids.records, OpId); i++) {
        OpId *id = &BUFFER_ITEMS(&loader->ids.records, OpId)[i];
        id->op = ok ? new_places[id->op] : NO_OP;
    }
    loader->last_op = ok ? new_places[count - 1] : NO_OP;
    walk_free(&walk);
}

OpList list_needed(Loader *loader, uint32_t last, bool skips_sides) {
    Walk walk;
    OpList list = {0};
    bool started = walk_start(loader, &walk, loader_op(loader, 0), (size_t)last + 1);
    walk.skips_sides = skips_sides;
    if (started && walk_from(loader, &walk, last))
        list.items = loader_alloc(loader, walk.order.count, sizeof(uint32_t));
    if (list.items) {
        list.count = walk.order.count;
        memcpy(list.items, walk.order.items, list.count * sizeof(uint32_t));
    }
    walk_free(&walk);
    return list;
}

OpList list_upstream(Loader *loader, uint32_t last) {
    return list_needed(loader, last, true);
}

OpList list_readers(Loader *loader, uint32_t last) {
    /* A walk for every sink would make a long chain with many sinks quadratic. */
    OpList needed = loader->has_readers ? list_needed(loader, last, false) : (OpList){0};
    OpList readers = {needed.items, 0};
    for (uint32_t i = 0; i < needed.count; i++)
        if (loader_op(loader, needed.items[i])->reads_files)
            readers.items[readers.count++] = needed.items[i];
    return readers;
}

uint64_t sharing_key(Loader *loader, OpList upstream) {
    uint32_t *ranks = calloc(BUFFER_COUNT(&loader->ops, Op), sizeof *ranks);
    KeyTable shapes = {.record_nbytes = sizeof(uint64_t)};
    size_t shape_count = 0;
    bool ok = ranks != NULL;
    Hasher links;
    hasher_start(&links);
    for (uint32_t rank = 0; ok && rank < upstream.count; rank++) {
        const Op *op = loader_op(loader, upstream.items[rank]);
        ranks[upstream.items[rank]] = rank;
        for (uint32_t i = 0; i < op_direct_count(op); i++)
            hasher_add_whole(&links, ranks[op->inputs[i]]);
        shape_count += op_is(op->spec, OP_DRAWS_SHAPES);
        ok = !op_is(op->spec, OP_DRAWS_SHAPES) || key_table_put(&shapes, digest_key(&op->digest));
    }
    bool has_twins =
        (ok || loader_out_of_memory(loader)) && BUFFER_COUNT(&shapes.records, uint64_t) < shape_count;
    key_table_free(&shapes);
    free(ranks);
    return has_twins ? hasher_finish_key(&links) : 0;
}

void mark_needed_ops(Loader *loader) {
    Job *job = loader->job;
    for (uint32_t i = 0; i < job->sink_count; i++)
        job->ops[job->sinks[i].input].needed = true;
    for (uint32_t place = job->op_count; place-- > 0;) {
        const Op *op = &job->ops[place];
        for (uint32_t i = 0; op->needed && i < op->input_count; i++)
            job->ops[op->inputs[i]].needed = true;
    }
    for (const Op *op = job->ops; op < job->ops + job->op_count; op++)
        if (!op->needed && !op->hidden)
            report(loader->reporter, SEVERITY_WARNING, op->at, "no sink needs the op '%s', so it is dropped",
                   op->title);
}
