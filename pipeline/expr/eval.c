/* Runs an expression for each row of a column. */
#include "pipeline/base/exact_math.h"
#include "pipeline/expr/draws.h"
#include "pipeline/expr/template.h"

#define EACH_ROW for (uint32_t row = 0; row < length; row++)

static bool eval_numbers(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = scope->length;
    if (!expr_eval(expr, scope, column, error))
        return false;
    EACH_ROW {
        if (!value_is_number(column[row]))
            return fail_at(error, expr->at, "expected a number, not %s", value_summary(column[row]).text);
    }
    return true;
}

static bool check_finite(const Expr *expr, uint32_t length, const Value *column, Error *error) {
    EACH_ROW {
        if (!isfinite(column[row]))
            return fail_at(error, expr->at, "the result here is not a finite number");
    }
    return true;
}

/* As in Python, the remainder takes the divisor's sign. */
static double modulo(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double combine(ExprKind kind, double a, double b) {
    switch (kind) {
    case EXPR_ADD:
        return a + b;
    case EXPR_SUBTRACT:
        return a - b;
    case EXPR_MULTIPLY:
        return a * b;
    case EXPR_DIVIDE:
        return a / b;
    case EXPR_FLOOR_DIVIDE:
        return round_half_up((a - modulo(a, b)) / b);
    case EXPR_MODULO:
        return modulo(a, b);
    case EXPR_POWER:
        return exact_pow(a, b);
    case EXPR_MIN:
        return MIN(a, b);
    default:
        return MAX(a, b);
    }
}

static double apply(ExprKind kind, double x) {
    switch (kind) {
    case EXPR_NEGATE:
        return 0 - x;
    case EXPR_ABS:
        return fabs(x);
    case EXPR_FLOOR:
        return floor(x);
    case EXPR_CEIL:
        return ceil(x);
    case EXPR_ROUND:
        return round_half_up(x);
    case EXPR_SQRT:
        return sqrt(x);
    case EXPR_SIN:
        return exact_sin(x);
    default:
        return exact_cos(x);
    }
}

static bool eval_arithmetic(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = scope->length;
    ExprKind kind = expr->kind;
    if (!eval_numbers(expr->operands[0], scope, column, error))
        return false;
    if (expr->operand_count == 1)
        EACH_ROW column[row] = apply(kind, column[row]);
    bool divides = kind == EXPR_DIVIDE || kind == EXPR_FLOOR_DIVIDE || kind == EXPR_MODULO;
    for (uint32_t i = 1; i < expr->operand_count; i++) {
        Value right[COLUMN_LENGTH];
        if (!eval_numbers(expr->operands[i], scope, right, error))
            return false;
        EACH_ROW {
            if (divides && right[row] == 0)
                return fail_at(error, expr->at, "division by zero");
            column[row] = combine(kind, column[row], right[row]);
        }
    }
    return check_finite(expr, length, column, error);
}

static bool draw_whole(const Expr *expr, uint64_t bits, double start, double stop, Value *result,
                       Error *error) {
    if (!value_is_whole(start) || !value_is_whole(stop))
        return fail_at(error, expr->at, "randrange needs whole numbers, not %.15g; use // or round()",
                       value_is_whole(start) ? stop : start);
    if (stop <= start)
        return fail_at(error, expr->at, "randrange has nothing to pick from %.15g up to %.15g", start, stop);
    *result =
        (double)((int64_t)start + (int64_t)draw_below(bits, (uint64_t)((int64_t)stop - (int64_t)start)));
    return true;
}

static bool eval_draw(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = scope->length;
    Value second[COLUMN_LENGTH];
    if (expr->operand_count == 1)
        EACH_ROW column[row] = 0;
    else if (!eval_numbers(expr->operands[0], scope, column, error))
        return false;
    if (!eval_numbers(expr->operands[expr->operand_count - 1], scope, second, error))
        return false;
    DrawBits bits;
    draw_bits(scope, expr->site, &bits);
    if (expr->kind == EXPR_RANDRANGE) {
        EACH_ROW {
            if (!draw_whole(expr, bits.first[row], column[row], second[row], &column[row], error))
                return false;
        }
        return true;
    }
    if (expr->kind == EXPR_UNIFORM)
        EACH_ROW column[row] += (second[row] - column[row]) * draw_fraction(bits.first[row]);
    else
        EACH_ROW column[row] += second[row] * (normal_radius(1 - draw_fraction(bits.first[row])) *
                                               exact_sine(360 * draw_fraction(bits.second[row]), 1));
    return check_finite(expr, length, column, error);
}

static bool eval_choice(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = scope->length;
    DrawBits bits;
    draw_bits(scope, expr->site, &bits);
    EACH_ROW column[row] = 0;
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        Value option[COLUMN_LENGTH];
        if (!expr_eval(expr->operands[i], scope, option, error))
            return false;
        EACH_ROW {
            if (draw_below(bits.first[row], expr->operand_count) == i)
                column[row] = option[row];
        }
    }
    EACH_ROW {
        const ValueList *list = expr->operand_count == 1 ? value_list(column[row]) : NULL;
        if (list && !list->count)
            return fail_at(error, expr->at, "choice has nothing to pick from an empty list");
        if (list)
            column[row] = list->items[draw_below(bits.first[row], list->count)];
    }
    return true;
}

