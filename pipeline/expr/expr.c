#include "pipeline/expr/expr.h"

enum {
    NUMERIC = EXPR_TAKES_NUMBERS | EXPR_GIVES_NUMBERS,
    ARITHMETIC = EXPR_IS_ARITHMETIC | NUMERIC,
    LATER_ARITHMETIC = ARITHMETIC | EXPR_IS_LATER,
    COMPARISON = EXPR_IS_COMPARISON | EXPR_GIVES_NUMBERS | EXPR_IS_LATER,
    BRANCHING = EXPR_PASSES_ON | EXPR_IS_LAZY | EXPR_IS_LATER,
};

const ExprSpec EXPR_SPECS[EXPR_KIND_COUNT] = {
    [EXPR_NAME] = {EXPR_READS_SLOT},
    [EXPR_PLACEHOLDER] = {EXPR_READS_SLOT},
    [EXPR_LOOP_NAME] = {EXPR_IS_LATER},
    [EXPR_LIST] = {EXPR_PASSES_ON},
    [EXPR_ELEMENT] = {EXPR_PASSES_ON},
    [EXPR_ROW] = {EXPR_PASSES_ON},
    [EXPR_MEMBER] = {EXPR_PASSES_ON},

    [EXPR_NEGATE] = {ARITHMETIC, ARITHMETIC_NEGATE},
    [EXPR_ADD] = {ARITHMETIC, ARITHMETIC_ADD},
    [EXPR_SUBTRACT] = {ARITHMETIC, ARITHMETIC_SUBTRACT},
    [EXPR_MULTIPLY] = {ARITHMETIC, ARITHMETIC_MULTIPLY},
    [EXPR_DIVIDE] = {ARITHMETIC, ARITHMETIC_DIVIDE},
    [EXPR_FLOOR_DIVIDE] = {ARITHMETIC, ARITHMETIC_FLOOR_DIVIDE},
    [EXPR_MODULO] = {ARITHMETIC, ARITHMETIC_MODULO},
    [EXPR_POWER] = {ARITHMETIC, ARITHMETIC_POWER},
    [EXPR_BIT_AND] = {LATER_ARITHMETIC, ARITHMETIC_BIT_AND},
    [EXPR_BIT_OR] = {LATER_ARITHMETIC, ARITHMETIC_BIT_OR},
    [EXPR_SHIFT_LEFT] = {LATER_ARITHMETIC, ARITHMETIC_SHIFT_LEFT},
    [EXPR_SHIFT_RIGHT] = {LATER_ARITHMETIC, ARITHMETIC_SHIFT_RIGHT},

    [EXPR_MIN] = {ARITHMETIC, ARITHMETIC_MIN, "min(a, b, ...) or min(list)", 1, ANY_COUNT},
    [EXPR_MAX] = {ARITHMETIC, ARITHMETIC_MAX, "max(a, b, ...) or max(list)", 1, ANY_COUNT},
    [EXPR_ABS] = {ARITHMETIC, ARITHMETIC_ABS, "abs(x)", 1, 1},
    [EXPR_FLOOR] = {ARITHMETIC, ARITHMETIC_FLOOR, "floor(x)", 1, 1},
    [EXPR_CEIL] = {ARITHMETIC, ARITHMETIC_CEIL, "ceil(x)", 1, 1},
    [EXPR_ROUND] = {ARITHMETIC, ARITHMETIC_ROUND, "round(x)", 1, 1},
    [EXPR_SQRT] = {ARITHMETIC, ARITHMETIC_SQRT, "sqrt(x)", 1, 1},
    [EXPR_SIN] = {ARITHMETIC, ARITHMETIC_SIN, "sin(degrees)", 1, 1},
    [EXPR_COS] = {ARITHMETIC, ARITHMETIC_COS, "cos(degrees)", 1, 1},
    [EXPR_TAN] = {LATER_ARITHMETIC, ARITHMETIC_TAN, "tan(degrees)", 1, 1},
    [EXPR_EXP] = {LATER_ARITHMETIC, ARITHMETIC_EXP, "exp(x)", 1, 1},
    [EXPR_LOG] = {LATER_ARITHMETIC, ARITHMETIC_LOG, "log(x), or log(x) / log(base)", 1, 1},
    [EXPR_ATAN2] = {LATER_ARITHMETIC, ARITHMETIC_ATAN2, "atan2(y, x)", 2, 2},
    [EXPR_HYPOT] = {LATER_ARITHMETIC, ARITHMETIC_HYPOT, "hypot(x, y, ...) or hypot(point)", 1, ANY_COUNT},
    [EXPR_CLAMP] = {LATER_ARITHMETIC, ARITHMETIC_CLAMP, "clamp(x, low, high)", 3, 3},
    [EXPR_MIX] = {LATER_ARITHMETIC, ARITHMETIC_MIX, "mix(a, b, share_of_b)", 3, 3},
    [EXPR_BIT_XOR] = {LATER_ARITHMETIC, ARITHMETIC_BIT_XOR, "xor(a, b)", 2, 2},

    [EXPR_LESS] = {COMPARISON, ARITHMETIC_LESS},
    [EXPR_AT_MOST] = {COMPARISON, ARITHMETIC_AT_MOST},
    [EXPR_MORE] = {COMPARISON, ARITHMETIC_MORE},
    [EXPR_AT_LEAST] = {COMPARISON, ARITHMETIC_AT_LEAST},
    [EXPR_EQUAL] = {COMPARISON, ARITHMETIC_EQUAL},
    [EXPR_UNEQUAL] = {COMPARISON, ARITHMETIC_UNEQUAL},
    [EXPR_NOT] = {EXPR_GIVES_NUMBERS | EXPR_IS_LATER},
    [EXPR_AND] = {BRANCHING},
    [EXPR_OR] = {BRANCHING},
    [EXPR_IF] = {BRANCHING},
    [EXPR_FOR] = {BRANCHING},
    [EXPR_OUTER_FOR] = {BRANCHING},

    [EXPR_UNIFORM] = {EXPR_IS_DRAW | NUMERIC, .usage = "uniform(a, b)", 2, 2},
    [EXPR_RANDRANGE] = {EXPR_IS_DRAW | NUMERIC, .usage = "randrange(n) or randrange(a, b)", 1, 2},
    [EXPR_NORMAL] = {EXPR_IS_DRAW | NUMERIC, .usage = "normal(mean, sd)", 2, 2},
    [EXPR_CHOICE] = {EXPR_IS_DRAW | EXPR_PASSES_ON,
                     .usage = "choice(a, b, ...), choice(list) or choice(list, weights=list)", 1, ANY_COUNT},
    [EXPR_WEIGHTED_CHOICE] = {EXPR_IS_DRAW | EXPR_PASSES_ON | EXPR_IS_LATER},

    [EXPR_LEN] = {EXPR_GIVES_NUMBERS | EXPR_IS_LATER, .usage = "len(list) or len(text)", 1, 1},
    [EXPR_SUM] = {NUMERIC | EXPR_IS_LATER, ARITHMETIC_ADD, "sum(list)", 1, 1},
    [EXPR_RANGE] = {NUMERIC | EXPR_IS_LATER, .usage = "range(n) or range(start, stop, step)", 1, 3},
    [EXPR_STEM] = {EXPR_IS_LATER, .usage = "stem(path)", 1, 1},
    [EXPR_FOLDER] = {EXPR_IS_LATER, .usage = "folder(path)", 1, 1},
    [EXPR_EXTERNAL] = {EXPR_IS_LATER},
};

