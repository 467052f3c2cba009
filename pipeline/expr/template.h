/* Filling in templates such as frame_{index:05}.ppm. */
#pragma once

#include "pipeline/expr/expr.h"

/* Appends the text for one row of the scope's column. */
bool template_expand(const Expr *expr, const Scope *scope, uint32_t row, Buffer *out, Error *error);
/* Appends `value` as that placeholder would show it. */
bool placeholder_put(const Expr *placeholder, Value value, Buffer *out, Error *error);

static inline Value scope_value(const Scope *scope, uint32_t slot, uint32_t row) {
    if (slot == SLOT_REPETITION)
        return scope->first_repetition + row;
    return slot < scope->first_let ? scope->values[slot] : scope->lets[slot - scope->first_let][row];
}
