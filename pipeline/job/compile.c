/* YAML nodes to expressions. */
#include "pipeline/job/slips.h"

#include <stdlib.h>

static const Expr *reported(Loader *loader, const Expr *expr, const Error *error) {
    if (!expr)
        loader_error(loader, error);
    return expr;
}

static Position text_start(const YamlNode *node) {
    return (Position){node->at.line, node->at.column + node->quoted};
}

const Expr *compile_word(Loader *loader, Compiler *compiler, const YamlNode *node) {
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

/* As "bg/sky.jpg" or "IMG_1 (2).JPG", whatever names and signs it holds. */
static bool names_a_file(const char *text) {
    static const char *const ENDINGS[] = {".png", ".jpg", ".jpeg", ".pbm", ".pgm", ".ppm", ".pam",
                                          ".npy", ".gz",  ".ttf",  ".otf", ".ttc", ".txt"};
    const char *dot = strrchr(text, '.');
    bool found = false;
    for (size_t i = 0; dot && i < COUNT_OF(ENDINGS); i++)
        found = found || same_word(dot, ENDINGS[i]);
    const char *opening = strrchr(text, '(');
    return found && (!opening || strchr(opening, ')')) && !strchr(text, '*') && !strstr(text, " if ") &&
           !strstr(text, " + ") && !strstr(text, " / ");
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
    if (!compiler->met_later_syntax || loader->job->rules->reads_bare_conditions || compiler->formula)
        return false;
    if (expr->varies)
        report(loader->reporter, SEVERITY_WARNING, expr->at,
               "in version 1 this is plain text; to work it out, %s or write version: 2", way_out);
    return true;
}

static void look_for_lost_spelling(Loader *loader, Compiler compiler, const char *text, Position at) {
    Error error;
    compiler.keeps_spelling = true;
    const Expr *typed = reported(loader, expr_parse(&compiler, text, at, &error), &error);
    if (typed)
        check_lost_spelling(loader, compiler.field, typed);
}

/* `text` is the node's, perhaps in the brackets that YAML took off. NULL, without a fault, for a word. */
static const Expr *parse_text(Loader *loader, Compiler *compiler, const YamlNode *node, const char *text,
                              TextRule rule, bool *is_word) {
    Error error;
    Uses before = compiler->uses;
    Position at = text_start(node);
    at.column -= text != node->text && at.column > 1;
    forget_what_was_met(compiler);
    compiler->keeps_spelling = rule == TEXT_IS_DATA && loader->job->rules->keeps_typed_text;
    compiler->is_quoted = node->quoted;
    const Expr *expr = expr_parse(compiler, text, at, &error);
    compiler->keeps_spelling = false;
    if (expr)
        *is_word = rule == TEXT_IS_DATA && (compiler->met_later_syntax || compiler->met_wordlike_sum) &&
                   is_plain_word(compiler, node->text) &&
                   (compiler->met_wordlike_sum || stays_text(loader, compiler, expr, "put it in ( )"));
    else
        *is_word =
            rule != TEXT_IS_EXPRESSION && error.kind == ERROR_INPUT &&
            (is_plain_word(compiler, node->text) || (rule == TEXT_IS_DATA && names_a_file(node->text))) &&
            (rule == TEXT_IS_DATA || !compiler->met_later_syntax);
    if (*is_word) {
        compiler->uses = before;
        return NULL;
    }
    if (expr)
        check_expression_slips(loader, compiler, node, expr);
    if (expr && compiler->met_spelling && rule == TEXT_IS_DATA && !loader->job->rules->keeps_typed_text)
        look_for_lost_spelling(loader, *compiler, text, at);
    return reported(loader, expr, &error);
}

static const Expr *compile_text(Loader *loader, Compiler *compiler, const YamlNode *node, TextRule rule) {
    bool is_word = rule != TEXT_IS_EXPRESSION && is_date(node->text);
    const Expr *expr = is_word ? NULL : parse_text(loader, compiler, node, node->text, rule, &is_word);
    if (is_word && rule == TEXT_IS_DATA)
        check_text_slips(loader, node, false);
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

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const YamlEntry *)a)->key->text, ((const YamlEntry *)b)->key->text);
}

static const Expr *compile_row(Loader *loader, Compiler *compiler, const YamlNode *node) {
    YamlEntry *entries = loader_alloc(loader, node->count, sizeof(YamlEntry));
    const Expr **items = loader_alloc(loader, 2 * (size_t)node->count, sizeof(const Expr *));
    if (!entries || !items)
        return NULL;
    memcpy(entries, node->entries, node->count * sizeof(YamlEntry));
    qsort(entries, node->count, sizeof(YamlEntry), compare_keys);
    bool ok = true;
    for (size_t i = 0; i < node->count; i++) {
        const YamlNode *value = entries[i].value;
        check_name_slips(loader, entries[i].key);
        items[2 * i] = compile_word(loader, compiler, entries[i].key);
        if (value->kind == YAML_EMPTY && !value->lost_to_comment)
            loader_fault(
                loader, entries[i].key->at,
                "the row's key '%.80s' has no value; write a name without braces, and quote text that "
                "holds a comma",
                entries[i].key->text);
        else
            items[2 * i + 1] = compile_node(loader, compiler, value, TEXT_IS_DATA);
        ok = ok && items[2 * i] && items[2 * i + 1];
    }
    Error error;
    Expr model = {.kind = EXPR_ROW, .at = node->at};
    return ok ? reported(loader, expr_build(compiler, model, items, 2 * (size_t)node->count, &error), &error)
              : NULL;
}

