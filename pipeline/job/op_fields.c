/* Reads one op's fields, and those of its members if it is a group. */
#include "pipeline/job/load_formula.h"
#include "pipeline/job/slips.h"

#include <stdlib.h>

/* One op being read. */
typedef struct OpReading {
    Loader *loader;
    const YamlNode *map;
    Op *op;
    Op *top; /* the op of the job that it is, or is in */
    const struct OpReading *group;
    uint32_t depth;
    Compiler compiler;
    Hasher hasher;
} OpReading;

static void read_op(OpReading *reading);

static bool is_for_whole_image(const char *key) {
    for (int field = COMMON_SIZE; field < FIELD_SECTIONS[SECTION_IMAGE].end; field++)
        if (strcmp(key, COMMON_FIELDS[field].name) == 0)
            return true;
    return strcmp(key, "input") == 0 || strcmp(key, "launch") == 0;
}

static void check_op_keys(const OpReading *reading) {
    const OpSpec *spec = reading->op->spec;
    const char *known[MAX_OP_FIELDS + COMMON_COUNT + 9] = {"op", "id", "per"};
    size_t count = 3;
    for (const FieldSpec *field = spec->fields; field->name; field++)
        known[count++] = field->name;
    for (int field = 0; field < COMMON_COUNT; field++)
        if (op_takes_field(spec, field))
            known[count++] = COMMON_FIELDS[field].name;
    if (op_is(spec, OP_TAKES_INPUT))
        known[count++] = spec->extra_inputs ? "inputs" : "input";
    if (op_is(spec, OP_LAUNCHES))
        known[count++] = "let";
    if (op_is(spec, OP_HAS_MEMBERS))
        known[count++] = "ops";
    for (const FieldSection *section = FIELD_SECTIONS; section < FIELD_SECTIONS + SECTION_COUNT; section++)
        if (section->key && op_is(spec, section->trait))
            known[count++] = section->key;
    check_keys(reading->loader, reading->map, known, spec->name);
    for (uint32_t i = 0; reading->group && i < reading->map->count; i++) {
        const YamlNode *key = reading->map->entries[i].key;
        if (is_for_whole_image(key->text))
            loader_fault(reading->loader, key->at, "%s is for the whole image; put it on the outermost group",
                         key->text);
    }
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const YamlEntry *)a)->key->text, ((const YamlEntry *)b)->key->text);
}

static void read_lets(OpReading *reading, const YamlNode *map) {
    Loader *loader = reading->loader;
    Compiler *compiler = &reading->compiler;
    Bindings *lets = &reading->op->lets;
    uint32_t first_slot = compiler->name_count;
    if (!expect_kind(loader, map, YAML_MAP, "let") ||
        !(map->count <= MAX_LETS ||
          loader_fault(loader, map->at, "let is over the limit of %d names", MAX_LETS)) ||
        !(first_slot + map->count <= MAX_SLOTS ||
          loader_fault(loader, map->at,
                       "with the params and the groups around it, let is over the limit of %d names",
                       MAX_SLOTS - FIRST_NAMED_SLOT)))
        return;
    YamlEntry entries[MAX_LETS];
    memcpy(entries, map->entries, map->count * sizeof(YamlEntry));
    qsort(entries, map->count, sizeof(YamlEntry), compare_entries);
    for (uint32_t i = 0; i < map->count; i++) {
        const YamlNode *key = entries[i].key;
        int taken = check_new_name(loader, key) ? compiler_find(compiler, key->text, strlen(key->text)) : -1;
        if (taken >= 0)
            loader_fault(loader, key->at, "'%s' is %s already; pick another name", key->text,
                         (uint32_t)taken < loader->job->first_let ? "a param or an axis"
                                                                  : "a let name of a group around it");
        loader->slips.meanings[compiler->name_count] = NULL;
        loader->names[compiler->name_count++] = loader_format(loader, "%s", key->text);
    }
    lets->items = loader_alloc(loader, map->count, sizeof(Binding));
    for (uint32_t i = 0; lets->items && i < map->count; i++) {
        uint32_t slot = first_slot + i;
        Compiler own =
            loader_compiler(loader, compiler->owner, loader_format(loader, "let.%s", loader->names[slot]));
        own.name_count = compiler->name_count;
        const Expr *expr = compile_value(loader, &own, entries[i].value, true);
        loader->slips.meanings[slot] = expr;
        lets->items[lets->count++] = (Binding){loader->names[slot], slot, expr, entries[i].key->at, own.uses};
        uses_merge(&compiler->uses, &own.uses);
        hasher_add_text(&reading->hasher, own.field);
        if (expr)
            expr_hash(expr, loader->names, &reading->hasher);
    }
    order_bindings(loader, lets);
}

