/* Runs an expression for each row of a column. Numbers go through vector loops; anything else goes a row at a
 * time through lists.c. */
#include "pipeline/expr/eval.h"

#include "pipeline/expr/draws.h"
#include "pipeline/expr/lists.h"
#include "pipeline/expr/template.h"

#define EACH_ROW for (size_t row = 0; row < length; row++)
/* Keeps a large frame off the stack of the recursion that does not need it. */
#define OWN_FRAME __attribute__((noinline))

/* What a column holds, so that its user need not look. */
typedef enum { FAILED, ONLY_NUMBERS, ANY_VALUES } Outcome;

static Outcome eval(const Expr *expr, const Scope *scope, Value *column, Evaluation *run);

static Outcome look_at(const Value *column, uint32_t length) {
    uint64_t others = 0;
    EACH_ROW others |= bits_of_double(value_is_number(column[row]) ? 0.0 : 1.0);
    return others ? ANY_VALUES : ONLY_NUMBERS;
}

static Outcome fill(Value *column, uint32_t length, Value value) {
    EACH_ROW column[row] = value;
    return value_is_number(value) ? ONLY_NUMBERS : ANY_VALUES;
}

static bool is_same_in_all_rows(const Expr *expr, const Scope *scope) {
    return expr->kind == EXPR_CONSTANT ||
           (expr->kind == EXPR_NAME && expr->slot != SLOT_REPETITION && expr->slot < scope->first_let);
}

static Outcome eval_name(const Expr *expr, const Scope *scope, Value *column) {
    uint32_t length = scope->length;
    if (is_same_in_all_rows(expr, scope))
        return fill(column, length, scope->values[expr->slot]);
    if (expr->slot == SLOT_REPETITION || scope->let_rows)
        EACH_ROW column[row] = scope_value(scope, expr->slot, row);
    else
        EACH_ROW column[row] = scope->lets[expr->slot - scope->first_let][row];
    return look_at(column, length);
}

/* With typed numbers and true and false made plain. */
static Outcome eval_numeric(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    uint32_t length = scope->length;
    Outcome outcome = eval(expr, scope, column, run);
    if (outcome != ANY_VALUES || value_list(column[0]))
        return outcome;
    if (is_same_in_all_rows(expr, scope))
        return fill(column, length, value_as_number(column[0]));
    EACH_ROW column[row] = value_as_number(column[row]);
    return look_at(column, length);
}

static bool eval_numbers(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    Outcome outcome = eval_numeric(expr, scope, column, run);
    for (uint32_t row = 0; outcome == ANY_VALUES && row < scope->length; row++)
        if (!value_is_number(column[row]))
            return fail_at(run->error, expr->at, "expected a number, not %s",
                           value_summary(column[row]).text);
    return outcome != FAILED;
}

/* `column` is the first operand and the result. Those that the operation does not take are `column` too. */
static Outcome combine(const Expr *expr, uint32_t length, Value *column, const Value *second,
                       const Value *third, Outcome operands, Evaluation *run) {
    if (operands == ONLY_NUMBERS) {
        if (arithmetic_run(EXPR_SPECS[expr->kind].operation, length, column, column, second, third))
            return ONLY_NUMBERS;
        bool has_zero = false;
        EACH_ROW has_zero |= second[row] == 0;
        fail_arithmetic(expr, !has_zero, run->error);
        return FAILED;
    }
    uint32_t count = 1U + (second != column) + (third != column);
    EACH_ROW {
        if (!values_combine(run, expr, (const Value[]){column[row], second[row], third[row]}, count,
                            &column[row]))
            return FAILED;
    }
    return ANY_VALUES;
}

static Outcome both(Outcome a, Outcome b) {
    return a && b ? MAX(a, b) : FAILED;
}

/* A function of up to three values, a row at a time. */
OWN_FRAME static Outcome eval_function(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    uint32_t length = scope->length;
    Value operands[3][COLUMN_LENGTH];
    for (uint32_t i = 0; i < expr->operand_count; i++)
        if (!eval(expr->operands[i], scope, operands[i], run))
            return FAILED;
    EACH_ROW {
        Value arguments[3] = {0, 0, 0};
        for (uint32_t i = 0; i < expr->operand_count; i++)
            arguments[i] = operands[i][row];
        const ExternalFunction *function = expr->function;
        if (!function && !values_apply(run, expr, arguments, &column[row]))
            return FAILED;
        if (!function)
            continue;
        ExternalCall call = {arguments, run->arena, scope->files, expr->at, function->context};
        if (!function->call(&call, &column[row], run->error)) {
            run->error->at = expr->at;
            return FAILED;
        }
    }
    return look_at(column, length);
}

