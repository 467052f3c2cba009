/* Text to expression trees, with Python's grammar and precedence. No word is reserved: `and`, `if` and the
 * like are operators only where an operator can stand, so choice(in, out) picks one of two words. */
#include "pipeline/expr/scanner.h"
#include "pipeline/expr/spelling.h"

#include <stdio.h>

enum { MAX_PARSE_DEPTH = 64, MAX_SHARED_WEIGHT = 10000, MAX_FUNCTIONS = 64 };

typedef struct {
    Scanner in;
    int depth;
    const char *loop_names[MAX_LOOP_DEPTH]; /* in the text, outermost first */
    uint32_t loop_count;
} Parser;

/* What people know from other languages. */
static const struct {
    const char *name, *instead;
} FOREIGN_FUNCTIONS[] = {
    {"rgb", "[r, g, b]"},
    {"rgba", "[r, g, b, a], each from 0 to the maxval"},
    {"hsl", "[r, g, b]"},
    {"hsv", "[r, g, b]"},
    {"gray", "one number"},
    {"randint", "randrange(a, b + 1)"},
    {"random", "uniform(0, 1)"},
    {"rand", "uniform(0, 1)"},
    {"gauss", "normal(mean, sd)"},
    {"choices", "choice(list, weights=list)"},
    {"int", "floor(x) or round(x)"},
    {"pow", "a ** b"},
    {"ln", "log(x)"},
    {"log2", "log(x) / log(2)"},
    {"log10", "log(x) / log(10)"},
    {"atan", "atan2(y, x)"},
    {"clip", "clamp(x, low, high)"},
    {"lerp", "mix(a, b, share_of_b)"},
    {"where", "a if c else b"},
    {"glob", "files('*.png')"},
    {"sample", "it in a formula op"},
    {"perlin", "it in a formula op"},
    {"radians", "angles in degrees"},
};

enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT
};

typedef struct {
    const char *symbol;
    ExprKind kind;
    int level;
} Operator;

/* Longer spellings first. */
static const Operator OPERATORS[] = {
    {"+", EXPR_ADD, LEVEL_SUM},
    {"-", EXPR_SUBTRACT, LEVEL_SUM},
    {"*", EXPR_MULTIPLY, LEVEL_PRODUCT},
    {"//", EXPR_FLOOR_DIVIDE, LEVEL_PRODUCT},
    {"/", EXPR_DIVIDE, LEVEL_PRODUCT},
    {"%", EXPR_MODULO, LEVEL_PRODUCT},
    {"<<", EXPR_SHIFT_LEFT, LEVEL_SHIFT},
    {">>", EXPR_SHIFT_RIGHT, LEVEL_SHIFT},
    {"&", EXPR_BIT_AND, LEVEL_BIT_AND},
    {"|", EXPR_BIT_OR, LEVEL_BIT_OR},
    {"<=", EXPR_AT_MOST, LEVEL_COMPARISON},
    {">=", EXPR_AT_LEAST, LEVEL_COMPARISON},
    {"==", EXPR_EQUAL, LEVEL_COMPARISON},
    {"!=", EXPR_UNEQUAL, LEVEL_COMPARISON},
    {"<", EXPR_LESS, LEVEL_COMPARISON},
    {">", EXPR_MORE, LEVEL_COMPARISON},
    {"and", EXPR_AND, LEVEL_AND},
    {"or", EXPR_OR, LEVEL_OR},
};

static const Expr *parse_expression(Parser *parser);
static const Expr *parse_level(Parser *parser, int level);
static const Expr *parse_signed(Parser *parser);

static bool accept(Parser *parser, const char *symbol) {
    return scanner_accept(&parser->in, symbol);
}

static bool expect(Parser *parser, const char *symbol, const char *wanted) {
    return accept(parser, symbol) || scanner_unexpected(&parser->in, wanted);
}

/* NULL if an operand is. */
static const Expr *build(Parser *parser, Expr model, const Expr *const *operands, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!operands[i])
            return NULL;
    return expr_build(parser->in.compiler, model, operands, count, parser->in.error);
}

static const Expr *build_one(Parser *parser, ExprKind kind, Position at, const Expr *a) {
    return build(parser, (Expr){.kind = (uint8_t)kind, .at = at}, &a, 1);
}

static const Expr *build_two(Parser *parser, ExprKind kind, Position at, const Expr *a, const Expr *b) {
    return build(parser, (Expr){.kind = (uint8_t)kind, .at = at}, (const Expr *const[]){a, b}, 2);
}