/* What a member leaves out comes from its group, and a paste's edges are smooth unless it says otherwise. */
static void read_common(OpReading *reading, int first, int last) {
    Op *op = reading->op;
    for (int field = first; field <= last; field++) {
        const FieldSpec *spec = &COMMON_FIELDS[field];
        bool takes_default = !reading->group && (field != COMMON_ANTIALIAS || op->spec->role != OP_GROUP) &&
                             (field != COMMON_ANTIALIAS || !op_is(op->spec, OP_PASTES));
        op->common[field].at = reading->map->at;
        if (field != COMMON_SOURCE && op_takes_field(op->spec, field) &&
            (takes_default || find_value(reading->map, spec->name)))
            op->common[field] =
                compile_field(reading->loader, &reading->compiler, spec, reading->map, op->spec->name);
    }
}

/* Returns the section's mapping, if the op has it. */
static const YamlNode *read_section(OpReading *reading, int number) {
    const FieldSection *section = &FIELD_SECTIONS[number];
    const YamlNode *map = find_value(reading->map, section->key);
    if (!map || !op_is(reading->op->spec, section->trait) ||
        !expect_kind(reading->loader, map, YAML_MAP, section->key))
        return NULL;
    const char *known[COMMON_COUNT] = {0};
    for (int field = section->first; field < section->end; field++)
        known[field - section->first] = COMMON_FIELDS[field].name;
    check_keys(reading->loader, map, known, section->key);
    /* An op's own field may have the same name, and must not share its draws. Those of a launch are pinned.
     */
    const char *owner = reading->compiler.owner;
    if (number != SECTION_LAUNCH) {
        reading->compiler.owner = loader_format(reading->loader, "%s/%s", owner, section->key);
        hasher_add_text(&reading->hasher, section->key);
    }
    for (int field = section->first; field < section->end; field++)
        reading->op->common[field] =
            compile_field(reading->loader, &reading->compiler, &COMMON_FIELDS[field], map, section->key);
    reading->compiler.owner = owner;
    return map;
}

static void read_transform(OpReading *reading) {
    const YamlNode *map = read_section(reading, SECTION_TRANSFORM);
    if (!map)
        return;
    const Setting *common = reading->op->common;
    bool by_parts = common[COMMON_SCALE].expr || common[COMMON_ANGLE].expr || common[COMMON_ABOUT].expr ||
                    common[COMMON_MOVE].expr;
    bool by_points = common[COMMON_FROM].expr || common[COMMON_TO].expr;
    if (by_parts + by_points + !!common[COMMON_MATRIX].expr > 1)
        loader_fault(
            reading->loader, map->at,
            "a transform is one of {scale, angle, about, move}, {matrix} and {from, to}; to join two, put "
            "one on a group");
    else if (by_points && !(find_value(map, "from") && find_value(map, "to")))
        loader_fault(reading->loader, map->at, "a transform needs both from and to; to shift, use move");
    reading->op->has_transform = true;
    reading->op->transform_at = map->at;
}

static void read_paint(OpReading *reading) {
    Loader *loader = reading->loader;
    Op *op = reading->op;
    const Setting *common = op->common;
    const YamlNode *source = find_value(reading->map, "source");
    int slot = source ? add_side_input(loader, reading->top, source) : -1;
    if (slot >= 0) {
        op->source_id = read_name(loader, source, "source");
        op->source_slot = (uint32_t)slot;
        hasher_add_text(&reading->hasher, "source");
        hasher_add_text(&reading->hasher, source->text);
    }
    int picture_count = !!source + !!common[COMMON_IMAGE].expr;
    reading->top->paints_pictures = reading->top->paints_pictures || picture_count;
    if (picture_count + !!common[COMMON_COLOR].expr > 1)
        loader_fault(loader, source ? source->at : common[COMMON_IMAGE].at,
                     "color, image and source each set the paint; keep one of them");
    else if (op_is(op->spec, OP_PASTES) && (common[COMMON_COLOR].expr || common[COMMON_OFFSET].expr))
        loader_fault(loader, common[common[COMMON_COLOR].expr ? COMMON_COLOR : COMMON_OFFSET].at,
                     "%s takes neither color nor offset; it places image or source at center",
                     op->spec->name);
    else if (common[COMMON_OFFSET].expr && !picture_count)
        loader_fault(
            loader, common[COMMON_OFFSET].at,
            "offset moves the tiles of image or source; to move the shape, use transform: {move: [x, y]}");
}

