/* YAML nodes to expressions. */
#include "pipeline/job/loader.h"

#include <inttypes.h>

Compiler loader_compiler(Loader *loader, const char *owner, const char *field) {
    return (Compiler){.arena = &loader->job->arena,
                      .names = loader->names,
                      .name_count = loader->job->first_let,
                      .owner = owner,
                      .field = field};
}

static const Expr *reported(Loader *loader, const Expr *expr, const Error *error) {
    if (!expr)
        loader_error(loader, error);
    return expr;
}

static Position text_start(const YamlNode *node) {
    return (Position){node->at.line, node->at.column + node->quoted};
}

static const Expr *compile_word(Loader *loader, Compiler *compiler, const YamlNode *node) {
    Error error;
    return reported(loader, expr_word(compiler, node->text, strlen(node->text), node->at, &error), &error);
}

/* As 2024-01-05 or 5/1/2024, which nobody means as arithmetic. */
static bool is_date(const char *text) {
    size_t lengths[3];
    char separator = text[count_digits(text)];
    if (separator != '-' && separator != '/')
        return false;
    for (int i = 0; i < 3; i++) {
        lengths[i] = count_digits(text);
        if (!lengths[i] || text[lengths[i]] != (i < 2 ? separator : 0))
            return false;
        text += lengths[i] + 1;
    }
    return lengths[1] <= 2 && MAX(lengths[0], lengths[2]) == 4 && MIN(lengths[0], lengths[2]) <= 2;
}

/* Words hold - and /, as "my-set" does, but none of these. */
static bool has_sure_operator(const char *text) {
    return strpbrk(text, "(*%+[") != NULL;
}

/* Tells a faulty expression, as "w * " or "wdth / 2", from a word, as "my-set" or "photo.png". */
static bool is_plain_word(const Compiler *compiler, const char *text) {
    bool has_letter = !*text || *text == '#';
    bool has_name = false;
    bool has_number = false;
    for (const char *at = text; *at;) {
        size_t length = 0;
        while (is_name_letter(at[length]))
            length++;
        size_t digit_count = count_digits(at);
        has_letter = has_letter || digit_count < length;
        has_number = has_number || (length && digit_count == length);
        has_name = has_name || (length && compiler_find(compiler, at, length) >= 0);
        at += MAX(length, 1);
    }
    bool computes = (has_name && strpbrk(text, "-/<>=?^")) ||
                    (has_number && (strstr(text, " / ") || strstr(text, " // ") || strstr(text, " - ")));
    return has_letter && !has_sure_operator(text) && !computes;
}

/* What to make of text that may be no expression. */
typedef enum {
    TEXT_IS_EXPRESSION,
    TEXT_MAY_BE_WORD, /* in a field, which takes only the words that it knows */
    TEXT_IS_DATA,     /* in a param, an axis or `let`, where any word will do */
} TextRule;

static const Expr *compile_node(Loader *loader, Compiler *compiler, const YamlNode *node, TextRule rule);

static void forget_what_was_met(Compiler *compiler) {
    compiler->met_later_syntax = compiler->met_spelling = compiler->met_wordlike_sum = false;
    compiler->rounded_at = NOWHERE;
}

/* Whether text that now parses was kept as text by the first release, and so must stay that. */
static bool stays_text(Loader *loader, const Compiler *compiler, const Expr *expr, const char *way_out) {
    if (!compiler->met_later_syntax || loader->job->rules->reads_bare_conditions)
        return false;
    if (expr->varies)
        report(loader->reporter, SEVERITY_WARNING, expr->at,
               "in version 1 this is plain text; to work it out, %s or write version: 2", way_out);
    return true;
}

/* `text` is the node's, perhaps in the brackets that YAML took off. NULL, without a fault, for a word. */
static const Expr *parse_text(Loader *loader, Compiler *compiler, const YamlNode *node, const char *text,
                              TextRule rule, bool *is_word) {
    Error error;
    Uses before = compiler->uses;
    Position at = text_start(node);
    at.column -= text != node->text && at.column > 1;
    forget_what_was_met(compiler);
    const Expr *expr = expr_parse(compiler, text, at, &error);
    if (expr)
        *is_word = rule == TEXT_IS_DATA && (compiler->met_later_syntax || compiler->met_wordlike_sum) &&
                   is_plain_word(compiler, node->text) &&
                   (compiler->met_wordlike_sum || stays_text(loader, compiler, expr, "put it in ( )"));
    else
        *is_word =
            rule != TEXT_IS_EXPRESSION && error.kind == ERROR_INPUT && is_plain_word(compiler, node->text);
    if (!*is_word)
        return reported(loader, expr, &error);
    compiler->uses = before;
    return NULL;
}

