/* Reads `matrix`, and the axis of `splits`. */
#include "pipeline/job/load_sweep.h"

static void load_range(Loader *loader, const YamlNode *map, Axis *axis) {
    check_keys(loader, map, (const char *const[]){"range", NULL}, "a matrix axis");
    const YamlNode *node = find_value(map, "range");
    Value value = 0;
    if (!node && !map->count)
        loader_fault(loader, map->at, "the axis '%s' has no values", axis->name);
    if (!node || !read_fixed_value(loader, node, "range", false, &value))
        return;
    const ValueList *list = value_list(value);
    if (!range_make(list ? list->items : &value, list ? list->count : 1, &axis->range)) {
        loader_fault(loader, node->at,
                     "range needs numbers, as [start, stop] or [start, stop, step], and no step of 0");
        return;
    }
    axis->count = axis->range.count;
    if (!axis->count)
        loader_fault(loader, node->at,
                     "this range is empty; it runs from start up to, and not including, stop");
}

static void load_axis(Loader *loader, const YamlNode *node, Axis *axis) {
    Value value = 0;
    loader->definitions[axis->slot] = node;
    if (node->kind == YAML_LIST)
        uses_add(&loader->literals, axis->slot);
    if (node->kind == YAML_MAP) {
        load_range(loader, node, axis);
    } else if (read_fixed_value(loader, node, axis->name, true, &value)) {
        /* Text that starts with a digit is one value, even if it is a list such as 640x480. */
        const ValueList *list = node->kind == YAML_TEXT && is_digit(*node->text) ? NULL : value_list(value);
        axis->count = list ? list->count : 1;
        axis->values = list ? list->items : arena_copy(&loader->job->arena, &value, sizeof value);
        if (!axis->values)
            loader_out_of_memory(loader);
        if (!axis->count)
            loader_fault(loader, node->at, "the axis '%s' has no values", axis->name);
        if (node->kind == YAML_TEXT && !node->quoted && value_word(value) && strchr(node->text, ','))
            loader_fault(loader, node->at, "the axis '%s' would have one value; for several, write [%.80s]",
                         axis->name, node->text);
    }
}

static void load_split_axis(Loader *loader, const YamlNode *splits, Axis *axis) {
    Value *names = loader_alloc(loader, splits->count, sizeof(Value));
    for (uint32_t i = 0; names && i < splits->count; i++) {
        const char *name = read_name(loader, splits->entries[i].key, "a split's name");
        names[i] = value_of_word(name ? name : "");
    }
    Compiler compiler = loader_compiler(loader, "", "");
    *axis = (Axis){"split", (uint32_t)compiler_find(&compiler, "split", strlen("split")),
                   names ? splits->count : 0, names};
}

static void hash_axis(const Axis *axis, Hasher *hasher) {
    hasher_add_text(hasher, axis->name);
    hasher_add_whole(hasher, axis->count);
    for (uint64_t place = 0; place < (axis->values ? axis->count : 2); place++)
        value_hash(axis_value(axis, place), hasher);
}

static void load_exclusion(Loader *loader, const YamlNode *node, Exclusion *exclusion, Hasher *hasher) {
    const Matrix *matrix = &loader->job->matrix;
    const char *known[MAX_SLOTS] = {0};
    exclusion->values = loader_alloc(loader, matrix->axis_count, sizeof(Value));
    exclusion->named = loader_alloc(loader, matrix->axis_count, sizeof(bool));
    if (!exclusion->values || !exclusion->named ||
        !expect_kind(loader, node, YAML_MAP, "an entry of exclude"))
        return;
    for (uint32_t i = 0; i < matrix->axis_count; i++) {
        const Axis *axis = &matrix->axes[i];
        const YamlNode *value = yaml_find(node, known[i] = axis->name);
        exclusion->named[i] =
            value && read_fixed_value(loader, value, axis->name, true, &exclusion->values[i]);
        hasher_add_whole(hasher, exclusion->named[i]);
        value_hash(exclusion->values[i], hasher);
        if (value && !loader->fault_count && !loader->override_count && !axis_has(axis, exclusion->values[i]))
            report(loader->reporter, SEVERITY_WARNING, value->at, "the axis '%s' never has this value",
                   axis->name);
    }
    for (const YamlEntry *entry = node->entries; entry < node->entries + node->count; entry++) {
        uint32_t i = 0;
        while (known[i] && strcmp(known[i], entry->key->text) != 0)
            i++;
        if (known[i])
            continue;
        Error error;
        error_set(&error, ERROR_INPUT, entry->key->at, "the matrix has no axis '%.80s'", entry->key->text);
        suggest_from(entry->key->text, known, &error);
        loader_error(loader, &error);
    }
}

void load_matrix(Loader *loader, const YamlNode *map, const YamlNode *splits, Hasher *hasher) {
    Job *job = loader->job;
    Matrix *matrix = &job->matrix;
    Compiler names = loader_compiler(loader, "", "");
    matrix->axes = loader_alloc(loader, job->first_let, sizeof(Axis));
    if (!matrix->axes)
        return;
    if (splits)
        load_split_axis(loader, splits, &matrix->axes[matrix->axis_count++]);
    for (uint32_t i = 0; i < map->count; i++) {
        const char *name = map->entries[i].key->text;
        int slot = strcmp(name, "exclude") == 0 ? -1 : compiler_find(&names, name, strlen(name));
        if (slot < FIRST_NAMED_SLOT)
            continue;
        Axis *axis = &matrix->axes[matrix->axis_count++];
        *axis = (Axis){.name = loader->names[slot], .slot = (uint32_t)slot};
        load_axis(loader, overridden(loader, name, map->entries[i].value), axis);
    }
    for (uint32_t i = 0; !loader->fault_count && i < matrix->axis_count; i++)
        hash_axis(&matrix->axes[i], hasher);
    const YamlNode *exclude = yaml_find(map, "exclude");
    uint32_t count =
        exclude && exclude->kind != YAML_EMPTY && expect_kind(loader, exclude, YAML_LIST, "exclude")
            ? exclude->count
            : 0;
    Exclusion *exclusions = loader_alloc(loader, count, sizeof *exclusions);
    for (uint32_t i = 0; exclusions && i < count; i++)
        load_exclusion(loader, exclude->items[i], &exclusions[i], hasher);
    Error error;
    if (!loader->fault_count && !matrix_number(matrix, exclusions, count, &job->arena, map->at, &error))
        loader_error(loader, &error);
    if (!loader->fault_count && !matrix->count)
        loader_fault(loader, map->at, "exclude drops every combination of the matrix");
}