/* Every recursion passes through here. Its caller lowers the depth again. */
static bool go_deeper(Parser *parser) {
    return parser->depth++ <= MAX_PARSE_DEPTH ||
           fail_at(parser->in.error, parser->in.at, "the expression's nesting is over the depth limit of %d",
                   MAX_PARSE_DEPTH);
}

static bool accept_weights(Parser *parser) {
    Scanner ahead = parser->in;
    if (!scanner_accept_keyword(&ahead, "weights") || !scanner_accept(&ahead, "=") || *ahead.next == '=')
        return false;
    parser->in = ahead;
    return true;
}

/* After `weights=`. */
static const Expr *finish_weighted_choice(Parser *parser, Expr model, const Expr *const *options,
                                          size_t count) {
    const Expr *list =
        count == 1 ? options[0] : build(parser, (Expr){.kind = EXPR_LIST, .at = model.at}, options, count);
    const Expr *weights = list ? parse_expression(parser) : NULL;
    accept(parser, ",");
    model.kind = EXPR_WEIGHTED_CHOICE;
    return weights && expect(parser, ")", "')'")
               ? build(parser, model, (const Expr *const[]){list, weights}, 2)
               : NULL;
}

/* files('objects/{kind}/a.png') fills in names. Braces that hold none stay, for a pattern's {png,jpg}. */
static const Expr *as_template(Parser *parser, const Expr *path) {
    const char *text = path && path->kind == EXPR_CONSTANT ? value_word(path->constant) : NULL;
    if (!text || !strchr(text, '{'))
        return path;
    const Expr *filled = template_parse(parser->in.compiler, text, path->at, parser->in.error);
    return filled || parser->in.error->kind != ERROR_INPUT ? filled : path;
}

/* All up to the comma, as an id may hold a - or be a param's name too. */
static const Expr *parse_id(Parser *parser) {
    const char *start = parser->in.next;
    Position at = parser->in.at;
    if (*start == '\'' || *start == '"')
        return scan_quoted(&parser->in);
    size_t length = strcspn(start, ",) ");
    scanner_skip(&parser->in, length);
    return expr_word(parser->in.compiler, start, length, at, parser->in.error);
}

