/* Finds the steps of a tape that depend on x alone, so that the CPU can work them out once for many rows. In
 * `sin(9 * x) * y` those are X, MULTIPLY and SIN, and SIN's values must be saved for the later rows. */
#pragma once

#include "ops/core/tape.h"

/* A step's role is one of these, or else the number of the slot that saves its values. */
enum { MAX_COLUMN_SLOTS = 16, COLUMN_UNSAVED = MAX_COLUMN_SLOTS, NOT_BY_COLUMN };

static inline int operand_register(const TapeStep *step, int place) {
    return step->operands[place] == OPERAND_LAST ? step[-1].target : step->operands[place];
}

/* Gives each step a role, and returns how many slots they use. */
uint32_t find_column_steps(const Tape *tape, uint8_t *roles);
