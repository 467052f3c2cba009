/* The fields of ops and sinks: compiled by their types, checked as far as they are constant, and hashed. */
#include "pipeline/expr/spelling.h"
#include "pipeline/job/slips.h"

#include <inttypes.h>

/* 640*480 would be one number, and so a square of 307200 a side. */
static bool check_not_product(Loader *loader, const FieldSpec *spec, const YamlNode *node) {
    uint64_t first = 0;
    uint64_t second = 0;
    const char *at = parse_whole(node->text, &first);
    at = at ? at + strspn(at, " ") : "";
    at = *at == '*' ? parse_whole(at + 1 + strspn(at + 1, " "), &second) : NULL;
    return !at || *at ||
           loader_fault(loader, node->at,
                        "%s here is one number, the product; for two, write [%" PRIu64 ", %" PRIu64 "]",
                        spec->name, first, second);
}

static const Expr *compile_by_type(Loader *loader, Compiler *compiler, const FieldSpec *spec,
                                   const YamlNode *node) {
    if (spec->type == FIELD_TEMPLATE) {
        if (!expect_kind(loader, node, YAML_TEXT, spec->name))
            return NULL;
        check_text_slips(loader, node, true);
        return compile_template(loader, compiler, node, node->text);
    }
    if (node->kind != YAML_TEXT)
        return compile_value(loader, compiler, node, false);
    if (spec->type == FIELD_LABEL)
        return compile_label(loader, compiler, node);
    if ((spec->type == FIELD_SIZE || spec->type == FIELD_SHAPE) && !check_not_product(loader, spec, node))
        return NULL;
    /* A choice wins over a param of the same name. */
    if (field_find_choice(spec, node->text) >= 0)
        return compile_word(loader, compiler, node);
    bool is_number = spec->type == FIELD_WHOLE || spec->type == FIELD_NUMBER;
    return is_number ? compile_value(loader, compiler, node, false)
                     : compile_value_or_word(loader, compiler, node);
}

/* A misspelt name compiles to a word. Finds one even where the rest of the list varies. */
static bool check_no_words(Loader *loader, const Compiler *compiler, const FieldSpec *spec, Value value,
                           Position at) {
    const ValueList *list = value_list(value);
    for (uint32_t i = 0; list && i < list->count; i++)
        if (!check_no_words(loader, compiler, spec, list->items[i], at))
            return false;
    const char *word = value_word(value);
    if (!word)
        return true;
    Error error;
    error_set(&error, ERROR_INPUT, at, "%s needs a number or a known name, not '%.80s'", spec->name, word);
    if (append_number_hint(word, &error))
        return loader_error(loader, &error);
    if (is_digit(*word))
        return true; /* perhaps 640 x 480 */
    Suggestion suggestion = {.typed = word};
    compiler_offer_names(compiler, &suggestion);
    if (!suggestion_append(&suggestion, &error) && strcmp(word, "i") == 0)
        error_append(&error, "; i counts the repetitions of an op that has repeat");
    return loader_error(loader, &error);
}

static bool check_names(Loader *loader, const Compiler *compiler, const FieldSpec *spec, const Expr *expr) {
    if (expr->kind == EXPR_CONSTANT)
        return check_no_words(loader, compiler, spec, expr->constant, expr->at);
    bool gives_operand = expr->kind == EXPR_LIST || expr->kind == EXPR_CHOICE || expr->kind == EXPR_IF;
    bool ok = true;
    for (uint32_t i = expr->kind == EXPR_IF; gives_operand && i < expr->operand_count; i++)
        ok = check_names(loader, compiler, spec, expr->operands[i]) && ok;
    return ok;
}

static bool takes_words(FieldType type) {
    return type == FIELD_BOOLEAN || type == FIELD_CHOICE || type == FIELD_COLOR || type == FIELD_COLORS ||
           type == FIELD_TEMPLATE || type == FIELD_LABEL;
}

static void check_setting(Loader *loader, const Compiler *compiler, const FieldSpec *spec, Setting setting) {
    if (!takes_words(spec->type) && !check_names(loader, compiler, spec, setting.expr))
        return;
    /* Each option of a choice or a condition must do, whichever items come to take it. */
    const Expr *expr = setting.expr;
    bool has_options = (expr->kind == EXPR_CHOICE && expr->operand_count > 1) || expr->kind == EXPR_IF;
    for (uint32_t i = expr->kind == EXPR_IF;
         has_options && takes_words(spec->type) && i < expr->operand_count; i++)
        check_setting(loader, compiler, spec, (Setting){expr->operands[i], expr->operands[i]->at});
    Error error;
    FieldValue field = {.at = setting.at, .is_computed = expr->is_computed};
    if (setting.expr->kind != EXPR_CONSTANT ||
        (spec == &COMMON_FIELDS[COMMON_WHEN] && value_is_number(expr->constant)) ||
        field_from_value(spec, setting.expr->constant,
                         (Format){1, 1, layout_make(IMAGE_RGB, MAX_MAXVAL, true)}, compiler->arena, &field,
                         &error))
        return;
    Suggestion suggestion = {.typed = value_word(setting.expr->constant)};
    if (suggestion.typed)
        compiler_offer_names(compiler, &suggestion);
    if (suggestion.best)
        error_append(&error, " (the job has the name '%s')", suggestion.best);
    loader_error(loader, &error);
}

Setting compile_field(Loader *loader, Compiler *compiler, const FieldSpec *spec, const YamlNode *map,
                      const char *what) {
    const YamlNode *node = find_value(map, spec->name);
    Setting setting = {NULL, node ? node->at : map->at};
    compiler->field = spec->name;
    compiler->draw_count = 0;
    if (node) {
        setting.expr = compile_by_type(loader, compiler, spec, node);
    } else if (spec->fallback) {
        /* A default must not pick up a param that happens to be called white or fast. */
        Compiler nameless = *compiler;
        nameless.name_count = 0;
        YamlNode fallback = {.text = spec->fallback, .at = map->at, .kind = YAML_TEXT};
        setting.expr = compile_by_type(loader, &nameless, spec, &fallback);
        compiler->uses = nameless.uses;
    } else if (spec->required) {
        loader_fault(loader, map->at, "%s needs the key '%s'", what, spec->name);
    }
    if (!node || !setting.expr)
        return setting;
    ((Expr *)setting.expr)->is_computed = works_numbers_out(loader, setting.expr);
    check_field_slips(loader, compiler, spec, node, map);
    check_setting(loader, compiler, spec, setting);
    return setting;
}

void hash_setting(const Loader *loader, const FieldSpec *spec, Setting setting, Hasher *hasher) {
    if (!setting.expr)
        return;
    hasher_add_text(hasher, spec->name);
    if (setting.expr->kind == EXPR_CONSTANT)
        field_hash(spec, setting.expr->constant, hasher);
    else
        expr_hash(setting.expr, loader->names, hasher);
}