static const Expr *compile_node(Loader *loader, Compiler *compiler, const YamlNode *node, TextRule rule) {
    if (node->kind == YAML_MAP && node->count == 1 && find_value(node, "range")) {
        loader_fault(loader, node->at,
                     "{range: ...} is a whole matrix axis; here write range(start, stop, step)");
        return NULL;
    }
    if (node->kind == YAML_MAP && rule == TEXT_IS_DATA)
        return compile_row(loader, compiler, node);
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

const Expr *compile_value_or_word(Loader *loader, Compiler *compiler, const YamlNode *node) {
    return compile_node(loader, compiler, node, TEXT_MAY_BE_WORD);
}

const Expr *compile_template(Loader *loader, Compiler *compiler, const YamlNode *node, const char *text) {
    Error error;
    const Expr *expr = template_parse(compiler, text, text_start(node), &error);
    if (expr)
        check_shown_names(loader, expr);
    return reported(loader, expr, &error);
}

static bool has_call(const char *text) {
    const char *parenthesis = strchr(text, '(');
    return parenthesis && parenthesis > text && is_name_letter(parenthesis[-1]);
}

/* A label is free text, unless it reads as a template, a plain number, a quoted word or an expression that
 * varies. */
const Expr *compile_label(Loader *loader, Compiler *compiler, const YamlNode *node) {
    Error error;
    Uses before = compiler->uses;
    const char *text = node->text;
    bool has_brace = strchr(text, '{') != NULL;
    check_text_slips(loader, node, true);
    forget_what_was_met(compiler);
    compiler->keeps_spelling = loader->job->rules->keeps_typed_text && has_call(text);
    compiler->is_quoted = node->quoted;
    const Expr *expr = (has_brace ? template_parse : expr_parse)(compiler, text, text_start(node), &error);
    compiler->keeps_spelling = false;
    compiler->met_later_syntax |= compiler->met_wordlike_sum;
    if (!expr && error.kind != ERROR_INPUT)
        return reported(loader, expr, &error);
    if (expr &&
        (has_brace || expr->kind != EXPR_CONSTANT || (*text == '\'' && !compiler->met_later_syntax) ||
         (!node->quoted && strcmp(value_summary(expr->constant).text, text) == 0)) &&
        !stays_text(loader, compiler, expr, "give it a name under let")) {
        check_shown_names(loader, expr);
        return expr;
    }
    if (!expr && (has_brace || has_call(text)))
        report(loader->reporter, SEVERITY_WARNING, error.at, "this label is kept as plain text: %s",
               error.text);
    compiler->uses = before;
    return compile_word(loader, compiler, node);
}

bool works_numbers_out(const Loader *loader, const Expr *expr) {
    if (expr->kind == EXPR_CONSTANT || expr->kind == EXPR_NAME)
        return expr->kind == EXPR_NAME ? !uses_has(&loader->literals, expr->slot) : expr->is_computed;
    bool picks_from_first = expr->kind == EXPR_ELEMENT || expr->kind == EXPR_WEIGHTED_CHOICE;
    bool found = !expr_is(expr, EXPR_PASSES_ON);
    for (uint32_t i = expr->kind == EXPR_IF; !found && i < (picks_from_first ? 1 : expr->operand_count); i++)
        found = works_numbers_out(loader, expr->operands[i]);
    return found;
}

/* Says why a name is out of reach, where the parser would only call it unknown. A name alone may be a word.
 */
static bool check_same_for_all(Loader *loader, const Compiler *fixed, const YamlNode *node, const char *what,
                               bool lenient) {
    bool ok = true;
    for (uint32_t i = 0; node->kind == YAML_LIST && i < node->count; i++)
        ok = check_same_for_all(loader, fixed, node->items[i], what, lenient) && ok;
    if (node->kind != YAML_TEXT || (lenient && !has_sure_operator(node->text) && !strchr(node->text, ' ')))
        return ok;
    Arena scratch = {0};
    Error ignored;
    Compiler compiler = loader_compiler(loader, "", what);
    compiler.arena = &scratch;
    bool parses = expr_parse(&compiler, node->text, node->at, &ignored) != NULL &&
                  !(lenient && compiler.met_later_syntax && is_plain_word(fixed, node->text));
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
    /* Names that vary are out of scope here, so in a matrix they are plain words. */
    const char *names[MAX_SLOTS];
    for (uint32_t slot = 0; slot < job->first_let; slot++)
        names[slot] = uses_has(&job->varying, slot) ? NULL : loader->names[slot];
    Compiler compiler = loader_compiler(loader, "", what);
    compiler.names = names;
    if (!check_same_for_all(loader, &compiler, node, what, lenient))
        return false;
    const Expr *expr = compile_value(loader, &compiler, node, lenient);
    if (!expr)
        return false;
    if (uses_has(&compiler.uses, SLOT_DRAWS))
        return loader_fault(loader, node->at, "%s is the same for all items, so it cannot hold a random draw",
                            what);
    Error error;
    Scope scope = fixed_scope(job);
    scope.files = &loader->files;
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
    Compiler compiler = loader_compiler(loader, "", what);
    check_field_slips(loader, &compiler, &spec, node, NULL);
    if (!field_from_value(&spec, value, (Format){0}, NULL, &field, &error))
        return loader_error(loader, &error);
    *whole = (uint64_t)field.number;
    return true;
}
