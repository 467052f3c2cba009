/* Text with {placeholders} to expression trees. */
#include "pipeline/expr/compiler.h"

#include <stdio.h>

enum { MAX_PLACEHOLDER_WIDTH = 64, MAX_PLACEHOLDER_DECIMALS = 17 };

/* Reads 05, 5d, .2f or 06.2f, up to the closing brace. */
static bool parse_format(const char *text, Expr *model) {
    uint64_t width = 0;
    uint64_t precision = 0;
    model->padding = *text == '0' ? '0' : ' ';
    if (is_digit(*text))
        text = parse_whole(text, &width);
    if (text && *text == '.') {
        text = parse_whole(text + 1, &precision);
        if (!text || *text++ != 'f' || precision > MAX_PLACEHOLDER_DECIMALS)
            return false;
        model->precision = (int8_t)precision;
    } else if (text && *text == 'd') {
        text++;
    }
    model->width = (uint8_t)width;
    return text && *text == '}' && width <= MAX_PLACEHOLDER_WIDTH;
}

/* Reads .key.key, which ends at `end`, into the placeholder's constant. */
static bool parse_keys(Compiler *compiler, const char *text, const char *end, Expr *model, Error *error) {
    ValueList *keys = arena_alloc(compiler->arena, sizeof(ValueList) + (size_t)(end - text) * sizeof(Value));
    for (size_t length = 0; keys && text < end; text += length) {
        length = strcspn(++text, ".:} ");
        const char *key = arena_text(compiler->arena, text, length);
        if (!key)
            return fail_memory(error);
        keys->items[keys->count++] = value_of_word(key);
    }
    model->constant = value_of_list(keys);
    return keys || fail_memory(error);
}

static const Expr *parse_placeholder(Compiler *compiler, const char *brace, Position at, Error *error) {
    const char *name = brace + 1 + strspn(brace + 1, " ");
    size_t length = strcspn(name, ":} ");
    const char *after = name + length + strspn(name + length, " ");
    size_t name_length = compiler->has_rows ? strcspn(name, ".:} ") : length;
    int slot = compiler_find(compiler, name, name_length);
    Expr model = {
        .kind = EXPR_PLACEHOLDER, .at = at, .slot = (uint16_t)slot, .precision = -1, .padding = ' '};
    if (slot < 0 || (*after != ':' && *after != '}')) {
        char typed[64];
        snprintf(typed, sizeof typed, "%.*s", (int)MIN(strcspn(name, ":}"), sizeof typed - 1), name);
        error_set(error, ERROR_INPUT, at, "unknown name '%s' in the template", typed);
        Suggestion suggestion = {.typed = typed};
        compiler_offer_names(compiler, &suggestion);
        if (strpbrk(typed, "+-*/%(["))
            error_append(error, "; braces hold one name, so work the value out in a param");
        else if (!suggestion_append(&suggestion, error))
            error_append(error, "; braces hold index, a param or a matrix name, and {{ is a plain brace");
        return NULL;
    }
    if (*after == ':' && !parse_format(after + 1, &model)) {
        error_set(error, ERROR_INPUT, at,
                  "unknown format in the template; write {name}, {name:05} or {name:.2f}");
        return NULL;
    }
    if (name_length < length && !parse_keys(compiler, name + name_length, name + length, &model, error))
        return NULL;
    return expr_build(compiler, model, NULL, 0, error);
}

static bool is_doubled_brace(const char *text) {
    return (*text == '{' || *text == '}') && text[1] == *text;
}

static const Expr *parse_literal(Compiler *compiler, const char **next, Position at, Error *error) {
    Buffer literal = {0};
    const char *text = *next;
    while (*text && (*text != '{' || is_doubled_brace(text))) {
        buffer_putc(&literal, *text);
        text += is_doubled_brace(text) ? 2 : 1;
    }
    *next = text;
    const Expr *part = NULL;
    if (!literal.failed || fail_memory(error))
        part = expr_word(compiler, buffer_text(&literal), literal.size, at, error);
    buffer_free(&literal);
    return part;
}

static const Expr *parse_part(Compiler *compiler, const char **next, Position at, Error *error) {
    const char *start = *next;
    if (*start != '{' || is_doubled_brace(start))
        return parse_literal(compiler, next, at, error);
    const char *closing = strchr(start, '}');
    if (!closing) {
        error_set(error, ERROR_INPUT, at, "this { is never closed; write {{ for a plain brace");
        return NULL;
    }
    *next = closing + 1;
    return parse_placeholder(compiler, start, at, error);
}

const Expr *template_parse(Compiler *compiler, const char *text, Position at, Error *error) {
    Buffer parts = {0};
    Expr model = {.kind = EXPR_TEMPLATE, .at = at};
    bool ok = true;
    while (ok && *text) {
        const char *start = text;
        const Expr *part = parse_part(compiler, &text, at, error);
        buffer_append(&parts, &part, sizeof(const Expr *));
        at = position_after(at, start, (size_t)(text - start));
        ok = part && (!parts.failed || fail_memory(error));
    }
    const Expr *expr = ok ? expr_build(compiler, model, BUFFER_ITEMS(&parts, const Expr *),
                                       BUFFER_COUNT(&parts, const Expr *), error)
                          : NULL;
    buffer_free(&parts);
    return expr;
}
