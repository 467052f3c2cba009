/* A repeated shape's expressions as terms (see tape_builder.h), which here differ from one repetition to the
 * next. It takes only numbers and lists of them, and only what the job's evaluator would work out alike.
 * False means that an expression is beyond that, not that it is wrong. */
#pragma once

#include "ops/core/mark_tape.h"
#include "pipeline/expr/scope.h"
#include "pipeline/item/tape_builder.h"

typedef struct {
    TapeBuilder builder;
    const Scope *scope; /* of one row, outside any group */
    MarkTape *marks;    /* gets the draws */
    uint32_t draw_count;
    Value lets[MAX_LETS];
} RepeatTerms;

bool is_same_in_all_repetitions(const RepeatTerms *terms, const Expr *expr);
bool repeat_terms_lower(RepeatTerms *terms, const Expr *expr, Value *result);
