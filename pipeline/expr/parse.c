/* Text to expression trees, with Python's precedence. */
#include "pipeline/expr/expr.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PARSE_DEPTH = 64, ANY_NUMBER = INT32_MAX };

typedef struct {
    Compiler *compiler;
    const char *next;
    Position at; /* of `next` */
    int depth;
    Error *error;
} Parser;

static const struct {
    const char *name;
    ExprKind kind;
    size_t least, most;
    const char *usage;
} FUNCTIONS[] = {
    {"min", EXPR_MIN, 2, ANY_NUMBER, "min(a, b, ...)"},
    {"max", EXPR_MAX, 2, ANY_NUMBER, "max(a, b, ...)"},
    {"abs", EXPR_ABS, 1, 1, "abs(x)"},
    {"floor", EXPR_FLOOR, 1, 1, "floor(x)"},
    {"ceil", EXPR_CEIL, 1, 1, "ceil(x)"},
    {"round", EXPR_ROUND, 1, 1, "round(x)"},
    {"sqrt", EXPR_SQRT, 1, 1, "sqrt(x)"},
    {"sin", EXPR_SIN, 1, 1, "sin(degrees)"},
    {"cos", EXPR_COS, 1, 1, "cos(degrees)"},
    {"uniform", EXPR_UNIFORM, 2, 2, "uniform(a, b)"},
    {"randrange", EXPR_RANDRANGE, 1, 2, "randrange(n) or randrange(a, b)"},
    {"normal", EXPR_NORMAL, 2, 2, "normal(mean, sd)"},
    {"choice", EXPR_CHOICE, 1, ANY_NUMBER, "choice(a, b, ...) or choice(list)"},
};

/* What people know from other languages. */
static const struct {
    const char *name, *instead;
} FOREIGN_FUNCTIONS[] = {
    {"rgb", "[r, g, b]"},
    {"range", "{range: [start, stop, step]} as a matrix axis"},
    {"randint", "randrange(a, b + 1)"},
    {"random", "uniform(0, 1)"},
    {"rand", "uniform(0, 1)"},
    {"gauss", "normal(mean, sd)"},
    {"int", "floor(x) or round(x)"},
    {"pow", "a ** b"},
};

/* Longer spellings first. */
static const struct {
    const char *symbol;
    ExprKind kind;
    int level;
} OPERATORS[] = {
    {"+", EXPR_ADD, 0},           {"-", EXPR_SUBTRACT, 0}, {"*", EXPR_MULTIPLY, 1},
    {"//", EXPR_FLOOR_DIVIDE, 1}, {"/", EXPR_DIVIDE, 1},   {"%", EXPR_MODULO, 1},
};

static const Expr *parse_level(Parser *parser, int level);
static const Expr *parse_signed(Parser *parser);

/* Also passes the white space that follows, no-break spaces from pasted text included. */
static void skip(Parser *parser, size_t nbytes) {
    for (;;) {
        if (parser->next[nbytes] && strchr(" \t\r\n", parser->next[nbytes]))
            nbytes++;
        else if (has_prefix(parser->next + nbytes, "\xc2\xa0"))
            nbytes += 2;
        else
            break;
    }
    parser->at = position_after(parser->at, parser->next, nbytes);
    parser->next += nbytes;
}

static bool accept(Parser *parser, const char *symbol) {
    if (!has_prefix(parser->next, symbol))
        return false;
    skip(parser, strlen(symbol));
    return true;
}

static const Expr *unexpected(Parser *parser, const char *wanted) {
    if (*parser->next)
        error_set(parser->error, ERROR_INPUT, parser->at, "expected %s in the expression, not '%.24s'",
                  wanted, parser->next);
    else
        error_set(parser->error, ERROR_INPUT, parser->at, "the expression ends where %s should follow",
                  wanted);
    if (*parser->next == '^')
        error_append(parser->error, "; a power is written **");
    if (*parser->next == ',')
        error_append(parser->error, "; write %sa list in [ ]",
                     is_digit(parser->next[1]) ? "numbers with a decimal point and no commas, and " : "");
    if (*parser->next == '$' || *parser->next == '{')
        error_append(parser->error, "; in an expression a name stands alone, without $ or { }");
    if ((*parser->next && strchr("<>=?", *parser->next)) || has_prefix(parser->next, "if "))
        error_append(parser->error,
                     "; there are no conditions, but a list can be indexed: [a, b][index %% 2]");
    return NULL;
}

static const Expr *build(Parser *parser, ExprKind kind, Position at, const Expr *a, const Expr *b) {
    const Expr *operands[] = {a, b};
    return expr_build(parser->compiler, (Expr){.kind = (uint8_t)kind, .at = at}, operands, b ? 2 : 1,
                      parser->error);
}