static Outcome eval_arithmetic(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    const ExprSpec *spec = &EXPR_SPECS[expr->kind];
    if (expr->operand_count == 1 && spec->most == ANY_COUNT)
        return eval_function(expr, scope, column, run);
    Outcome outcome = eval_numeric(expr->operands[0], scope, column, run);
    if (outcome && expr->operand_count == 1)
        return combine(expr, scope->length, column, column, column, outcome, run);
    Value second[COLUMN_LENGTH];
    Value third[COLUMN_LENGTH];
    bool takes_three = spec->least == 3;
    for (uint32_t i = 1; outcome && i < expr->operand_count; i++) {
        outcome = both(outcome, eval_numeric(expr->operands[i], scope, second, run));
        if (outcome && takes_three)
            outcome = both(outcome, eval_numeric(expr->operands[++i], scope, third, run));
        if (outcome)
            outcome =
                combine(expr, scope->length, column, second, takes_three ? third : column, outcome, run);
    }
    return outcome;
}

static Outcome eval_comparison(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    uint32_t length = scope->length;
    Value right[COLUMN_LENGTH];
    Outcome outcome = eval(expr->operands[0], scope, column, run);
    outcome = outcome ? both(outcome, eval(expr->operands[1], scope, right, run)) : FAILED;
    if (outcome != ANY_VALUES)
        return outcome ? combine(expr, length, column, right, column, outcome, run) : FAILED;
    EACH_ROW {
        if (!values_compare(run, expr, column[row], right[row], &column[row]))
            return FAILED;
    }
    return ONLY_NUMBERS;
}

typedef struct {
    uint8_t items[COLUMN_LENGTH];
    uint32_t count;
} RowList;

/* Sorts the rows into those where the column is false, and those where it is true. */
static void split_by_truth(const Value *column, uint32_t length, RowList *sides) {
    sides[0].count = sides[1].count = 0;
    EACH_ROW {
        RowList *side = &sides[value_is_number(column[row]) ? column[row] != 0 : value_is_true(column[row])];
        side->items[side->count++] = (uint8_t)row;
    }
}

/* Sets only these rows of the column, so the others can neither fail nor read a file. */
OWN_FRAME static bool eval_in_rows(const Expr *expr, const Scope *scope, const RowList *rows, Value *column,
                                   Evaluation *run) {
    if (rows->count == 0 || rows->count == scope->length)
        return !rows->count || eval(expr, scope, column, run);
    PickedScope picked;
    Value values[COLUMN_LENGTH] = {0};
    scope_pick(scope, rows->items, rows->count, &picked);
    if (!eval(expr, &picked.scope, values, run))
        return false;
    for (uint32_t i = 0; i < rows->count; i++)
        column[rows->items[i]] = values[i];
    return true;
}

static Outcome eval_logic(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    uint32_t length = scope->length;
    if (!eval(expr->operands[0], scope, column, run))
        return FAILED;
    if (expr->kind == EXPR_NOT) {
        EACH_ROW column[row] = !value_is_true(column[row]);
        return ONLY_NUMBERS;
    }
    RowList sides[2];
    split_by_truth(column, length, sides);
    bool ok = eval_in_rows(expr->operands[1], scope, &sides[expr->kind != EXPR_OR], column, run) &&
              (expr->kind != EXPR_IF || eval_in_rows(expr->operands[2], scope, &sides[0], column, run));
    return ok ? look_at(column, length) : FAILED;
}

/* The steps of a comprehension, from all rows of its scope, gathered into columns of their own. */
typedef struct {
    RowList rows; /* of the scope */
    uint32_t places[COLUMN_LENGTH];
    const Value *sources; /* by row of the scope, as are the results */
    ValueList *results[COLUMN_LENGTH];
} LoopSteps;

