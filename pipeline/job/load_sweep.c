/* What makes a job many items: its names, splits, count and seed. */
#include "pipeline/job/load_sweep.h"

#include "pipeline/job/slips.h"

#include <stdlib.h>

static const YamlNode NO_ENTRIES = {.kind = YAML_MAP};

static const YamlNode *section(Loader *loader, const YamlNode *root, const char *key) {
    const YamlNode *node = find_value(root, key);
    return node && node->kind != YAML_EMPTY && expect_kind(loader, node, YAML_MAP, key) ? node : &NO_ENTRIES;
}

static bool is_exclude(const YamlEntry *entry) {
    return strcmp(entry->key->text, "exclude") == 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorted, so that the order of keys reaches neither recipes nor labels. */
static void declare_names(Loader *loader, const YamlNode *matrix, const YamlNode *params,
                          const YamlNode *splits) {
    Job *job = loader->job;
    loader->names[SLOT_INDEX] = "index";
    job->first_let = FIRST_NAMED_SLOT;
    if (splits)
        loader->names[job->first_let++] = "split";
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
        else if (splits && strcmp(entry->key->text, "split") == 0)
            loader_fault(loader, entry->key->at, "splits makes an axis called 'split'; pick another name");
        else if (!(is_axis && is_exclude(entry)) && check_new_name(loader, entry->key))
            loader->names[job->first_let++] = loader_format(loader, "%s", entry->key->text);
    }
    qsort(loader->names + FIRST_NAMED_SLOT, job->first_let - FIRST_NAMED_SLOT, sizeof(const char *),
          compare_names);
    for (uint32_t slot = FIRST_NAMED_SLOT; slot < job->first_let; slot++) {
        const char *name = loader->names[slot];
        if (splits && strcmp(name, "split") == 0)
            loader->split_slot = slot;
        if (slot == loader->split_slot || (yaml_find(matrix, name) && strcmp(name, "exclude") != 0))
            uses_add(&loader->axes, slot);
    }
}

static bool holds_map(const YamlNode *node) {
    for (uint32_t i = 0; node->kind == YAML_LIST && i < node->count; i++)
        if (holds_map(node->items[i]))
            return true;
    return node->kind == YAML_MAP;
}

static bool names_a_row(const YamlNode *names) {
    for (uint32_t i = 0; names && names->kind == YAML_MAP && i < names->count; i++)
        if (holds_map(names->entries[i].value))
            return true;
    return false;
}

/* In the `let` of this op or job, or of one inside it. */
static bool lets_a_row(const YamlNode *map) {
    const YamlNode *ops = find_value(map, "ops");
    for (uint32_t i = 0; ops && ops->kind == YAML_LIST && i < ops->count; i++)
        if (lets_a_row(ops->items[i]))
            return true;
    return names_a_row(find_value(map, "let"));
}

static bool has_rows(const Loader *loader, const YamlNode *root, const YamlNode *matrix,
                     const YamlNode *params) {
    bool found = names_a_row(params) || lets_a_row(root);
    for (const YamlEntry *axis = matrix->entries; matrix->count && axis < matrix->entries + matrix->count;
         axis++)
        found = found || (!is_exclude(axis) && axis->value->kind == YAML_LIST && holds_map(axis->value));
    for (const Override *set = loader->overrides; set < loader->overrides + loader->override_count; set++)
        found = found || (holds_map(set->value) && !find_value(set->value, "range") &&
                          strcmp(set->name, "splits") != 0);
    return found;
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
        const char *known[MAX_SLOTS] = {"count", "seed", loader->split_slot ? "splits" : NULL};
        memcpy(known + 2 + (loader->split_slot != 0), loader->names + FIRST_NAMED_SLOT,
               (loader->job->first_let - FIRST_NAMED_SLOT) * sizeof(const char *));
        Error error;
        error_set(&error, ERROR_INPUT, NOWHERE, "--set: the job has no param or axis '%.80s'",
                  loader->overrides[i].name);
        if (loader->split_slot && strcmp(loader->overrides[i].name, "split") == 0)
            error_set(&error, ERROR_INPUT, error.at,
                      "--set cannot pick a split; write --set 'splits={val: 100}', or use --only");
        else
            suggest_from(loader->overrides[i].name, known, &error);
        loader_error(loader, &error);
    }
}