static const char *name_member(OpReading *member, KeyTable *ids, uint32_t *unnamed_count) {
    Loader *loader = member->loader;
    const YamlNode *id = find_value(member->map, "id");
    member->op->id = id ? read_name(loader, id, "id") : NULL;
    if (!member->op->id)
        return loader_format(loader, "op#%u", (*unnamed_count)++);
    if (key_table_find(ids, text_key(id->text)))
        loader_fault(loader, id->at, "duplicate id '%s' in one group", id->text);
    else if (!key_table_put(ids, text_key(id->text)))
        loader_out_of_memory(loader);
    hasher_add_text(&member->hasher, id->text);
    return loader_format(loader, "op:%s", id->text);
}

static void read_member(OpReading *group, const YamlNode *map, Op *op, KeyTable *ids,
                        uint32_t *unnamed_count) {
    Loader *loader = group->loader;
    op->at = map->at;
    if (!read_op_kind(loader, map, op))
        return;
    if (!op_is(op->spec, OP_DRAWS_SHAPES)) {
        loader_fault(loader, map->at,
                     "a group holds shapes and groups, and %s is neither; put it before or after the group",
                     op->spec->name);
        return;
    }
    OpReading member = {loader, map, op, group->top, group, group->depth + 1, group->compiler};
    hasher_start(&member.hasher);
    const char *name = name_member(&member, ids, unnamed_count);
    op->title = op->id ? op->id : op->spec->name;
    member.compiler.owner = loader_format(loader, "%s/%s", group->compiler.owner, name);
    read_op(&member);
    uses_merge(&group->compiler.uses, &op->uses);
    hasher_add_digest(&group->hasher, &op->digest);
}

static void read_members(OpReading *reading) {
    Loader *loader = reading->loader;
    Op *op = reading->op;
    const YamlNode *list = find_value(reading->map, "ops");
    if (!list || list->kind != YAML_LIST || !list->count) {
        loader_fault(loader, list ? list->at : reading->map->at, "%s needs ops, a list of shapes and groups",
                     op->spec->name);
        return;
    }
    if (reading->depth == MAX_GROUP_DEPTH) {
        loader_fault(loader, list->at, "groups nest over the limit of %d deep", MAX_GROUP_DEPTH);
        return;
    }
    bool was_within = loader->member_count <= MAX_MEMBERS;
    loader->member_count += list->count;
    if (was_within && loader->member_count > MAX_MEMBERS)
        loader_fault(loader, list->at, "the job's groups are over the limit of %d ops in all; use repeat",
                     MAX_MEMBERS);
    Op *members = loader->member_count <= MAX_MEMBERS ? loader_alloc(loader, list->count, sizeof(Op)) : NULL;
    KeyTable ids = {.record_nbytes = sizeof(uint64_t)};
    uint32_t unnamed_count = 0;
    for (uint32_t i = 0; members && i < list->count; i++)
        read_member(reading, list->items[i], &members[i], &ids, &unnamed_count);
    key_table_free(&ids);
    op->members = members;
    op->member_count = members ? list->count : 0;
}

/* The content of a file that all items share is part of the op's digest. */
static void read_source_file(OpReading *reading) {
    Loader *loader = reading->loader;
    Op *op = reading->op;
    Setting path = op->fields[SOURCE_PATH];
    op->reads_files = op->reads_files || uses_overlap(&op->uses, &loader->job->varying);
    if (loader->fault_count || op->reads_files)
        return;
    Error error;
    Value value = 0;
    Scope scope = fixed_scope(loader->job);
    const InputFile *file = expr_eval(path.expr, &scope, &value, &error)
                                ? input_open(&loader->files, value_word(value), path.at, &error)
                                : NULL;
    if (file)
        hasher_add_digest(&reading->hasher, input_digest(file));
    else
        loader_error(loader, &error);
}

static void note_setting(OpReading *reading, const FieldSpec *spec, Setting setting) {
    hash_setting(reading->loader, spec, setting, &reading->hasher);
    reading->top->reads_files = reading->top->reads_files || (spec->names_file && setting.expr);
}

