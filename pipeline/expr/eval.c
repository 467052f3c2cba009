/* Runs an expression for each row of a column. */
#include "pipeline/base/exact_math.h"
#include "pipeline/expr/draws.h"
#include "pipeline/expr/template.h"

#define EACH_ROW for (size_t row = 0; row < length; row++)

static bool always_gives_number(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT ? value_is_number(expr->constant)
                                       : expr->kind >= EXPR_NEGATE && expr->kind != EXPR_CHOICE;
}

static bool eval_numbers(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = always_gives_number(expr) ? 0 : scope->length;
    if (!expr_eval(expr, scope, column, error))
        return false;
    EACH_ROW {
        if (!value_is_number(column[row]))
            return fail_at(error, expr->at, "expected a number, not %s", value_summary(column[row]).text);
    }
    return true;
}

/* x - x is 0 unless x is infinite or not a number; this form needs no branch per row. */
static bool check_finite(const Expr *expr, uint32_t length, const Value *column, Error *error) {
    uint64_t any_bits = 0;
    EACH_ROW {
        Value same = column[row];
        any_bits |= (ValueBits){.value = column[row] - same}.bits;
    }
    return !any_bits || fail_at(error, expr->at, "the result here is not a finite number");
}

/* As in Python, the remainder takes the divisor's sign. */
static double modulo(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

KERNEL_FN double combine(ExprKind kind, double a, double b) {
    switch (kind) {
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

KERNEL_FN double apply(ExprKind kind, double x) {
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
    case EXPR_SIN:
        return exact_sin(x);
    default:
        return exact_cos(x);
    }
}

/* The commonest operations get loops of their own, which become vector code. */
static void combine_columns(ExprKind kind, uint32_t length, Value *column, const Value *right) {
    if (kind == EXPR_ADD)
        EACH_ROW column[row] += right[row];
    else if (kind == EXPR_SUBTRACT)
        EACH_ROW column[row] -= right[row];
    else if (kind == EXPR_MULTIPLY)
        EACH_ROW column[row] *= right[row];
    else if (kind == EXPR_DIVIDE)
        EACH_ROW column[row] /= right[row];
    else
        EACH_ROW column[row] = combine(kind, column[row], right[row]);
}

static bool eval_arithmetic(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = scope->length;
    ExprKind kind = expr->kind;
    if (!eval_numbers(expr->operands[0], scope, column, error))
        return false;
    if (kind == EXPR_SQRT)
        EACH_ROW column[row] = sqrt(column[row]);
    else if (expr->operand_count == 1)
        EACH_ROW column[row] = apply(kind, column[row]);
    bool divides = kind == EXPR_DIVIDE || kind == EXPR_FLOOR_DIVIDE || kind == EXPR_MODULO;
    for (uint32_t i = 1; i < expr->operand_count; i++) {
        Value right[COLUMN_LENGTH];
        if (!eval_numbers(expr->operands[i], scope, right, error))
            return false;
        for (uint32_t row = 0; divides && row < length; row++)
            if (right[row] == 0)
                return fail_at(error, expr->at, "division by zero");
        combine_columns(kind, length, column, right);
    }
    return check_finite(expr, length, column, error);
}

static bool check_range(const Expr *expr, double start, double stop, Error *error) {
    if (!value_is_whole(start) || !value_is_whole(stop))
        return fail_at(error, expr->at, "randrange needs whole numbers, not %.15g; use // or round()",
                       value_is_whole(start) ? stop : start);
    return stop > start ||
           fail_at(error, expr->at, "randrange has nothing to pick from %.15g up to %.15g", start, stop);
}

static bool is_same_in_all_rows(const Expr *expr, const Scope *scope) {
    return expr->kind == EXPR_CONSTANT ||
           (expr->kind == EXPR_NAME && expr->slot != SLOT_REPETITION && expr->slot < scope->first_let);
}

/* Fills the rows from `first` up to `end`, which share the draw's arguments `a` and `b`. */
KERNEL_FN bool draw_rows(const Expr *expr, double a, double b, const DrawBits *bits, size_t first, size_t end,
                         Value *column, Error *error) {
    if (expr->kind == EXPR_RANDRANGE) {
        if (!check_range(expr, a, b, error))
            return false;
        uint64_t count = (uint64_t)((int64_t)b - (int64_t)a);
        UNROLL
        for (size_t row = first; row < end; row++)
            column[row] = (double)((int64_t)a + (int64_t)draw_below(bits->first[row], count));
        return true;
    }
    if (expr->kind == EXPR_UNIFORM) {
        UNROLL
        for (size_t row = first; row < end; row++)
            column[row] = a + (b - a) * draw_fraction(bits->first[row]);
    } else {
        for (size_t row = first; row < end; row++)
            column[row] = a + b * (normal_radius(1 - draw_fraction(bits->first[row])) *
                                   exact_sine(360 * draw_fraction(bits->second[row]), 1));
    }
    return check_finite(expr, (uint32_t)(end - first), column + first, error);
}

/* Where the arguments cannot differ, they are worked out for one row only. */
static bool eval_draw(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    const Expr *last = expr->operands[expr->operand_count - 1];
    Scope arguments = *scope;
    if (is_same_in_all_rows(expr->operands[0], scope) && is_same_in_all_rows(last, scope))
        arguments.length = 1;
    uint32_t length = arguments.length;
    Value second[COLUMN_LENGTH];
    if (expr->operand_count == 1)
        EACH_ROW column[row] = 0;
    else if (!eval_numbers(expr->operands[0], &arguments, column, error))
        return false;
    if (!eval_numbers(last, &arguments, second, error))
        return false;
    DrawBits bits;
    draw_bits(scope, expr->site, &bits);
    if (length == 1)
        return draw_rows(expr, column[0], second[0], &bits, 0, scope->length, column, error);
    EACH_ROW {
        if (!draw_rows(expr, column[row], second[row], &bits, row, row + 1, column, error))
            return false;
    }
    return true;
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

static ValueList *list_in_row(uint8_t *lists, size_t list_nbytes, size_t row) {
    return (ValueList *)(void *)(lists + row * list_nbytes);
}

static bool weigh_inner_list(const Expr *expr, ValueList *list, const ValueList *inner, Error *error) {
    list->weight += inner->weight;
    list->depth = MAX(list->depth, inner->depth + 1);
    return (list->weight + expr->operand_count <= MAX_LIST_WEIGHT && list->depth <= MAX_LIST_DEPTH) ||
           fail_at(error, expr->at, "the list is over the limit of 1 million values, nested %d deep",
                   MAX_LIST_DEPTH);
}

static bool eval_list(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    uint32_t length = scope->length;
    uint32_t count = expr->operand_count;
    size_t list_nbytes = sizeof(ValueList) + count * sizeof(Value);
    if (count > MAX_LIST_WEIGHT)
        return fail_at(error, expr->at, "the list is over the limit of 1 million values");
    uint8_t *lists = arena_alloc(scope->arena, length * list_nbytes);
    if (!lists)
        return fail_memory(error);
    for (uint32_t i = 0; i < count; i++) {
        if (!expr_eval(expr->operands[i], scope, column, error))
            return false;
        UNROLL
        EACH_ROW list_in_row(lists, list_nbytes, row)->items[i] = column[row];
        for (uint32_t row = 0; !always_gives_number(expr->operands[i]) && row < length; row++) {
            const ValueList *inner = value_list(column[row]);
            if (inner && !weigh_inner_list(expr, list_in_row(lists, list_nbytes, row), inner, error))
                return false;
        }
    }
    EACH_ROW {
        ValueList *list = list_in_row(lists, list_nbytes, row);
        list->count = count;
        list->weight += count;
        column[row] = value_of_list(list);
    }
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
        EACH_ROW column[row] = scope_value(scope, expr->slot, (uint32_t)row);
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
