/* Reads each entry of `ops`. */
#include "pipeline/job/loader.h"

#include <stdlib.h>

static void check_op_keys(Loader *loader, const YamlNode *map, const OpSpec *spec) {
    const char *known[MAX_OP_FIELDS + COMMON_COUNT + 8] = {"op", "id"};
    size_t count = 2;
    for (const FieldSpec *field = spec->fields; field->name; field++)
        known[count++] = field->name;
    for (int field = 0; field < COMMON_COUNT; field++)
        if (op_takes_field(spec, field))
            known[count++] = COMMON_FIELDS[field].name;
    if (op_is(spec, OP_TAKES_INPUT))
        known[count++] = spec->extra_inputs ? "inputs" : "input";
    if (op_is(spec, OP_LAUNCHES)) {
        known[count++] = "let";
        known[count] = "launch";
    }
    check_keys(loader, map, known, spec->name);
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const YamlEntry *)a)->key->text, ((const YamlEntry *)b)->key->text);
}

static void load_lets(Loader *loader, Compiler *compiler, const YamlNode *map, Op *op, Hasher *hasher) {
    if (!expect_kind(loader, map, YAML_MAP, "let") ||
        !(map->count <= MAX_LETS ||
          loader_fault(loader, map->at, "let is over the limit of %d names", MAX_LETS)))
        return;
    YamlEntry entries[MAX_LETS];
    memcpy(entries, map->entries, map->count * sizeof(YamlEntry));
    qsort(entries, map->count, sizeof(YamlEntry), compare_entries);
    for (uint32_t i = 0; i < map->count; i++) {
        const YamlNode *key = entries[i].key;
        if (check_new_name(loader, key) && compiler_find(compiler, key->text, strlen(key->text)) >= 0)
            loader_fault(loader, key->at, "'%s' is a param or an axis already; pick another name", key->text);
        loader->names[compiler->name_count++] = loader_format(loader, "%s", key->text);
    }
    op->lets.items = loader_alloc(loader, map->count, sizeof(Binding));
    for (uint32_t i = 0; op->lets.items && i < map->count; i++) {
        uint32_t slot = loader->job->first_let + i;
        Compiler own =
            loader_compiler(loader, compiler->owner, loader_format(loader, "let.%s", loader->names[slot]));
        own.name_count = compiler->name_count;
        const Expr *expr = compile_value(loader, &own, entries[i].value, true);
        op->lets.items[op->lets.count++] =
            (Binding){loader->names[slot], slot, expr, entries[i].key->at, own.uses};
        uses_merge(&compiler->uses, &own.uses);
        hasher_add_text(hasher, own.field);
        if (expr)
            expr_hash(expr, loader->names, hasher);
    }
    order_bindings(loader, &op->lets);
}

static void load_common(Loader *loader, Compiler *compiler, const YamlNode *map, Op *op, int first,
                        int last) {
    for (int field = first; field <= last; field++) {
        op->common[field].at = map->at;
        if (field >= COMMON_BLOCK || op_takes_field(op->spec, field))
            op->common[field] = compile_field(loader, compiler, &COMMON_FIELDS[field], map,
                                              field >= COMMON_BLOCK ? "launch" : op->spec->name);
    }
}

static void load_launch(Loader *loader, Compiler *compiler, const YamlNode *map, Op *op) {
    const YamlNode *launch = find_value(map, "launch");
    if (op_is(op->spec, OP_RECORDS) && (!launch || !find_value(map, "size")))
        loader_fault(loader, map->at, "%s needs a size and a launch, as launch: {block: [4, 4]}",
                     op->spec->name);
    if (!launch || !op_is(op->spec, OP_LAUNCHES) || !expect_kind(loader, launch, YAML_MAP, "launch"))
        return;
    check_keys(loader, launch, (const char *const[]){"block", "grid", "partial", NULL}, "launch");
    load_common(loader, compiler, launch, op, COMMON_BLOCK, COMMON_PARTIAL);
}

/* The content of a file that all items share is part of the op's digest. */
static void load_source(Loader *loader, Op *op, Hasher *hasher) {
    Setting path = op->fields[SOURCE_PATH];
    op->reads_files = uses_overlap(&op->uses, &loader->job->varying);
    if (loader->fault_count || op->reads_files)
        return;
    Error error;
    Value value = 0;
    Scope scope = fixed_scope(loader->job);
    const InputFile *file = expr_eval(path.expr, &scope, &value, &error)
                                ? input_open(&loader->files, value_word(value), path.at, &error)
                                : NULL;
    if (file)
        hasher_add_digest(hasher, input_digest(file));
    else
        loader_error(loader, &error);
}

static void load_fields(Loader *loader, const YamlNode *map, Op *op, const char *owner) {
    const OpSpec *spec = op->spec;
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_text(&hasher, spec->name);
    Compiler compiler = loader_compiler(loader, owner, "");
    load_common(loader, &compiler, map, op, COMMON_SIZE, COMMON_REPEAT);
    load_launch(loader, &compiler, map, op);

    loader->names[SLOT_REPETITION] = find_value(map, "repeat") ? "i" : NULL;
    const YamlNode *lets = find_value(map, "let");
    if (lets && lets->kind != YAML_EMPTY)
        load_lets(loader, &compiler, lets, op, &hasher);
    load_common(loader, &compiler, map, op, COMMON_COLOR, COMMON_LABEL);
    for (size_t i = 0; spec->fields[i].name; i++) {
        op->fields[i] = compile_field(loader, &compiler, &spec->fields[i], map, spec->name);
        hash_setting(loader, &spec->fields[i], op->fields[i], &hasher);
    }
    for (int field = 0; field < COMMON_COUNT; field++)
        hash_setting(loader, &COMMON_FIELDS[field], op->common[field], &hasher);
    loader->names[SLOT_REPETITION] = NULL;

    op->uses = compiler.uses;
    uses_remove(&op->uses, SLOT_REPETITION);
    for (uint32_t slot = loader->job->first_let; slot < compiler.name_count; slot++)
        uses_remove(&op->uses, slot);
    if (spec->role == OP_SOURCE)
        load_source(loader, op, &hasher);
    op->digest = hasher_finish(&hasher);
}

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
    if (!expect_kind(loader, map, YAML_MAP, "an op, as {op: gradient, size: [640, 480]},"))
        return;
    const YamlNode *name = find_value(map, "op");
    if (!name)
        loader_fault(loader, map->at, "this op needs the key 'op', as op: gradient");
    if (!name || !expect_kind(loader, name, YAML_TEXT, "op"))
        return;
    Error error;
    int kind = op_kind_named(name->text, name->at, &error);
    if (kind < 0) {
        loader_error(loader, &error);
        return;
    }
    op->kind = (OpKind)kind;
    op->spec = OP_SPECS[kind];
    op->title = op->id ? op->id : loader_format(loader, "%s #%u", op->spec->name, place + 1);
    check_op_keys(loader, map, op->spec);
    /* Counting only the unnamed ops lets a named one be added anywhere without moving a draw. */
    load_fields(loader, map, op,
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
    for (int field = COMMON_TYPE; field <= COMMON_MAXVAL; field++)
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