/* Reads "a, b, c" and the closing bracket. `usage` names a call whose count of operands is bounded. */
static const Expr *parse_operands(Parser *parser, Expr model, const char *closing, size_t least, size_t most,
                                  const char *usage) {
    Buffer operands = {0};
    bool ok = true;
    while (ok && !accept(parser, closing)) {
        ok = BUFFER_COUNT(&operands, const Expr *) < MAX_LIST_WEIGHT ||
             fail_at(parser->error, model.at, "the list is over the limit of 1 million values");
        const Expr *operand = ok ? parse_level(parser, 0) : NULL;
        buffer_append(&operands, &operand, sizeof(const Expr *));
        ok = operand && (accept(parser, ",") || has_prefix(parser->next, closing) ||
                         unexpected(parser, *closing == ')' ? "',' or ')'" : "',' or ']'"));
    }
    size_t count = BUFFER_COUNT(&operands, const Expr *);
    ok = ok && (!operands.failed || fail_memory(parser->error));
    ok = ok && ((count >= least && count <= most) ||
                fail_at(parser->error, model.at, "wrong number of arguments; write %s", usage));
    const Expr *expr =
        ok ? expr_build(parser->compiler, model, BUFFER_ITEMS(&operands, const Expr *), count, parser->error)
           : NULL;
    buffer_free(&operands);
    return expr;
}

/* Part of the output format: see "Draws" in docs/sweeps.md. */
static uint64_t next_draw_site(Compiler *compiler) {
    char ordinal[16];
    snprintf(ordinal, sizeof ordinal, "%u", compiler->draw_count++);
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_text(&hasher, compiler->owner);
    hasher_add_text(&hasher, compiler->field);
    hasher_add_text(&hasher, ordinal);
    return hasher_finish_key(&hasher);
}