/* Reads "a, b, c" and the closing bracket. */
static const Expr *parse_operands(Parser *parser, Expr model, const char *closing, ExprSpec spec) {
    Error *error = parser->in.error;
    Buffer operands = {0};
    bool ok = true;
    bool weighted = false;
    while (ok && !weighted && !accept(parser, closing)) {
        ok = BUFFER_COUNT(&operands, const Expr *) < MAX_LIST_WEIGHT ||
             fail_at(error, model.at, "the list is over the limit of 1 million values");
        bool is_id = model.function && model.function->takes_id && !operands.size;
        const Expr *operand = ok ? (is_id ? parse_id : parse_expression)(parser) : NULL;
        if (model.function && BUFFER_COUNT(&operands, const Expr *) < model.function->template_count)
            operand = as_template(parser, operand);
        buffer_append(&operands, &operand, sizeof(const Expr *));
        ok = operand && (has_prefix(parser->in.next, closing) ||
                         expect(parser, ",", *closing == ')' ? "',' or ')'" : "',' or ']'"));
        weighted = ok && model.kind == EXPR_CHOICE && accept_weights(parser);
    }
    size_t count = BUFFER_COUNT(&operands, const Expr *);
    ok = ok && (!operands.failed || fail_memory(error));
    ok = ok && ((count >= spec.least && count <= spec.most) ||
                fail_at(error, model.at, "wrong number of arguments; write %s", spec.usage));
    const Expr *expr = ok ? (weighted ? finish_weighted_choice
                                      : build)(parser, model, BUFFER_ITEMS(&operands, const Expr *), count)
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

typedef struct {
    char text[24];
} FunctionName;

static FunctionName function_name(const char *usage) {
    FunctionName name = {{0}};
    memcpy(name.text, usage, MIN(strcspn(usage, "("), sizeof name.text - 1));
    return name;
}

static void fail_unknown_function(Parser *parser, const char *name, Position at) {
    error_set(parser->in.error, ERROR_INPUT, at, "unknown function '%s'", name);
    for (size_t i = 0; i < COUNT_OF(FOREIGN_FUNCTIONS); i++) {
        if (same_word(name, FOREIGN_FUNCTIONS[i].name)) {
            error_append(parser->in.error, "; write %s", FOREIGN_FUNCTIONS[i].instead);
            return;
        }
    }
    FunctionName names[MAX_FUNCTIONS];
    const char *known[MAX_FUNCTIONS + 1] = {0};
    size_t count = 0;
    for (const ExprSpec *spec = EXPR_SPECS; spec < EXPR_SPECS + EXPR_KIND_COUNT; spec++)
        if (spec->usage)
            names[count++] = function_name(spec->usage);
    for (const ExternalFunction *other = parser->in.compiler->functions; other && other->usage; other++)
        names[count++] = function_name(other->usage);
    for (size_t i = 0; i < count; i++)
        known[i] = names[i].text;
    suggest_from(name, known, parser->in.error);
}

static const ExternalFunction *find_function(const ExternalFunction *functions, const char *name) {
    for (; functions && functions->usage; functions++)
        if (same_word(name, function_name(functions->usage).text))
            return functions;
    return NULL;
}

static const Expr *parse_call(Parser *parser, const char *start, size_t length, Position at) {
    char name[48];
    snprintf(name, sizeof name, "%.*s", (int)MIN(length, sizeof name - 1), start);
    for (int kind = 0; kind < EXPR_KIND_COUNT; kind++) {
        if (!EXPR_SPECS[kind].usage || !same_word(name, function_name(EXPR_SPECS[kind].usage).text))
            continue;
        Expr model = {.kind = (uint8_t)kind, .at = at};
        if (expr_is(&model, EXPR_IS_DRAW))
            model.site = next_draw_site(parser->in.compiler);
        return parse_operands(parser, model, ")", EXPR_SPECS[kind]);
    }
    const Compiler *compiler = parser->in.compiler;
    const ExternalFunction *other = find_function(compiler->functions, name);
    if (!other && compiler->formula)
        other = find_function(compiler->formula->functions, name);
    if (other)
        return parse_operands(
            parser, (Expr){.kind = EXPR_EXTERNAL, .function = other, .at = at}, ")",
            (ExprSpec){.usage = other->usage, other->argument_count, other->argument_count});
    fail_unknown_function(parser, name, at);
    return NULL;
}

/* The innermost comprehension that declares the name, or -1. */
static int find_loop(const Parser *parser, const char *name, size_t length) {
    int loop = (int)parser->loop_count - 1;
    while (loop >= 0 && (name_length(parser->loop_names[loop]) != length ||
                         strncmp(parser->loop_names[loop], name, length) != 0))
        loop--;
    return loop;
}

static const Expr *parse_name(Parser *parser) {
    Compiler *compiler = parser->in.compiler;
    const char *start = parser->in.next;
    Position at = parser->in.at;
    size_t length = 1 + name_length(start + 1);
    scanner_skip(&parser->in, length);
    if (*start != '#' && accept(parser, "("))
        return parse_call(parser, start, length, at);
    int loop = find_loop(parser, start, length);
    int slot = loop >= 0 ? loop : compiler_find(compiler, start, length);
    if (slot >= 0)
        return build(parser,
                     (Expr){.kind = loop >= 0 ? EXPR_LOOP_NAME : EXPR_NAME, .slot = (uint16_t)slot, .at = at},
                     NULL, 0);
    Expr *word = (Expr *)expr_word(compiler, start, length, at, parser->in.error);
    if (word)
        word->is_bare_word = true;
    return word;
}

/* The clauses `for NAME in LIST [if CONDITION]` from loop number `loop` on, around `body`. */
static const Expr *parse_clauses(Parser *parser, const Expr *body, uint32_t loop, uint32_t end) {
    Expr model = {
        .kind = loop + 1 < end ? EXPR_OUTER_FOR : EXPR_FOR, .slot = (uint16_t)loop, .at = parser->in.at};
    if (!scanner_accept_keyword(&parser->in, "for"))
        return scanner_unexpected(&parser->in, "for");
    const char *name = parser->in.next;
    scanner_skip(&parser->in, name_length(name));
    if (!scanner_accept_keyword(&parser->in, "in"))
        return scanner_unexpected(&parser->in, "in");
    parser->loop_count = loop;
    const Expr *operands[3] = {parse_level(parser, LEVEL_OR)};
    if (!operands[0])
        return NULL;
    parser->loop_names[parser->loop_count++] = name;
    size_t count = 2;
    if (scanner_accept_keyword(&parser->in, "if"))
        operands[count++] = parse_level(parser, LEVEL_OR);
    if (count == 3 && !operands[2])
        return NULL;
    operands[1] = loop + 1 < end ? parse_clauses(parser, body, loop + 1, end) : body;
    return build(parser, model, operands, count);
}

/* After the [. A comprehension's body comes before its names, so those are looked up first. */
static const Expr *parse_list(Parser *parser, Position at) {
    uint32_t first = parser->loop_count;
    for (const char *name = find_loop_name(parser->in.next); name; name = find_loop_name(name)) {
        if (parser->loop_count == MAX_LOOP_DEPTH) {
            error_set(parser->in.error, ERROR_INPUT, at, "comprehensions are over the limit of %d deep",
                      MAX_LOOP_DEPTH);
            return NULL;
        }
        parser->loop_names[parser->loop_count++] = name;
    }
    uint32_t end = parser->loop_count;
    if (first == end)
        return parse_operands(parser, (Expr){.kind = EXPR_LIST, .at = at}, "]",
                              (ExprSpec){.most = ANY_COUNT});
    const Expr *body = parse_expression(parser);
    const Expr *list = body ? parse_clauses(parser, body, first, end) : NULL;
    parser->loop_count = first;
    return list && expect(parser, "]", "']'") ? list : NULL;
}

static const Expr *parse_atom(Parser *parser) {
    const char *start = parser->in.next;
    Position at = parser->in.at;
    if (accept(parser, "(")) {
        const Expr *inner = parse_level(parser, LEVEL_OR - 1);
        return inner && expect(parser, ")", "')'") ? inner : NULL;
    }
    if (accept(parser, "["))
        return parse_list(parser, at);
    if (is_digit(*start) || (*start == '.' && is_digit(start[1])))
        return scan_number(&parser->in);
    if (*start == '\'' || *start == '"')
        return scan_quoted(&parser->in);
    if (is_name_start(*start) || *start == '#')
        return parse_name(parser);
    return scanner_unexpected(&parser->in, "a number or a name");
}

static const Expr *parse_member(Parser *parser, const Expr *row) {
    Position at = parser->in.at;
    size_t length = name_length(parser->in.next + 1);
    const Expr *key = expr_word(parser->in.compiler, parser->in.next + 1, length, at, parser->in.error);
    scanner_skip(&parser->in, 1 + length);
    return key ? build(parser, (Expr){.kind = EXPR_MEMBER, .constant = key->constant, .at = at}, &row, 1)
               : NULL;
}

static const Expr *parse_power(Parser *parser) {
    const Expr *base = parse_atom(parser);
    while (base) {
        Position at = parser->in.at;
        if (parser->in.compiler->has_rows && *parser->in.next == '.' && is_name_start(parser->in.next[1])) {
            base = parse_member(parser, base);
        } else if (accept(parser, "[")) {
            const Expr *place = parse_expression(parser);
            base =
                place && expect(parser, "]", "']'") ? build_two(parser, EXPR_ELEMENT, at, base, place) : NULL;
        } else {
            return accept(parser, "**") ? build_two(parser, EXPR_POWER, at, base, parse_signed(parser))
                                        : base;
        }
    }
    return NULL;
}

static const Expr *parse_signed(Parser *parser) {
    Position at = parser->in.at;
    const Expr *expr = NULL;
    if (!go_deeper(parser))
        return NULL;
    if (accept(parser, "-") || accept(parser, "\xe2\x88\x92"))
        expr = build_one(parser, EXPR_NEGATE, at, parse_signed(parser));
    else
        expr = accept(parser, "+") ? parse_signed(parser) : parse_power(parser);
    parser->depth--;
    return expr;
}

/* `not` is a word where no operand follows it, and a name where the job has one. */
static bool accept_not(Parser *parser) {
    Scanner ahead = parser->in;
    if (!scanner_accept_keyword(&ahead, "not") || strchr(",)]", *ahead.next) ||
        compiler_find(ahead.compiler, "not", strlen("not")) >= 0)
        return false;
    parser->in = ahead;
    return true;
}

static const Operator *next_operator(const Parser *parser) {
    const char *next = parser->in.next;
    for (const Operator *known = OPERATORS; known < OPERATORS + COUNT_OF(OPERATORS); known++)
        if (*next == *known->symbol && has_prefix(next, known->symbol) &&
            (!is_name_start(*next) || name_length(next) == strlen(known->symbol)))
            return known;
    return NULL;
}

/* a < b < c is a < b and b < c. Working b out twice gives the same value, draws included. */
static const Expr *parse_comparisons(Parser *parser, const Expr *left) {
    const Expr *all = NULL;
    for (const Operator *known; (known = next_operator(parser)) && known->level == LEVEL_COMPARISON;) {
        Position at = parser->in.at;
        if (all && left->weight > MAX_SHARED_WEIGHT) {
            error_set(parser->in.error, ERROR_INPUT, at,
                      "the middle of this comparison is over the limit of "
                      "10,000 operations; give it a name");
            return NULL;
        }
        accept(parser, known->symbol);
        const char *start = parser->in.next;
        const Expr *right = parse_level(parser, LEVEL_COMPARISON + 1);
        /* So that month == 2024-09 compares text with text. */
        right = keep_spelling(&parser->in, right, start,
                              known->kind == EXPR_EQUAL || known->kind == EXPR_UNEQUAL);
        const Expr *one = build_two(parser, known->kind, at, left, right);
        all = all ? build_two(parser, EXPR_AND, at, all, one) : one;
        if (!all)
            return NULL;
        left = right;
    }
    return all;
}

/* After the `if`. */
static const Expr *parse_branches(Parser *parser, const Expr *if_true, Position at) {
    const Expr *condition = parse_level(parser, LEVEL_OR);
    if (!condition ||
        !(scanner_accept_keyword(&parser->in, "else") || scanner_unexpected(&parser->in, "else")) ||
        !go_deeper(parser))
        return NULL;
    const Expr *if_false = parse_expression(parser);
    parser->depth--;
    return build(parser, (Expr){.kind = EXPR_IF, .at = at},
                 (const Expr *const[]){condition, if_true, if_false}, 3);
}

/* Operators of this level and tighter ones. A level below all of them takes `a if c else b` too. */
static const Expr *parse_level(Parser *parser, int level) {
    const char *start = parser->in.next;
    Position at = parser->in.at;
    const Expr *left = NULL;
    if (level <= LEVEL_NOT && accept_not(parser)) {
        left = go_deeper(parser) ? build_one(parser, EXPR_NOT, at, parse_level(parser, LEVEL_NOT)) : NULL;
        parser->depth--;
    } else {
        left = parse_signed(parser);
    }
    for (const Operator *known; left && (known = next_operator(parser)) && known->level >= level;) {
        at = parser->in.at;
        if (known->level == LEVEL_COMPARISON) {
            left = parse_comparisons(parser, left);
            continue;
        }
        accept(parser, known->symbol);
        if (known->kind == EXPR_MODULO && strchr(",)]", *parser->in.next)) {
            error_set(parser->in.error, ERROR_INPUT, at, "%% takes a remainder; write 50%% as 0.5");
            return NULL;
        }
        left = build_two(parser, known->kind, at, left, parse_level(parser, known->level + 1));
    }
    Scanner ahead = parser->in;
    if (!left || level >= LEVEL_OR || !scanner_accept_keyword(&ahead, "if"))
        return left;
    left = keep_spelling(&parser->in, left, start, parser->in.compiler->keeps_spelling);
    at = parser->in.at;
    parser->in = ahead;
    return left ? parse_branches(parser, left, at) : NULL;
}

static const Expr *parse_expression(Parser *parser) {
    const char *start = parser->in.next;
    const Expr *expr = parse_level(parser, LEVEL_OR - 1);
    return keep_spelling(&parser->in, expr, start, parser->in.compiler->keeps_spelling);
}

const Expr *expr_parse(Compiler *compiler, const char *text, Position at, Error *error) {
    Parser parser = {.in = {.compiler = compiler, .next = text, .at = at, .error = error}};
    scanner_skip(&parser.in, 0);
    /* Quotes around a whole expression say nothing of the numbers in it. */
    compiler->is_quoted &= !strpbrk(text, "([ ");
    compiler->defers_faults = true;
    const Expr *expr = parse_expression(&parser);
    compiler->defers_faults = false;
    if (expr && expr->always_fails && !compiler->formula) {
        expr_explain_failure(compiler, expr, error);
        return NULL;
    }
    if (!expr || !*parser.in.next)
        return expr;
    scanner_unexpected(&parser.in, "an operator");
    append_number_hint(text, error);
    return NULL;
}
