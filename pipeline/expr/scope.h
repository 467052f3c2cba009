/* What an expression sees as it runs: one item's values, and a column of rows that differ in their
 * repetition, their `let` values and their draws. */
#pragma once

#include "pipeline/expr/draw_rules.h"
#include "pipeline/expr/expr.h"

typedef struct {
    const Value *values; /* by slot, below first_let */
    Value (*lets)[COLUMN_LENGTH];
    uint32_t first_let;
    uint32_t length; /* of the column */
    uint64_t seed;
    uint32_t index;
    uint32_t first_repetition;
    const DrawKey *keys; /* by keying, for the draws that seed and index do not key */
    uint64_t nesting;    /* goes into every draw's site; 0 outside groups, comprehensions and retries */
    /* Each of these is NULL, or has room for a whole column. */
    const uint32_t *repetitions;   /* each row's `i`, in place of first_repetition + row */
    const uint64_t *nestings;      /* each row's, in place of `nesting` */
    const uint8_t *let_rows;       /* where each row's values lie in `lets` */
    Value (*loops)[COLUMN_LENGTH]; /* the names of the comprehensions around, outermost first */
    uint32_t loop_count;
    Arena *arena;           /* for the words and lists that it makes */
    struct InputLog *files; /* for external functions */
} Scope;

static inline uint32_t scope_repetition(const Scope *scope, size_t row) {
    return scope->repetitions ? scope->repetitions[row] : scope->first_repetition + (uint32_t)row;
}

static inline uint64_t scope_nesting(const Scope *scope, size_t row) {
    return scope->nestings ? scope->nestings[row] : scope->nesting;
}

static inline DrawKey scope_draw_key(const Scope *scope, const Expr *draw) {
    return draw->keying ? scope->keys[draw->keying->place] : (DrawKey){scope->seed, scope->index};
}

static inline Value scope_value(const Scope *scope, uint32_t slot, size_t row) {
    if (slot == SLOT_REPETITION)
        return scope_repetition(scope, row);
    if (slot < scope->first_let)
        return scope->values[slot];
    return scope->lets[slot - scope->first_let][scope->let_rows ? scope->let_rows[row] : row];
}

typedef enum { NESTING_LOOP, NESTING_GROUP, NESTING_TRY } NestingKind;

/* The nesting inside step `number` of a comprehension, a group or a retry. Part of the output format. */
static inline uint64_t nesting_enter(uint64_t outer, NestingKind kind, uint32_t number) {
    /* One output of SplitMix64. */
    uint64_t mixed = outer + (((uint64_t)kind << 32 | number) + 1) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

/* A scope whose rows are picked from another's. It points into itself, so it must not be copied. */
typedef struct {
    Scope scope;
    uint32_t repetitions[COLUMN_LENGTH];
    uint64_t nestings[COLUMN_LENGTH];
    uint8_t let_rows[COLUMN_LENGTH];
    Value loops[MAX_LOOP_DEPTH][COLUMN_LENGTH];
} PickedScope;

/* Row k of the result is row rows[k] of `from`. A row may be picked several times. */
void scope_pick(const Scope *from, const uint8_t *rows, uint32_t count, PickedScope *picked);