static const Expr *parse_call(Parser *parser, const char *start, size_t length, Position at) {
    char name[48];
    snprintf(name, sizeof name, "%.*s", (int)MIN(length, sizeof name - 1), start);
    const char *known[COUNT_OF(FUNCTIONS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        known[i] = FUNCTIONS[i].name;
        if (!same_word(name, known[i]))
            continue;
        Expr model = {.kind = (uint8_t)FUNCTIONS[i].kind, .at = at};
        if (model.kind >= EXPR_UNIFORM)
            model.site = next_draw_site(parser->compiler);
        return parse_operands(parser, model, ")", FUNCTIONS[i].least, FUNCTIONS[i].most, FUNCTIONS[i].usage);
    }
    error_set(parser->error, ERROR_INPUT, at, "unknown function '%s'", name);
    size_t foreign = 0;
    while (foreign < COUNT_OF(FOREIGN_FUNCTIONS) && !same_word(name, FOREIGN_FUNCTIONS[foreign].name))
        foreign++;
    if (foreign < COUNT_OF(FOREIGN_FUNCTIONS))
        error_append(parser->error, "; write %s", FOREIGN_FUNCTIONS[foreign].instead);
    else
        suggest_from(name, known, parser->error);
    return NULL;
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (is_name_letter(text[length]) && !has_prefix(text + length, "\xc2\xa0"))
        length++;
    return length;
}

static const Expr *parse_name(Parser *parser) {
    const char *start = parser->next;
    Position at = parser->at;
    size_t length = 1 + name_length(start + 1);
    skip(parser, length);
    if (*start != '#' && accept(parser, "("))
        return parse_call(parser, start, length, at);
    int slot = compiler_find(parser->compiler, start, length);
    if (slot < 0)
        return expr_word(parser->compiler, start, length, at, parser->error);
    return expr_build(parser->compiler, (Expr){.kind = EXPR_NAME, .slot = (uint16_t)slot, .at = at}, NULL, 0,
                      parser->error);
}

/* 640x480 is the list [640, 480], which a template writes the same way again. */
static const Expr *parse_dimensions(Parser *parser, size_t length) {
    Position at = parser->at;
    uint64_t width = 0;
    uint64_t height = 0;
    parse_whole(parse_whole(parser->next, &width) + 1, &height);
    skip(parser, length);
    const Expr *first = expr_constant(parser->compiler, (double)width, at, parser->error);
    const Expr *second = first ? expr_constant(parser->compiler, (double)height, at, parser->error) : NULL;
    return second ? build(parser, EXPR_LIST, at, first, second) : NULL;
}

/* 0 unless the text starts with dimensions. A leading zero rules them out, as in 0x10. */
static size_t dimensions_length(const char *text) {
    enum { MAX_DIGITS = 10 };
    size_t first = count_digits(text);
    if (!first || text[first] != 'x' || *text == '0' || text[first + 1] == '0')
        return 0;
    size_t second = count_digits(text + first + 1);
    size_t length = first + 1 + second;
    return second && MAX(first, second) <= MAX_DIGITS && name_length(text) == length ? length : 0;
}

/* Decimal only, so 0640 is 640; 1_000 is allowed. A number that runs into letters, as 8bit, is a word. */
static const Expr *parse_number(Parser *parser) {
    const char *start = parser->next;
    Position at = parser->at;
    char digits[400];
    size_t length = 0;
    size_t count = 0;
    for (; count + 1 < sizeof digits; length++) {
        char letter = start[length];
        bool exponent_sign = (letter == '+' || letter == '-') && (start[length - 1] | 0x20) == 'e';
        if (letter == '_' && is_digit(start[length + 1]))
            continue;
        if (!is_digit(letter) && letter != '.' && (letter | 0x20) != 'e' && !exponent_sign)
            break;
        digits[count++] = letter;
    }
    digits[count] = 0;
    char *end = NULL;
    double number = strtod(digits, &end);
    size_t trailing = name_length(start + length);
    skip(parser, length + trailing);
    if (*end || trailing)
        return expr_word(parser->compiler, start, length + trailing, at, parser->error);
    if (!isfinite(number)) {
        error_set(parser->error, ERROR_INPUT, at, "%s is too large to be a finite number", digits);
        return NULL;
    }
    return expr_constant(parser->compiler, number, at, parser->error);
}

static const Expr *parse_quoted(Parser *parser) {
    const char *start = parser->next + 1;
    const char *end = strchr(start, *parser->next);
    Position at = parser->at;
    if (!end) {
        skip(parser, strlen(parser->next));
        return unexpected(parser, "a closing quote");
    }
    skip(parser, (size_t)(end - start) + 2);
    return expr_word(parser->compiler, start, (size_t)(end - start), at, parser->error);
}

static const Expr *parse_atom(Parser *parser) {
    char first = *parser->next;
    Position at = parser->at;
    if (accept(parser, "(")) {
        const Expr *inner = parse_level(parser, 0);
        return !inner || accept(parser, ")") ? inner : unexpected(parser, "')'");
    }
    if (accept(parser, "["))
        return parse_operands(parser, (Expr){.kind = EXPR_LIST, .at = at}, "]", 0, ANY_NUMBER, "a list");
    size_t length = dimensions_length(parser->next);
    if (length)
        return parse_dimensions(parser, length);
    if (is_digit(first) || (first == '.' && is_digit(parser->next[1])))
        return parse_number(parser);
    if (first == '\'' || first == '"')
        return parse_quoted(parser);
    if (is_name_start(first) || first == '#')
        return parse_name(parser);
    return unexpected(parser, "a number or a name");
}

static const Expr *parse_power(Parser *parser) {
    const Expr *base = parse_atom(parser);
    Position at = parser->at;
    while (base && accept(parser, "[")) {
        const Expr *place = parse_level(parser, 0);
        if (!place || !(accept(parser, "]") || unexpected(parser, "']'")))
            return NULL;
        base = build(parser, EXPR_ELEMENT, at, base, place);
        at = parser->at;
    }
    if (!base || !accept(parser, "**"))
        return base;
    const Expr *power = parse_signed(parser);
    return power ? build(parser, EXPR_POWER, at, base, power) : NULL;
}

/* Every recursion passes through here. */
static const Expr *parse_signed(Parser *parser) {
    Position at = parser->at;
    if (parser->depth > MAX_PARSE_DEPTH) {
        error_set(parser->error, ERROR_INPUT, at, "the expression's nesting is over the depth limit of %d",
                  MAX_PARSE_DEPTH);
        return NULL;
    }
    parser->depth++;
    const Expr *expr = NULL;
    if (accept(parser, "-") || accept(parser, "\xe2\x88\x92")) {
        expr = parse_signed(parser);
        expr = expr ? build(parser, EXPR_NEGATE, at, expr, NULL) : NULL;
    } else {
        expr = accept(parser, "+") ? parse_signed(parser) : parse_power(parser);
    }
    parser->depth--;
    return expr;
}

static const Expr *parse_level(Parser *parser, int level) {
    if (level == 2)
        return parse_signed(parser);
    const Expr *left = parse_level(parser, level + 1);
    while (left) {
        Position at = parser->at;
        size_t i = 0;
        while (i < COUNT_OF(OPERATORS) &&
               !(OPERATORS[i].level == level && accept(parser, OPERATORS[i].symbol)))
            i++;
        if (i == COUNT_OF(OPERATORS))
            break;
        if (OPERATORS[i].kind == EXPR_MODULO && !*parser->next) {
            error_set(parser->error, ERROR_INPUT, at, "%% takes a remainder; write 50%% as 0.5");
            return NULL;
        }
        const Expr *right = parse_level(parser, level + 1);
        left = right ? build(parser, OPERATORS[i].kind, at, left, right) : NULL;
    }
    return left;
}

const Expr *expr_parse(Compiler *compiler, const char *text, Position at, Error *error) {
    Parser parser = {.compiler = compiler, .next = text, .at = at, .error = error};
    skip(&parser, 0);
    const Expr *expr = parse_level(&parser, 0);
    return expr && *parser.next ? unexpected(&parser, "an operator") : expr;
}
