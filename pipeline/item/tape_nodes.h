/* The graph inside a TapeBuilder. A node comes after its operands. */
#pragma once

#include "pipeline/item/tape_builder.h"

#define VALUE_TAG_TERM UINT64_C(0x7ffe000000000000)

typedef struct {
    uint64_t key;
    TapeStep step;
    Value operands[3]; /* at most one is a number */
    int operand_count;
    uint32_t height; /* the most steps between it and one without operands */
    double bound;    /* on its size */
    /* While the tape is laid out. Places count from 1. */
    uint32_t place, last_read;
} Node;

static inline Value term_of(size_t number) {
    return double_of_bits(VALUE_TAG_TERM | number);
}

static inline Node *node_of(const TapeBuilder *builder, Value term) {
    return BUFFER_ITEMS(&builder->nodes.records, Node) + term_number(term);
}

static inline size_t node_count(const TapeBuilder *builder) {
    return BUFFER_COUNT(&builder->nodes.records, Node);
}