static bool eval_list(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = scope->length;
    size_t list_nbytes = sizeof(ValueList) + expr->operand_count * sizeof(Value);
    uint8_t *lists = arena_alloc(scope->arena, length * list_nbytes);
    if (!lists)
        return fail_memory(error);
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        if (!expr_eval(expr->operands[i], scope, column, error))
            return false;
        EACH_ROW {
            ValueList *list = (ValueList *)(void *)(lists + row * list_nbytes);
            const ValueList *inner = value_list(column[row]);
            list->items[list->count++] = column[row];
            list->weight += 1 + (inner ? inner->weight : 0);
            list->depth = MAX(list->depth, inner ? inner->depth + 1 : 0);
            if (list->weight > MAX_LIST_WEIGHT || list->depth > MAX_LIST_DEPTH)
                return fail_at(error, expr->at,
                               "the list is over the limit of 1 million values, nested %d deep",
                               MAX_LIST_DEPTH);
        }
    }
    EACH_ROW column[row] = value_of_list((const ValueList *)(void *)(lists + row * list_nbytes));
    return true;
}

static bool eval_element(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = scope->length;
    Value places[COLUMN_LENGTH];
    if (!expr_eval(expr->operands[0], scope, column, error) ||
        !eval_numbers(expr->operands[1], scope, places, error))
        return false;
    EACH_ROW {
        const ValueList *list = value_list(column[row]);
        if (!list)
            return fail_at(error, expr->at, "[ ] picks from a list, not from %s",
                           value_summary(column[row]).text);
        double place = places[row] < 0 ? places[row] + list->count : places[row];
        if (!value_is_whole(place) || place < 0 || place >= list->count)
            return fail_at(error, expr->at, "a list of %u has no element %.15g", list->count, places[row]);
        column[row] = list->items[(size_t)place];
    }
    return true;
}

static bool eval_template(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    Buffer text = {0};
    bool ok = true;
    for (uint32_t row = 0; ok && row < scope->length; row++) {
        buffer_clear(&text);
        ok = template_expand(expr, scope, row, &text, error);
        const char *word = ok ? arena_text(scope->arena, buffer_text(&text), text.size) : NULL;
        ok = ok && (word || fail_memory(error));
        column[row] = value_of_word(word);
    }
    buffer_free(&text);
    return ok;
}

bool expr_eval(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = scope->length;
    switch (expr->kind) {
    case EXPR_CONSTANT:
        EACH_ROW column[row] = expr->constant;
        return true;
    case EXPR_NAME:
        EACH_ROW column[row] = scope_value(scope, expr->slot, row);
        return true;
    case EXPR_LIST:
        return eval_list(expr, scope, column, error);
    case EXPR_ELEMENT:
        return eval_element(expr, scope, column, error);
    case EXPR_TEMPLATE:
    case EXPR_PLACEHOLDER:
        return eval_template(expr, scope, column, error);
    case EXPR_UNIFORM:
    case EXPR_RANDRANGE:
    case EXPR_NORMAL:
        return eval_draw(expr, scope, column, error);
    case EXPR_CHOICE:
        return eval_choice(expr, scope, column, error);
    default:
        return eval_arithmetic(expr, scope, column, error);
    }
}
