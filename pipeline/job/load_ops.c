/* Reads `ops`, and links each op to its inputs. */
#include "pipeline/job/loader.h"

#include <stdlib.h>

static void load_id(Loader *loader, const YamlNode *node, Op *op, uint32_t place) {
    op->id = read_name(loader, node, "id");
    OpId *known = op->id ? key_table_put(&loader->ids, text_key(op->id)) : NULL;
    if (op->id && !known)
        loader_out_of_memory(loader);
    else if (known && known->id)
        loader_fault(loader, node->at, "duplicate id '%s', on line %u and line %u", op->id, known->at.line,
                     node->at.line);
    else if (known)
        *known = (OpId){known->key, op->id, place, node->at};
}

static void load_op(Loader *loader, const YamlNode *map, Op *op, uint32_t place, uint32_t *unnamed_count) {
    if (!read_op_kind(loader, map, op))
        return;
    op->title = op->id ? op->id : loader_format(loader, "%s #%u", op->spec->name, place + 1);
    /* Counting only the unnamed ops lets a named one be added anywhere without moving a draw. */
    read_op_fields(loader, map, op,
                   op->id ? loader_format(loader, "op:%s", op->id)
                          : loader_format(loader, "op#%u", (*unnamed_count)++));
}

static bool check_not_records(Loader *loader, const Op *input, Position at) {
    return !input->spec || !op_is(input->spec, OP_RECORDS) ||
           loader_fault(loader, at,
                        "'%s' is an index dump, which only a sink can take; give this op a size or an input",
                        input->title);
}

/* After the other direct inputs, and before the side ones. */
static void add_input(Loader *loader, Op *ops, Op *op, uint32_t input, Position at) {
    if (input == NO_OP || !check_not_records(loader, &ops[input], at))
        return;
    uint32_t *sides = op->inputs + op_direct_count(op);
    memmove(sides + 1, sides, op->side_count * sizeof *sides);
    *sides = input;
    op->input_count++;
}

static void link_several_inputs(Loader *loader, const YamlNode *map, Op *ops, Op *op) {
    const YamlNode *list = find_value(map, "inputs");
    uint32_t wanted = (uint32_t)op->spec->extra_inputs + 1;
    if (!list || list->kind != YAML_LIST || list->count != wanted) {
        loader_fault(loader, list ? list->at : map->at, "%s needs inputs: a list of %u ids", op->spec->name,
                     wanted);
        return;
    }
    for (uint32_t i = 0; i < wanted; i++)
        add_input(loader, ops, op, find_op_by_id(loader, list->items[i]), list->items[i]->at);
}

static void link_inputs(Loader *loader, const YamlNode *map, Op *ops, uint32_t place) {
    Op *op = &ops[place];
    if (!op->spec || !op_is(op->spec, OP_TAKES_INPUT))
        return;
    for (uint32_t side = 0; side < op->side_count; side++)
        check_not_records(loader, &ops[op->inputs[side]], map->at);
    if (op->spec->extra_inputs) {
        link_several_inputs(loader, map, ops, op);
        return;
    }
    const YamlNode *input = find_value(map, "input");
    if (op_is(op->spec, OP_STARTS_IMAGE) && find_value(map, "size")) {
        if (input)
            loader_fault(loader, input->at,
                         "size starts a new image and input draws on another; keep one of them");
        return;
    }
    for (int field = COMMON_TYPE; field <= COMMON_ALPHA; field++)
        if (op->common[field].expr && op_is(op->spec, OP_PAINTS))
            loader_fault(loader, op->common[field].at,
                         "%s needs a size; to change an image's, use the convert op",
                         COMMON_FIELDS[field].name);
    if (input)
        add_input(loader, ops, op, find_op_by_id(loader, input), input->at);
    else if (place > 0)
        add_input(loader, ops, op, place - 1, map->at);
    else
        loader_fault(loader, map->at, "the first op has no image to work on; %s",
                     !op_is(op->spec, OP_STARTS_IMAGE) ? "put one before it"
                                                       : "give it a size, as size: [640, 480]");
}

void load_ops(Loader *loader, const YamlNode *root) {
    const YamlNode *list = find_value(root, "ops");
    if (!list || list->kind == YAML_EMPTY || (list->kind == YAML_LIST && !list->count)) {
        loader_fault(loader, list ? list->at : root->at,
                     "the job has no ops; start with ops: [{op: gradient, size: [640, 480]}]");
        return;
    }
    if (!expect_kind(loader, list, YAML_LIST, "ops"))
        return;
    Op *ops = calloc(list->count, sizeof *ops);
    if (!ops) {
        loader_out_of_memory(loader);
        return;
    }
    /* All ids come first, as a field may name a later op. */
    for (uint32_t place = 0; place < list->count; place++) {
        const YamlNode *map = list->items[place];
        const YamlNode *id = map->kind == YAML_MAP ? find_value(map, "id") : NULL;
        ops[place] = (Op){.at = map->at, .title = "?", .mirrors = NO_OP, .earlier_shapes = NO_OP};
        if (id)
            load_id(loader, id, &ops[place], place);
    }
    uint32_t unnamed_count = 0;
    for (uint32_t place = 0; place < list->count; place++)
        load_op(loader, list->items[place], &ops[place], place, &unnamed_count);
    for (uint32_t place = 0; place < list->count; place++)
        link_inputs(loader, list->items[place], ops, place);
    add_declared_ops(loader, ops, list->count);
    free(ops);
}
