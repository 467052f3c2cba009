/* What expressions do to single lists, rows and words. */
#pragma once

#include "pipeline/expr/expr.h"

/* Comprehensions multiply work, so one row of one expression may take only this many steps. */
enum { MAX_EXPR_STEPS = 20 * 1000 * 1000 };

/* One run of an expression. Errors point at the `expr` that each function takes. */
typedef struct {
    Arena *arena;
    Error *error;
    uint64_t steps;
} Evaluation;

bool evaluation_spend(Evaluation *run, const Expr *expr, uint64_t steps);

/* With `count` items to fill in, after which list_weigh follows unless they are all numbers. NULL on an
 * error. */
ValueList *list_new(Evaluation *run, const Expr *expr, size_t count);
bool list_weigh(Evaluation *run, const Expr *expr, ValueList *list);
/* The items of a list of lists, one after another. */
bool list_join(Evaluation *run, const Expr *expr, const ValueList *lists, Value *result);

/* Sets `spreads` for the operands whose elements go one to each of the result's; the others go whole to each.
 * As in NumPy, a point goes whole to each of a list of points. */
void find_spreading(const Value *operands, uint32_t count, bool *spreads);
/* The expression's operation on up to three operands, element by element where they are lists. */
bool values_combine(Evaluation *run, const Expr *expr, const Value *operands, uint32_t count, Value *result);
/* Says why the expression's operation has no result for a second operand of `b`. Returns false. */
bool fail_arithmetic(const Expr *expr, double b, Error *error);
/* A comparison of any two values. */
bool values_compare(Evaluation *run, const Expr *expr, Value a, Value b, Value *result);
/* An element, a member, len, range, stem, folder, or the sum, min, max or hypot of one list. */
bool values_apply(Evaluation *run, const Expr *expr, const Value *operands, Value *result);

/* Errors point at `at`. */
bool row_member(Value row, const char *key, Position at, Value *member, Error *error);

/* Its values are (start + k * step) / scale, so that steps of 0.1 reach 0.3 and not a hair more. */
typedef struct {
    double start, step, scale;
    uint64_t count;
} Range;

/* From [stop], [start, stop] or [start, stop, step]. False for anything else, or a step of 0. */
bool range_make(const Value *arguments, uint32_t count, Range *range);

static inline double range_value(const Range *range, uint64_t place) {
    return (range->start + (double)place * range->step) / range->scale;
}