OWN_FRAME static bool run_steps(const Expr *expr, const Scope *scope, LoopSteps *steps, Evaluation *run) {
    uint32_t length = steps->rows.count;
    const uint8_t *rows = steps->rows.items;
    PickedScope inner;
    scope_pick(scope, rows, length, &inner);
    inner.scope.loop_count = expr->slot + 1U;
    RowList sides[2];
    sides[1].count = length;
    EACH_ROW {
        inner.loops[expr->slot][row] = value_list(steps->sources[rows[row]])->items[steps->places[row]];
        inner.nestings[row] = nesting_enter(inner.nestings[row], NESTING_LOOP, steps->places[row]);
        sides[1].items[row] = (uint8_t)row;
    }
    Value values[COLUMN_LENGTH];
    if (!evaluation_spend(run, expr, (uint64_t)length * expr->weight))
        return false;
    if (expr->operand_count == 3) {
        if (!eval(expr->operands[2], &inner.scope, values, run))
            return false;
        split_by_truth(values, length, sides);
    }
    if (!eval_in_rows(expr->operands[1], &inner.scope, &sides[1], values, run))
        return false;
    for (uint32_t i = 0; i < sides[1].count; i++) {
        ValueList *result = steps->results[rows[sides[1].items[i]]];
        result->items[result->count++] = values[sides[1].items[i]];
    }
    steps->rows.count = 0;
    return true;
}

static bool start_steps(const Expr *expr, const Scope *scope, LoopSteps *steps, size_t row, Evaluation *run) {
    const ValueList *source = value_list(steps->sources[row]);
    if (!source)
        return fail_at(run->error, expr->operands[0]->at, "for goes through a list, as range(n), not %s",
                       value_summary(steps->sources[row]).text);
    steps->results[row] = list_new(run, expr, source->count);
    if (!steps->results[row])
        return false;
    steps->results[row]->count = 0;
    for (uint32_t place = 0; place < source->count; place++) {
        steps->places[steps->rows.count] = place;
        steps->rows.items[steps->rows.count++] = (uint8_t)row;
        if (steps->rows.count == COLUMN_LENGTH && !run_steps(expr, scope, steps, run))
            return false;
    }
    return true;
}

OWN_FRAME static bool eval_comprehension(const Expr *expr, const Scope *scope, Value *column,
                                         Evaluation *run) {
    uint32_t length = scope->length;
    LoopSteps steps = {.sources = column};
    bool ok = eval(expr->operands[0], scope, column, run);
    EACH_ROW ok = ok && start_steps(expr, scope, &steps, row, run);
    ok = ok && (!steps.rows.count || run_steps(expr, scope, &steps, run));
    EACH_ROW {
        column[row] = value_of_list(steps.results[row]);
        ok = ok && (expr->kind == EXPR_OUTER_FOR ? list_join(run, expr, steps.results[row], &column[row])
                                                 : list_weigh(run, expr, steps.results[row]));
    }
    return ok;
}

/* Where the arguments cannot differ, they are worked out for one row only. */
OWN_FRAME static bool eval_draw(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    const Expr *last = expr->operands[expr->operand_count - 1];
    Scope arguments = *scope;
    if (is_same_in_all_rows(expr->operands[0], scope) && is_same_in_all_rows(last, scope))
        arguments.length = 1;
    Value second[COLUMN_LENGTH];
    if (expr->operand_count == 1)
        fill(column, arguments.length, 0);
    else if (!eval_numbers(expr->operands[0], &arguments, column, run))
        return false;
    return eval_numbers(last, &arguments, second, run) &&
           draw_numbers(expr, scope, arguments.length == 1, column, second, run->error);
}

OWN_FRAME static Outcome eval_choice(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    uint32_t length = scope->length;
    Value other[COLUMN_LENGTH];
    DrawBits bits;
    draw_bits(scope, expr, &bits);
    if (!eval(expr->operands[0], scope, column, run))
        return FAILED;
    for (uint32_t i = 1; i < expr->operand_count; i++) {
        if (!eval(expr->operands[i], scope, other, run))
            return FAILED;
        for (uint32_t row = 0; expr->kind == EXPR_CHOICE && row < length; row++)
            column[row] = draw_below(bits.first[row], expr->operand_count) == i ? other[row] : column[row];
    }
    if (expr->kind == EXPR_WEIGHTED_CHOICE && !draw_weighted(expr, &bits, length, column, other, run))
        return FAILED;
    for (uint32_t row = 0; expr->operand_count == 1 && row < length; row++) {
        const ValueList *list = value_list(column[row]);
        if (list && !list->count)
            return (Outcome)fail_at(run->error, expr->at, "choice has nothing to pick from an empty list");
        if (list)
            column[row] = list->items[draw_below(bits.first[row], list->count)];
    }
    return look_at(column, length);
}

