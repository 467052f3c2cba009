/* Collects a formula's steps as a graph, and lays out those that its results need as a tape.
 * A Value here may also be a term: the result of a step, which differs from pixel to pixel. */
#pragma once

#include "ops/core/tape.h"
#include "pipeline/base/key_table.h"
#include "pipeline/expr/value.h"

/* Zeroed at first, but for the last three members. After a fault the calls do nothing but return 0. */
typedef struct {
    KeyTable nodes; /* so that equal steps are one */
    Buffer tables;
    bool failed;
    Arena *arena;
    Position at; /* of the formula */
    Error *error;
} TapeBuilder;

bool value_is_term(Value value);
uint32_t term_number(Value term);

/* The operands are numbers or terms. Arithmetic on numbers alone is done at once. */
Value builder_step(TapeBuilder *builder, TapeStep model, const Value *operands, int count);
Value builder_arithmetic(TapeBuilder *builder, Arithmetic operation, Value a, Value b);
Value builder_select(TapeBuilder *builder, Value condition, Value if_true, Value if_false);
/* One of `count` numbers or terms, by a term that counts from 0, or from the end if negative; else 0. */
Value builder_pick(TapeBuilder *builder, Value place, const Value *options, uint32_t count);

/* `header` has all but what follows from the steps. The tape lies in the arena; NULL on an error. */
const Tape *builder_finish(TapeBuilder *builder, Tape header, const Value *results);
/* The same for any count of results, whose registers go in `registers` and not in the header. */
Tape *builder_lay_out(TapeBuilder *builder, Tape header, const Value *results, int count, uint8_t *registers);
void builder_free(TapeBuilder *builder);