static const YamlNode *find_splits(Loader *loader, const YamlNode *root) {
    const YamlNode *node = find_value(root, "splits");
    if (node)
        node = overridden(loader, "splits", node);
    if (!node || !expect_kind(loader, node, YAML_MAP, "splits, as {train: 900, val: 100},"))
        return NULL;
    if (find_value(root, "count"))
        loader_fault(loader, find_value(root, "count")->at,
                     "splits gives each split its count; keep one of them");
    return node->count || loader_fault(loader, node->at, "splits is empty") ? node : NULL;
}

/* A job without splits has one, of all its combinations. --set count replaces each split's. */
static void count_items(Loader *loader, const YamlNode *splits, const YamlNode *count, Position at,
                        Hasher *hasher) {
    Job *job = loader->job;
    job->splits = loader_alloc(loader, splits ? splits->count : 1, sizeof(Split));
    if (!job->splits)
        return;
    uint64_t combination = 0;
    job->count = 1;
    do {
        Split split = {job->item_count, combination, 1};
        uint64_t combination_count = job->matrix.count;
        const YamlNode *node = count;
        if (splits && !loader->fault_count && combination_count <= MAX_ITEMS) {
            Value values[MAX_SLOTS];
            matrix_combination(&job->matrix, combination, values);
            combination_count = matrix_span(&job->matrix, 1, &combination);
            node = count ? count : yaml_find(splits, value_word(values[loader->split_slot]));
        }
        if (node)
            read_fixed_whole(loader, node, splits && !count ? "a split's count of items" : "count", 1, 0x1p53,
                             &split.count);
        uint64_t item_count = 0;
        if (__builtin_mul_overflow(combination_count, split.count, &item_count) ||
            item_count > MAX_ITEMS - job->item_count)
            loader_fault(loader, node ? node->at : at, "the job is over the limit of 1 billion (%d) items",
                         MAX_ITEMS);
        hasher_add_whole(hasher, split.count);
        job->splits[job->split_count++] = split;
        job->count = MAX(job->count, split.count);
        job->item_count += item_count;
        combination += combination_count;
    } while (combination < job->matrix.count && !loader->fault_count);
}

void load_sweep(Loader *loader, const YamlNode *root) {
    Job *job = loader->job;
    const YamlNode *matrix = section(loader, root, "matrix");
    const YamlNode *params = section(loader, root, "params");
    const YamlNode *splits = find_splits(loader, root);
    loader->has_rows = has_rows(loader, root, matrix, params);
    survey_for_slips(loader, root);
    declare_names(loader, matrix, params, splits);
    job->names = arena_copy(&job->arena, loader->names, job->first_let * sizeof(const char *));
    job->fixed_values = loader_alloc(loader, job->first_let, sizeof(Value));
    if (!job->fixed_values || !(job->names || loader_out_of_memory(loader)))
        return;
    uses_add(&job->varying, SLOT_INDEX);
    uses_add(&job->varying, SLOT_COUNT);
    uses_add(&job->varying, SLOT_DRAWS);
    start_keying(loader);
    enter_per(loader, root);
    Hasher hasher;
    hasher_start(&hasher);
    load_params(loader, params, &hasher);
    load_matrix(loader, matrix, splits, &hasher);

    const YamlNode *seed = overridden(loader, "seed", find_value(root, "seed"));
    if (seed)
        load_seed(loader, seed);
    hasher_add_whole(&hasher, job->seed);
    count_items(loader, splits, overridden(loader, "count", find_value(root, "count")), matrix->at, &hasher);
    check_overrides_used(loader);
    warn_of_long_lists(loader);
    job->sweep_digest = hasher_finish(&hasher);
}