static ValueList *list_in_row(uint8_t *lists, size_t list_nbytes, size_t row) {
    return (ValueList *)(void *)(lists + row * list_nbytes);
}

/* A list or a row. */
static bool eval_list(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    uint32_t length = scope->length;
    uint32_t count = expr->operand_count;
    size_t list_nbytes = sizeof(ValueList) + count * sizeof(Value);
    if (count > MAX_LIST_WEIGHT)
        return fail_at(run->error, expr->at, "the list is over the limit of 1 million values");
    uint8_t *lists = arena_alloc(run->arena, length * list_nbytes);
    if (!lists)
        return fail_memory(run->error);
    Outcome items = ONLY_NUMBERS;
    for (uint32_t i = 0; i < count; i++) {
        items = both(items, eval(expr->operands[i], scope, column, run));
        if (!items)
            return false;
        UNROLL
        EACH_ROW list_in_row(lists, list_nbytes, row)->items[i] = column[row];
    }
    EACH_ROW {
        ValueList *list = list_in_row(lists, list_nbytes, row);
        list->count = list->weight = count;
        column[row] = value_box(expr->kind == EXPR_ROW ? VALUE_TAG_ROW : VALUE_TAG_LIST, list);
        if (items == ANY_VALUES && !list_weigh(run, expr, list))
            return false;
    }
    return true;
}

static bool eval_template(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    Buffer text = {0};
    bool ok = true;
    const Expr *bare = template_bare_name(expr);
    for (uint32_t row = 0; ok && row < scope->length; row++) {
        column[row] = bare ? scope_value(scope, bare->slot, row) : 0;
        if (value_word(column[row]))
            continue;
        buffer_clear(&text);
        ok = template_expand(expr, scope, row, &text, run->error);
        const char *word = ok ? arena_text(run->arena, buffer_text(&text), text.size) : NULL;
        ok = ok && (word || fail_memory(run->error));
        column[row] = value_of_word(word);
    }
    buffer_free(&text);
    return ok;
}

static Outcome eval(const Expr *expr, const Scope *scope, Value *column, Evaluation *run) {
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return fill(column, scope->length, expr->constant);
    case EXPR_NAME:
        return eval_name(expr, scope, column);
    case EXPR_LOOP_NAME:
        return look_at(memcpy(column, scope->loops[expr->slot], scope->length * sizeof(Value)),
                       scope->length);
    case EXPR_LIST:
    case EXPR_ROW:
        return eval_list(expr, scope, column, run) ? ANY_VALUES : FAILED;
    case EXPR_TEMPLATE:
    case EXPR_PLACEHOLDER:
        return eval_template(expr, scope, column, run) ? ANY_VALUES : FAILED;
    case EXPR_FOR:
    case EXPR_OUTER_FOR:
        return eval_comprehension(expr, scope, column, run) ? ANY_VALUES : FAILED;
    case EXPR_UNIFORM:
    case EXPR_RANDRANGE:
    case EXPR_NORMAL:
        return eval_draw(expr, scope, column, run) ? ONLY_NUMBERS : FAILED;
    case EXPR_CHOICE:
    case EXPR_WEIGHTED_CHOICE:
        return eval_choice(expr, scope, column, run);
    case EXPR_NOT:
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_IF:
        return eval_logic(expr, scope, column, run);
    default:
        if (expr_is(expr, EXPR_IS_ARITHMETIC))
            return eval_arithmetic(expr, scope, column, run);
        return (expr_is(expr, EXPR_IS_COMPARISON) ? eval_comparison : eval_function)(expr, scope, column,
                                                                                     run);
    }
}

/* The limit on steps is each row's own, so that it does not depend on how rows are grouped. */
OWN_FRAME static bool eval_each_row_alone(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    for (uint32_t row = 0; row < scope->length; row++) {
        Evaluation run = {scope->arena, error, 0};
        if (!eval_in_rows(expr, scope, &(RowList){{(uint8_t)row}, 1}, column, &run))
            return false;
    }
    return true;
}

bool expr_eval(const Expr *expr, const Scope *scope, Value *column, Error *error) {
    Evaluation run = {scope->arena, error, 0};
    return !scope->length || eval(expr, scope, column, &run) ||
           (run.steps > MAX_EXPR_STEPS && scope->length > 1 &&
            eval_each_row_alone(expr, scope, column, error));
}