static const Expr *compile_text(Loader *loader, Compiler *compiler, const YamlNode *node, TextRule rule) {
    bool is_word = rule != TEXT_IS_EXPRESSION && is_date(node->text);
    const Expr *expr = is_word ? NULL : parse_text(loader, compiler, node, node->text, rule, &is_word);
    return is_word ? compile_word(loader, compiler, node) : expr;
}

static const Expr *compile_list(Loader *loader, Compiler *compiler, const YamlNode *node, TextRule rule) {
    const YamlNode *only = node->count == 1 ? node->items[0] : NULL;
    /* To YAML, [2 * k for k in range(5)] is a list of one text. */
    if (only && only->kind == YAML_TEXT && !only->quoted && is_comprehension_body(only->text)) {
        bool is_word = false;
        const Expr *expr =
            parse_text(loader, compiler, only, loader_format(loader, "[%s]", only->text), rule, &is_word);
        if (!is_word)
            return expr;
    }
    if (node->weight > MAX_LIST_WEIGHT) {
        loader_fault(loader, node->at, "the list is over the limit of 1 million values");
        return NULL;
    }
    const Expr **items = loader_alloc(loader, node->count, sizeof(const Expr *));
    bool ok = items != NULL;
    for (uint32_t i = 0; items && i < node->count; i++) {
        items[i] = compile_node(loader, compiler, node->items[i], rule);
        ok = ok && items[i];
    }
    Error error;
    Expr model = {.kind = EXPR_LIST, .at = node->at};
    return ok ? reported(loader, expr_build(compiler, model, items, node->count, &error), &error) : NULL;
}

static const Expr *compile_node(Loader *loader, Compiler *compiler, const YamlNode *node, TextRule rule) {
    if (node->kind == YAML_MAP) {
        loader_fault(loader, node->at,
                     "%s cannot hold a mapping; write a list as [a, b], and a name without braces",
                     compiler->field);
        return NULL;
    }
    if (node->kind == YAML_LIST)
        return compile_list(loader, compiler, node, rule);
    return expect_kind(loader, node, YAML_TEXT, compiler->field) ? compile_text(loader, compiler, node, rule)
                                                                 : NULL;
}

const Expr *compile_value(Loader *loader, Compiler *compiler, const YamlNode *node, bool lenient) {
    return compile_node(loader, compiler, node, lenient ? TEXT_IS_DATA : TEXT_IS_EXPRESSION);
}

const Expr *compile_template(Loader *loader, Compiler *compiler, const YamlNode *node, const char *text) {
    Error error;
    return reported(loader, template_parse(compiler, text, text_start(node), &error), &error);
}

static bool has_call(const char *text) {
    const char *parenthesis = strchr(text, '(');
    return parenthesis && parenthesis > text && is_name_letter(parenthesis[-1]);
}

/* A label is free text, unless it reads as a template, a plain number, a quoted word or an expression that
 * varies. */
static const Expr *compile_label(Loader *loader, Compiler *compiler, const YamlNode *node) {
    Error error;
    Uses before = compiler->uses;
    const char *text = node->text;
    bool has_brace = strchr(text, '{') != NULL;
    forget_what_was_met(compiler);
    const Expr *expr = (has_brace ? template_parse : expr_parse)(compiler, text, text_start(node), &error);
    if (!expr && error.kind != ERROR_INPUT)
        return reported(loader, expr, &error);
    if (expr &&
        (has_brace || expr->kind != EXPR_CONSTANT || (*text == '\'' && !compiler->met_later_syntax) ||
         (!node->quoted && strcmp(value_summary(expr->constant).text, text) == 0)) &&
        !stays_text(loader, compiler, expr, "give it a name under let"))
        return expr;
    if (!expr && (has_brace || has_call(text)))
        report(loader->reporter, SEVERITY_WARNING, error.at, "this label is kept as plain text: %s",
               error.text);
    compiler->uses = before;
    return compile_word(loader, compiler, node);
}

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
    if (spec->type == FIELD_TEMPLATE)
        return expect_kind(loader, node, YAML_TEXT, spec->name)
                   ? compile_template(loader, compiler, node, node->text)
                   : NULL;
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
    return compile_node(loader, compiler, node, is_number ? TEXT_IS_EXPRESSION : TEXT_MAY_BE_WORD);
}

/* A misspelt name compiles to a word. Finds one even where the rest of the list varies. */
static bool check_no_words(Loader *loader, const Compiler *compiler, const FieldSpec *spec, Value value,
                           Position at) {
    const ValueList *list = value_list(value);
    for (uint32_t i = 0; list && i < list->count; i++)
        if (!check_no_words(loader, compiler, spec, list->items[i], at))
            return false;
    const char *word = value_word(value);
    if (!word || is_digit(*word))
        return true;
    Error error;
    error_set(&error, ERROR_INPUT, at, "%s needs a number or a known name, not '%.80s'", spec->name, word);
    Suggestion suggestion = {.typed = word};
    compiler_offer_names(compiler, &suggestion);
    if (!suggestion_append(&suggestion, &error) && strcmp(word, "i") == 0)
        error_append(&error, "; i counts the repetitions of an op that has repeat");
    return loader_error(loader, &error);
}

