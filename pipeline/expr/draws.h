/* Random bits for a column of repetitions. */
#pragma once

#include "pipeline/expr/expr.h"

typedef struct {
    uint64_t first[COLUMN_LENGTH], second[COLUMN_LENGTH];
} DrawBits;

void draw_bits(const Scope *scope, uint64_t site, DrawBits *bits);

/* In [0, 1). */
static inline double draw_fraction(uint64_t bits) {
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

/* In [0, count). */
static inline uint64_t draw_below(uint64_t bits, uint64_t count) {
    return (uint64_t)(((__uint128_t)bits * count) >> 64);
}
