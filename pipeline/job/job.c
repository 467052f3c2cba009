#include "pipeline/job/functions.h"
#include "pipeline/job/load_labels.h"
#include "pipeline/job/slips.h"
#include "pipeline/reader/input_file.h"

#include <stdlib.h>

static void forget_positions(YamlNode *node) {
    node->at = NOWHERE;
    for (uint32_t i = 0; i < node->count; i++) {
        if (node->kind == YAML_MAP)
            forget_positions((YamlNode *)node->entries[i].key);
        forget_positions((YamlNode *)(node->kind == YAML_MAP ? node->entries[i].value : node->items[i]));
    }
}

static void report_of_document(void *context, Severity severity, const Error *message) {
    Loader *loader = context;
    if (severity == SEVERITY_ERROR)
        loader_error(loader, message);
    else
        report(loader->reporter, severity, message->at, "%s", message->text);
}

static void report_of_override(void *context, Severity severity, const Error *message) {
    Error error = *message;
    error.at = NOWHERE;
    error_prefix(&error, "--set: ");
    report_of_document(context, severity, &error);
}

static void load_override(Loader *loader, const char *text, Arena *arena) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1]) {
        loader_fault(loader, NOWHERE, "--set needs NAME=VALUE, not '%s'", text);
        return;
    }
    /* The shell has taken any quotes off, so a # here starts a colour, not a comment. */
    const char *yaml = equals[1] == '#' ? loader_format(loader, "\"%s\"", equals + 1) : equals + 1;
    Source source;
    Error error;
    const YamlNode *value = NULL;
    if (source_from_bytes(&source, "--set", yaml, strlen(yaml), &error) || loader_error(loader, &error))
        value = document_parse(&source, arena, &(Reporter){report_of_override, loader});
    source_free(&source);
    if (value && value->kind == YAML_EMPTY)
        loader_fault(loader, NOWHERE, "--set %s has no value", text);
    if (!value || value->kind == YAML_EMPTY)
        return;
    forget_positions((YamlNode *)value);
    loader->overrides[loader->override_count++] =
        (Override){loader_format(loader, "%.*s", (int)(equals - text), text), value, false};
}

static bool load_version(Loader *loader, const YamlNode *root) {
    const YamlNode *node = find_value(root, "version");
    uint64_t version = 1;
    if (node && !read_fixed_whole(loader, node, "version", 1, 0x1p53, &version))
        return false;
    if (node && version > JOB_VERSION)
        return loader_fault(loader, node->at,
                            "the job's version, %s, is too new: this render reads versions up to %d",
                            node->text, JOB_VERSION);
    loader->job->rules = version_rules((int)version);
    return true;
}

static const char *default_out(Loader *loader, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    size_t length = dot && (size_t)(dot - name) > strspn(name, ".") ? (size_t)(dot - name) : strlen(name);
    return strcmp(path, "-") == 0 ? "out/stdin" : loader_format(loader, "out/%.*s", (int)length, name);
}

static void load_out(Loader *loader, const YamlNode *node) {
    Job *job = loader->job;
    const char *text = read_name(loader, node, "out");
    Compiler compiler = loader_compiler(loader, "", "out");
    const Expr *expr = text ? compile_template(loader, &compiler, node, text) : NULL;
    if (!expr || loader->fault_count)
        return;
    check_path_slips(loader, node);
    if (uses_overlap(&compiler.uses, &job->varying)) {
        loader_fault(loader, node->at,
                     "out is one folder for all items; put names that vary in a sink's path");
        return;
    }
    Error error;
    Value value = 0;
    Scope scope = fixed_scope(job);
    const char *folder = expr_eval(expr, &scope, &value, &error) ? value_word(value) : NULL;
    if (!folder)
        loader_error(loader, &error);
    else if (!*folder)
        loader_fault(loader, node->at, "out is empty");
    else
        job->out = input_file_path("", folder, &job->arena);
    if (!job->out && !loader->fault_count)
        loader_out_of_memory(loader);
}

static void digest_job(Job *job) {
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_digest(&hasher, &job->sweep_digest);
    for (uint32_t i = 0; i < job->sink_count; i++)
        hasher_add_digest(&hasher, &job->sinks[i].digest);
    hasher_add_whole(&hasher, job->archive_items);
    if (job->archive_items)
        expr_hash(job->archive_path.expr, job->names, &hasher);
    job->digest = hasher_finish(&hasher);
}

static void load_root(Loader *loader, const YamlNode *root) {
    static const char *const KEYS[] = {"version", "out", "seed",  "matrix",  "count",   "splits", "per",
                                       "params",  "ops", "sinks", "archive", "classes", "x-",     NULL};
    Job *job = loader->job;
    if (root->kind == YAML_EMPTY) {
        load_ops(loader, root);
        return;
    }
    if (!expect_kind(loader, root, YAML_MAP, "a job") || !load_version(loader, root))
        return;
    check_keys(loader, root, KEYS, "a job");
    load_sweep(loader, root);
    if (!job->fixed_values || !job->names)
        return;
    const YamlNode *out = find_value(root, "out");
    if (out)
        load_out(loader, out);
    else
        job->out = default_out(loader, job->path);
    load_ops(loader, root);
    load_classes(loader, root);
    load_sinks(loader, root);
    warn_of_lost_spelling(loader);
}

static bool load(Job *job, const Source *source, const char *const *overrides, size_t override_count,
                 const Reporter *reporter, bool for_arrays) {
    *job = (Job){.path = source->path, .rules = version_rules(1), .inputs = input_cache_create(source->path)};
    Arena document = {0};
    Loader loader = {.job = job,
                     .reporter = reporter,
                     .for_arrays = for_arrays,
                     .ids = {.record_nbytes = sizeof(OpId)},
                     .last_op = NO_OP};
    loader.files.cache = job->inputs;
    job->listings = listings_create(source->path);
    loader.functions = file_functions(job->listings, &job->arena);
    if (!job->inputs || !job->listings || !loader.functions)
        return loader_out_of_memory(&loader);
    loader.overrides = loader_alloc(&loader, override_count, sizeof(Override));
    for (size_t i = 0; loader.overrides && i < override_count; i++)
        load_override(&loader, overrides[i], &document);
    const YamlNode *root = loader.fault_count
                               ? NULL
                               : document_parse(source, &document, &(Reporter){report_of_document, &loader});
    if (root)
        load_root(&loader, root);
    job->ops = BUFFER_ITEMS(&loader.ops, Op);
    job->op_count = (uint32_t)BUFFER_COUNT(&loader.ops, Op);
    bool ok = root && !loader.fault_count;
    if (ok) {
        mark_needed_ops(&loader);
        digest_job(job);
    }
    key_table_free(&loader.ids);
    key_table_free(&loader.slips.given);
    input_log_free(&loader.files);
    arena_free(&document);
    return ok;
}

bool job_load(Job *job, const Source *source, const char *const *overrides, size_t override_count,
              const Reporter *reporter) {
    return load(job, source, overrides, override_count, reporter, false);
}

bool job_load_for_arrays(Job *job, const Source *source, const char *const *overrides, size_t override_count,
                         const Reporter *reporter) {
    return load(job, source, overrides, override_count, reporter, true);
}

void job_free(Job *job) {
    input_cache_destroy(job->inputs);
    listings_destroy(job->listings);
    key_table_free(&job->classes.numbers);
    free(job->ops);
    arena_free(&job->arena);
    *job = (Job){0};
}