static bool check_names(Loader *loader, const Compiler *compiler, const FieldSpec *spec, const Expr *expr) {
    if (expr->kind == EXPR_CONSTANT)
        return check_no_words(loader, compiler, spec, expr->constant, expr->at);
    bool ok = true;
    for (uint32_t i = 0; (expr->kind == EXPR_LIST || expr->kind == EXPR_CHOICE) && i < expr->operand_count;
         i++)
        ok = check_names(loader, compiler, spec, expr->operands[i]) && ok;
    return ok;
}

static bool takes_words(FieldType type) {
    return type == FIELD_BOOLEAN || type == FIELD_CHOICE || type == FIELD_COLOR || type >= FIELD_COLORS;
}

static void check_setting(Loader *loader, const Compiler *compiler, const FieldSpec *spec, Setting setting) {
    if (!takes_words(spec->type) && !check_names(loader, compiler, spec, setting.expr))
        return;
    /* Each option of a choice must do, whichever items come to draw it. */
    for (uint32_t i = 0; setting.expr->kind == EXPR_CHOICE && setting.expr->operand_count > 1 &&
                         i < setting.expr->operand_count;
         i++)
        if (takes_words(spec->type))
            check_setting(loader, compiler, spec,
                          (Setting){setting.expr->operands[i], setting.expr->operands[i]->at});
    Error error;
    FieldValue field = {.at = setting.at};
    if (setting.expr->kind != EXPR_CONSTANT ||
        field_from_value(spec, setting.expr->constant, format_make(1, 1, IMAGE_RGB, MAX_MAXVAL),
                         compiler->arena, &field, &error))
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
    if (node && setting.expr)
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

/* Says why a name is out of reach, where the parser would only call it unknown. A name alone may be a word.
 */
static bool check_same_for_all(Loader *loader, const YamlNode *node, const char *what, bool lenient) {
    bool ok = true;
    for (uint32_t i = 0; node->kind == YAML_LIST && i < node->count; i++)
        ok = check_same_for_all(loader, node->items[i], what, lenient) && ok;
    if (node->kind != YAML_TEXT || (lenient && !has_sure_operator(node->text) && !strchr(node->text, ' ')))
        return ok;
    Arena scratch = {0};
    Error ignored;
    Compiler compiler = loader_compiler(loader, "", what);
    compiler.arena = &scratch;
    bool parses = expr_parse(&compiler, node->text, node->at, &ignored) != NULL &&
                  !(lenient && compiler.met_later_syntax && is_plain_word(&compiler, node->text));
    arena_free(&scratch);
    parses = parses && !uses_has(&compiler.uses, SLOT_DRAWS);
    for (uint32_t slot = 0; parses && !loader->fault_count && slot < compiler.name_count; slot++)
        if (compiler.names[slot] && uses_has(&compiler.uses, slot) && uses_has(&loader->job->varying, slot))
            return loader_fault(loader, node->at,
                                "%s is worked out before the items, so it cannot use '%s', which varies; %s",
                                what, compiler.names[slot],
                                lenient ? "move it to params" : "use a fixed value");
    return true;
}

bool read_fixed_value(Loader *loader, const YamlNode *node, const char *what, bool lenient, Value *value) {
    Job *job = loader->job;
    if (!check_same_for_all(loader, node, what, lenient))
        return false;
    /* Names that vary are out of scope here, so in a matrix they are plain words. */
    const char *names[MAX_SLOTS];
    for (uint32_t slot = 0; slot < job->first_let; slot++)
        names[slot] = uses_has(&job->varying, slot) ? NULL : loader->names[slot];
    Compiler compiler = loader_compiler(loader, "", what);
    compiler.names = names;
    const Expr *expr = compile_value(loader, &compiler, node, lenient);
    if (!expr)
        return false;
    if (uses_has(&compiler.uses, SLOT_DRAWS))
        return loader_fault(loader, node->at, "%s is the same for all items, so it cannot hold a random draw",
                            what);
    Error error;
    Scope scope = fixed_scope(job);
    return expr_eval(expr, &scope, value, &error) || loader_error(loader, &error);
}

bool read_fixed_whole(Loader *loader, const YamlNode *node, const char *what, double least, double most,
                      uint64_t *whole) {
    Value value = 0;
    if (!read_fixed_value(loader, node, what, false, &value))
        return false;
    Error error;
    FieldSpec spec = {what, FIELD_WHOLE, .min = least, .max = most};
    FieldValue field = {.at = node->at};
    if (!field_from_value(&spec, value, (Format){0}, NULL, &field, &error))
        return loader_error(loader, &error);
    *whole = (uint64_t)field.number;
    return true;
}
