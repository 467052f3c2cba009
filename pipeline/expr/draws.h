/* Random draws for a column of rows. */
#pragma once

#include "pipeline/expr/lists.h"
#include "pipeline/expr/scope.h"

/* Only `normal` may read `second`. */
typedef struct {
    uint64_t first[COLUMN_LENGTH], second[COLUMN_LENGTH];
} DrawBits;

void draw_bits(const Scope *scope, const Expr *draw, DrawBits *bits);
/* uniform, randrange or normal. `column` starts as the first argument. With `shared`, all rows take the first
 * row's arguments. */
bool draw_numbers(const Expr *draw, const Scope *scope, bool shared, Value *column, const Value *second,
                  Error *error);
/* Replaces each list in `column` by one of its items. */
bool draw_weighted(const Expr *draw, const DrawBits *bits, uint32_t length, Value *column,
                   const Value *weights, Evaluation *run);

/* In [0, count). */
static inline uint64_t draw_below(uint64_t bits, uint64_t count) {
    return (uint64_t)(((__uint128_t)bits * count) >> 64);
}
