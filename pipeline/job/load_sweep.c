/* What makes a job many items: params, matrix, count and seed. */
#include "pipeline/job/loader.h"

#include <stdlib.h>

static const YamlNode NO_ENTRIES = {.kind = YAML_MAP};

static const YamlNode *section(Loader *loader, const YamlNode *root, const char *key) {
    const YamlNode *node = find_value(root, key);
    return node && node->kind != YAML_EMPTY && expect_kind(loader, node, YAML_MAP, key) ? node : &NO_ENTRIES;
}

/* The last --set of a name wins. One that a param or axis took is not the job's own count or seed. */
static const YamlNode *overridden(Loader *loader, const char *name, const YamlNode *node) {
    for (Override *override = loader->overrides; override < loader->overrides + loader->override_count;
         override++) {
        if (!override->used && strcmp(override->name, name) == 0) {
            override->used = true;
            node = override->value;
        }
    }
    return node;
}

static bool is_exclude(const YamlEntry *entry) {
    return strcmp(entry->key->text, "exclude") == 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorted, so that the order of keys reaches neither recipes nor labels. */
static void declare_names(Loader *loader, const YamlNode *matrix, const YamlNode *params) {
    Job *job = loader->job;
    loader->names[SLOT_INDEX] = "index";
    job->first_let = FIRST_NAMED_SLOT;
    for (uint32_t i = 0; i < matrix->count + params->count; i++) {
        bool is_axis = i < matrix->count;
        const YamlEntry *entry = is_axis ? &matrix->entries[i] : &params->entries[i - matrix->count];
        if (job->first_let == FIRST_NAMED_SLOT + MAX_NAMES) {
            loader_fault(loader, entry->key->at, "the job is over the limit of %d params and axes",
                         MAX_NAMES);
            break;
        }
        if (!is_axis && yaml_find(matrix, entry->key->text))
            loader_fault(loader, entry->key->at, "'%s' is both a matrix axis and a param", entry->key->text);
        else if (!(is_axis && is_exclude(entry)) && check_new_name(loader, entry->key))
            loader->names[job->first_let++] = loader_format(loader, "%s", entry->key->text);
    }
    qsort(loader->names + FIRST_NAMED_SLOT, job->first_let - FIRST_NAMED_SLOT, sizeof(const char *),
          compare_names);
}

static void warn_of_template(Loader *loader, Compiler compiler, const YamlNode *node) {
    Error ignored;
    const Expr *expr = node->kind == YAML_TEXT && strchr(node->text, '{') && *node->text != '\''
                           ? template_parse(&compiler, node->text, node->at, &ignored)
                           : NULL;
    if (expr && expr->kind == EXPR_TEMPLATE)
        report(loader->reporter, SEVERITY_WARNING, node->at,
               "braces in a param stay as they are; only paths, text and label fill in names");
}

static void load_params(Loader *loader, const YamlNode *matrix, const YamlNode *params, Hasher *hasher) {
    Job *job = loader->job;
    job->params.items = loader_alloc(loader, job->first_let, sizeof(Binding));
    for (uint32_t slot = FIRST_NAMED_SLOT; job->params.items && slot < job->first_let; slot++) {
        const char *name = loader->names[slot];
        const YamlNode *node = yaml_find(matrix, name) ? NULL : yaml_find(params, name);
        if (!node) {
            uses_add(&job->varying, slot);
            continue;
        }
        node = overridden(loader, name, node);
        Compiler compiler = loader_compiler(loader, "param", name);
        const Expr *expr = compile_value(loader, &compiler, node, true);
        warn_of_template(loader, compiler, node);
        job->params.items[job->params.count++] = (Binding){name, slot, expr, node->at, compiler.uses};
        hasher_add_text(hasher, name);
        if (expr)
            expr_hash(expr, loader->names, hasher);
    }
    order_bindings(loader, &job->params);
}

static void settle_fixed_params(Loader *loader) {
    Job *job = loader->job;
    Scope scope = fixed_scope(job);
    for (const Binding *param = job->params.items; param < job->params.items + job->params.count; param++) {
        Error error;
        /* A faulty param counts as varying, so that nothing is worked out from it. */
        if (!param->expr || uses_overlap(&param->uses, &job->varying) ||
            !(expr_eval(param->expr, &scope, &job->fixed_values[param->slot], &error) ||
              loader_error(loader, &error)))
            uses_add(&job->varying, param->slot);
    }
}

/* The power of ten that makes a range's numbers whole, so that steps of 0.1 reach 0.3 and not a hair more. */
static double decimal_scale(const double *numbers) {
    for (int64_t scale = 1; scale <= 1000000000; scale *= 10) {
        bool whole = true;
        for (int i = 0; i < 3; i++)
            whole = whole && round_half_up(numbers[i] * (double)scale) / (double)scale == numbers[i];
        if (whole)
            return (double)scale;
    }
    return 0;
}

static void load_range(Loader *loader, const YamlNode *map, Axis *axis) {
    check_keys(loader, map, (const char *const[]){"range", NULL}, "a matrix axis");
    const YamlNode *node = find_value(map, "range");
    Value value = 0;
    if (!node && !map->count)
        loader_fault(loader, map->at, "the axis '%s' has no values", axis->name);
    if (!node || !read_fixed_value(loader, node, "range", false, &value))
        return;
    const ValueList *list = value_list(value);
    uint32_t count = list ? list->count : 1;
    double numbers[3] = {0, 0, 1};
    bool ok = count >= 1 && count <= 3;
    for (uint32_t i = 0; ok && i < count; i++) {
        numbers[count == 1 ? 1 : i] = list ? list->items[i] : value;
        ok = fabs(numbers[count == 1 ? 1 : i]) < 0x1p53;
    }
    if (!ok || numbers[2] == 0) {
        loader_fault(loader, node->at,
                     "range needs numbers, as [start, stop] or [start, stop, step], and no step of 0");
        return;
    }
    double scale = decimal_scale(numbers);
    for (int i = 0; scale > 0 && i < 3; i++)
        numbers[i] = round_half_up(numbers[i] * scale);
    double steps = ceil((numbers[1] - numbers[0]) / numbers[2]);
    *axis = (Axis){axis->name, axis->slot,   (uint64_t)CLAMP(steps, 0.0, 0x1p62), NULL, numbers[0],
                   numbers[2], MAX(scale, 1)};
    if (!axis->count)
        loader_fault(loader, node->at,
                     "this range is empty; it runs from start up to, and not including, stop");
}

static void load_axis(Loader *loader, const YamlNode *node, Axis *axis, Hasher *hasher) {
    Value value = 0;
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
    hasher_add_text(hasher, axis->name);
    hasher_add_whole(hasher, axis->count);
    for (uint64_t place = 0; !loader->fault_count && place < (axis->values ? axis->count : 2); place++)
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

static void load_matrix(Loader *loader, const YamlNode *map, Hasher *hasher) {
    Job *job = loader->job;
    Matrix *matrix = &job->matrix;
    Compiler names = loader_compiler(loader, "", "");
    matrix->axes = loader_alloc(loader, job->first_let, sizeof(Axis));
    for (uint32_t i = 0; matrix->axes && i < map->count; i++) {
        const char *name = map->entries[i].key->text;
        int slot = is_exclude(&map->entries[i]) ? -1 : compiler_find(&names, name, strlen(name));
        if (slot < FIRST_NAMED_SLOT)
            continue;
        Axis *axis = &matrix->axes[matrix->axis_count++];
        *axis = (Axis){.name = loader->names[slot], .slot = (uint32_t)slot};
        load_axis(loader, overridden(loader, name, map->entries[i].value), axis, hasher);
    }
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

static void load_seed(Loader *loader, const YamlNode *node) {
    /* Read as digits where it can be: a double would round a 64-bit seed. */
    const char *end = node->kind == YAML_TEXT ? parse_whole(node->text, &loader->job->seed) : NULL;
    if (!end || *end)
        read_fixed_whole(loader, node, "seed", 0, 0x1p53, &loader->job->seed);
}

static void check_overrides_used(Loader *loader) {
    for (size_t i = 0; i < loader->override_count; i++) {
        if (loader->overrides[i].used)
            continue;
        const char *known[MAX_SLOTS] = {"count", "seed"};
        memcpy(known + 2, loader->names + FIRST_NAMED_SLOT,
               (loader->job->first_let - FIRST_NAMED_SLOT) * sizeof(const char *));
        Error error;
        error_set(&error, ERROR_INPUT, NOWHERE, "--set: the job has no param or axis '%.80s'",
                  loader->overrides[i].name);
        suggest_from(loader->overrides[i].name, known, &error);
        loader_error(loader, &error);
    }
}

void load_sweep(Loader *loader, const YamlNode *root) {
    Job *job = loader->job;
    const YamlNode *matrix = section(loader, root, "matrix");
    const YamlNode *params = section(loader, root, "params");
    declare_names(loader, matrix, params);
    job->names = arena_copy(&job->arena, loader->names, job->first_let * sizeof(const char *));
    job->fixed_values = loader_alloc(loader, job->first_let, sizeof(Value));
    if (!job->fixed_values || !(job->names || loader_out_of_memory(loader)))
        return;
    uses_add(&job->varying, SLOT_INDEX);
    uses_add(&job->varying, SLOT_DRAWS);
    Hasher hasher;
    hasher_start(&hasher);
    load_params(loader, matrix, params, &hasher);
    settle_fixed_params(loader);
    load_matrix(loader, matrix, &hasher);

    const YamlNode *seed = overridden(loader, "seed", find_value(root, "seed"));
    const YamlNode *count = overridden(loader, "count", find_value(root, "count"));
    job->count = 1;
    if (seed)
        load_seed(loader, seed);
    if (count)
        read_fixed_whole(loader, count, "count", 1, 0x1p53, &job->count);
    if (__builtin_mul_overflow(job->matrix.count, job->count, &job->item_count) ||
        job->item_count > MAX_ITEMS)
        loader_fault(loader, count ? count->at : matrix->at,
                     "the job is over the limit of 1 billion (%d) items", MAX_ITEMS);
    check_overrides_used(loader);
    hasher_add_whole(&hasher, job->seed);
    hasher_add_whole(&hasher, job->count);
    job->sweep_digest = hasher_finish(&hasher);
}
