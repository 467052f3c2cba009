/* Proves that a tape's steps cannot fail, from the least and the most that each can give. */
#pragma once

#include "ops/core/mark_tape.h"
#include "pipeline/item/tape_builder.h"

typedef struct {
    double low, high;
    bool is_whole;
} ValueRange;

/* By term, in the builder's arena. NULL if some step might have no result, even one that nothing reads. */
const ValueRange *prove_ranges(const TapeBuilder *builder, const MarkTape *marks);
/* Of a number or a term. */
ValueRange range_of(const ValueRange *ranges, Value value);