static void read_formula(OpReading *reading, const YamlNode *lets) {
    formula_begin(reading->loader, &reading->compiler, reading->map, reading->op);
    if (lets && lets->kind != YAML_EMPTY)
        read_lets(reading, lets);
    formula_finish(reading->loader, &reading->compiler, reading->map, reading->op, &reading->hasher);
}

/* The fields that may differ from one repetition to the next. */
static void read_repeated_fields(OpReading *reading) {
    Op *op = reading->op;
    const OpSpec *spec = op->spec;
    const YamlNode *lets = find_value(reading->map, "let");
    /* A formula's names are the pixel's, so its other fields do not see them. */
    bool has_formula = op_is(spec, OP_HAS_FORMULA);
    if (lets && lets->kind != YAML_EMPTY && !has_formula)
        read_lets(reading, lets);
    read_common(reading, COMMON_WHEN, COMMON_WHEN);
    read_common(reading, COMMON_COLOR, COMMON_OFFSET);
    if (op_is(spec, OP_DRAWS_SHAPES))
        read_paint(reading);
    read_transform(reading);
    read_section(reading, SECTION_LENS);
    if (read_section(reading, SECTION_AVOID))
        op->avoid_place = reading->top->avoid_count++;
    if (!reading->group)
        check_idle_keys(reading->loader, op);
    for (size_t i = has_formula ? FORMULA_COLOR + 1 : 0; spec->fields[i].name; i++) {
        op->fields[i] =
            compile_field(reading->loader, &reading->compiler, &spec->fields[i], reading->map, spec->name);
        note_setting(reading, &spec->fields[i], op->fields[i]);
    }
    for (int field = 0; field < COMMON_COUNT; field++)
        note_setting(reading, &COMMON_FIELDS[field], op->common[field]);
    if (op_is(spec, OP_HAS_MEMBERS))
        read_members(reading);
    if (has_formula)
        read_formula(reading, lets);
}

static void read_op(OpReading *reading) {
    Loader *loader = reading->loader;
    Op *op = reading->op;
    check_op_keys(reading);
    hasher_add_text(&reading->hasher, op->spec->name);
    Keying *outer_keying = enter_per(loader, reading->map);
    reading->compiler.keying = loader->keying;
    read_common(reading, COMMON_SIZE, COMMON_ALPHA);
    read_common(reading, COMMON_REPEAT, COMMON_REPEAT);
    read_section(reading, SECTION_LAUNCH);
    if (op_is(op->spec, OP_RECORDS) &&
        !(find_value(reading->map, "launch") && find_value(reading->map, "size")))
        loader_fault(loader, op->at, "%s needs a size and a launch, as launch: {block: [4, 4]}",
                     op->spec->name);

    const char *outer_repetition = loader->names[SLOT_REPETITION];
    uint32_t first_let = reading->compiler.name_count;
    if (find_value(reading->map, "repeat"))
        loader->names[SLOT_REPETITION] = "i";
    read_repeated_fields(reading);
    loader->names[SLOT_REPETITION] = outer_repetition;
    loader->keying = outer_keying;

    op->uses = reading->compiler.uses;
    reading->top->reads_files = reading->top->reads_files || uses_has(&op->uses, SLOT_FILES);
    uses_remove(&op->uses, SLOT_REPETITION);
    for (uint32_t slot = first_let; slot < reading->compiler.name_count; slot++)
        uses_remove(&op->uses, slot);
    if (op->spec->role == OP_SOURCE)
        read_source_file(reading);
    op->digest = hasher_finish(&reading->hasher);
}

bool read_op_kind(Loader *loader, const YamlNode *map, Op *op) {
    if (!expect_kind(loader, map, YAML_MAP, "an op, as {op: gradient, size: [640, 480]},"))
        return false;
    const YamlNode *name = find_value(map, "op");
    if (!name)
        return loader_fault(loader, map->at, "this op needs the key 'op', as op: gradient");
    if (!expect_kind(loader, name, YAML_TEXT, "op"))
        return false;
    Error error;
    int kind = op_kind_named(name->text, name->at, &error);
    if (kind < 0)
        return loader_error(loader, &error);
    op->kind = (OpKind)kind;
    op->spec = OP_SPECS[kind];
    return true;
}

void read_op_fields(Loader *loader, const YamlNode *map, Op *op, const char *owner) {
    OpReading reading = {loader, map, op, op, .compiler = loader_compiler(loader, owner, "")};
    hasher_start(&reading.hasher);
    loader->names[SLOT_REPETITION] = NULL;
    read_op(&reading);
}