void uses_merge(Uses *uses, const Uses *more) {
    for (size_t i = 0; i < COUNT_OF(uses->words); i++)
        uses->words[i] |= more->words[i];
}

bool uses_overlap(const Uses *a, const Uses *b) {
    for (size_t i = 0; i < COUNT_OF(a->words); i++)
        if (a->words[i] & b->words[i])
            return true;
    return false;
}

void expr_hash(const Expr *expr, const char *const *names, Hasher *hasher) {
    hasher_add_whole(hasher, (uint64_t)expr->operand_count << 8 | expr->kind);
    if (expr->kind == EXPR_CONSTANT || !value_is_number(expr->constant))
        value_hash(expr->constant, hasher);
    if (expr_is(expr, EXPR_READS_SLOT))
        hasher_add_text(hasher, names[expr->slot]);
    if (expr->kind == EXPR_LOOP_NAME)
        hasher_add_whole(hasher, expr->slot);
    if (expr->kind == EXPR_PLACEHOLDER)
        hasher_add(hasher, (uint8_t[]){expr->width, (uint8_t)expr->precision, (uint8_t)expr->padding}, 3);
    if (expr_is(expr, EXPR_IS_DRAW))
        hasher_add_whole(hasher, expr->site ^ (expr->keying ? expr->keying->id : 0));
    if (expr->function)
        hasher_add(hasher, expr->function->usage, strcspn(expr->function->usage, "(") + 1);
    for (uint32_t i = 0; i < expr->operand_count; i++)
        expr_hash(expr->operands[i], names, hasher);
}
