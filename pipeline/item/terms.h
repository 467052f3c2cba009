/* What a formula does to values that may hold terms (see tape_builder.h): the counterpart of expr/lists.h.
 * A colour's name stands for its samples here, since the image's layout is known. */
#pragma once

#include "pipeline/expr/lists.h"
#include "pipeline/item/tape_builder.h"

typedef struct {
    TapeBuilder builder;
    Evaluation run;
    Layout layout; /* of the result */
} Terms;

/* Whether it is the same for every pixel. */
bool terms_are_known(Value value);
/* Errors point at `expr`. */
bool terms_list(Terms *terms, const Expr *expr, const Value *items, uint32_t count, Value *result);
/* A number or a term, or a list. */
bool terms_numeric(Terms *terms, const Expr *expr, Value value, Value *result);
bool terms_scalar(Terms *terms, const Expr *expr, Value value, Value *result);
/* Element by element. */
bool terms_combine(Terms *terms, const Expr *expr, Arithmetic operation, const Value *operands, int count,
                   Value *result);
/* By the term `place`: of two options by its truth with `by_truth`, and else as an index. */
bool terms_choose(Terms *terms, const Expr *expr, Value place, bool by_truth, const Value *options,
                  uint32_t count, Value *result);
