/* A repeated shape's expressions as terms (see tape_builder.h), which here differ from one repetition to the
 * next. It takes only numbers, lists of them and picks among words, and only what the job's evaluator would
 * work out alike. False means that an expression is beyond that, not that it is wrong. */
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

/* A value may also be a word that is picked anew in each repetition. */
typedef struct {
    Value place;
    const ValueList *options;
} PickedWord;

/* NULL for a value of another kind. */
const PickedWord *value_picked_word(Value value);
/* A number or a term. */
bool value_is_scalar(Value value);
/* NULL when memory runs out. */
const PickedWord *repeat_terms_only_word(RepeatTerms *terms, Value word);

bool is_same_in_all_repetitions(const RepeatTerms *terms, const Expr *expr);
bool repeat_terms_lower(RepeatTerms *terms, const Expr *expr, Value *result);
