/* Reads `params`, and works out those that no item changes. */
#include "pipeline/job/load_sweep.h"

enum { MAX_SHOWN_VALUES = 16 };

static bool fills_names(const Expr *expr) {
    bool found = expr->kind == EXPR_TEMPLATE || expr->kind == EXPR_PLACEHOLDER || expr->is_from_files;
    for (uint32_t i = 0; !found && i < expr->operand_count; i++)
        found = fills_names(expr->operands[i]);
    return found;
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

static void compile_params(Loader *loader, const YamlNode *params, Hasher *hasher) {
    Job *job = loader->job;
    job->params.items = loader_alloc(loader, job->first_let, sizeof(Binding));
    for (uint32_t slot = FIRST_NAMED_SLOT; slot < job->first_let; slot++)
        if (!uses_has(&loader->axes, slot))
            loader->definitions[slot] =
                overridden(loader, loader->names[slot], yaml_find(params, loader->names[slot]));
    for (uint32_t slot = FIRST_NAMED_SLOT; job->params.items && slot < job->first_let; slot++) {
        const char *name = loader->names[slot];
        const YamlNode *node = loader->definitions[slot];
        if (!node) {
            uses_add(&job->varying, slot);
            continue;
        }
        Compiler compiler = loader_compiler(loader, "param", name);
        const Expr *expr = compile_value(loader, &compiler, node, true);
        loader->slips.meanings[slot] = expr;
        if (!expr || !fills_names(expr))
            warn_of_template(loader, compiler, node);
        job->params.items[job->params.count++] = (Binding){name, slot, expr, node->at, compiler.uses};
        hasher_add_text(hasher, name);
        if (expr)
            expr_hash(expr, loader->names, hasher);
    }
    order_bindings(loader, &job->params);
}

static bool is_long(const ValueList *list, uint32_t *value_count) {
    for (uint32_t i = 0; i < list->count && *value_count <= MAX_SHOWN_VALUES; i++) {
        if (value_list(list->items[i]))
            is_long(value_list(list->items[i]), value_count);
        else
            ++*value_count;
    }
    return *value_count > MAX_SHOWN_VALUES;
}

/* Seals a long list, or those in a row. */
static Value seal_long_lists(Loader *loader, Value value) {
    Arena *arena = &loader->job->arena;
    const ValueList *list = value_list(value);
    const ValueList *row = value_row(value);
    if (!row && (!list || list->sealed || !is_long(list, &(uint32_t){0})))
        return value;
    ValueList *members = row ? arena_copy(arena, row, sizeof *row + row->count * sizeof(Value)) : NULL;
    for (uint32_t i = 1; members && i < members->count; i += 2)
        members->items[i] = seal_long_lists(loader, members->items[i]);
    const ValueList *copy = row ? members : list_seal(list->items, list->count, arena);
    if (!copy)
        loader_out_of_memory(loader);
    return copy ? value_box(row ? VALUE_TAG_ROW : VALUE_TAG_LIST, copy) : value;
}

static void settle_params(Loader *loader, Hasher *hasher) {
    Job *job = loader->job;
    Scope scope = fixed_scope(job);
    scope.files = &loader->files;
    Uses from_files = {0};
    for (uint32_t place = 0; place < job->params.count; place++) {
        const Binding *param = &job->params.items[place];
        Error error;
        Value *value = &job->fixed_values[param->slot];
        if (param->expr && !works_numbers_out(loader, param->expr))
            uses_add(&loader->literals, param->slot);
        /* A faulty param counts as varying, so that nothing is worked out from it. */
        if (!param->expr || uses_overlap(&param->uses, &job->varying) ||
            !(expr_eval(param->expr, &scope, value, &error) || loader_error(loader, &error))) {
            uses_add(&job->varying, param->slot);
            job->params_read_files |= uses_has(&param->uses, SLOT_FILES);
            continue;
        }
        if (param->expr->is_from_files || uses_overlap(&param->uses, &from_files))
            uses_add(&from_files, param->slot);
        if (job->rules->omits_long_lists || uses_has(&from_files, param->slot))
            *value = seal_long_lists(loader, *value);
        if (uses_has(&param->uses, SLOT_FILES))
            value_hash(*value, hasher);
    }
}

void load_params(Loader *loader, const YamlNode *params, Hasher *hasher) {
    compile_params(loader, params, hasher);
    settle_params(loader, hasher);
}

void warn_of_long_lists(Loader *loader) {
    const Job *job = loader->job;
    for (uint32_t place = 0; place < job->params.count; place++) {
        const Binding *param = &job->params.items[place];
        const ValueList *list = value_list(job->fixed_values[param->slot]);
        if (list && !list->sealed && !uses_has(&job->varying, param->slot) && is_long(list, &(uint32_t){0}) &&
            (list->count > MAX_SHOWN_VALUES || job->item_count > 1)) {
            report(loader->reporter, SEVERITY_WARNING, param->at,
                   "in version 1, the long list '%s' is in every line of the manifest and labels; version: 2 "
                   "leaves it out",
                   param->name);
            return;
        }
    }
}
