#include "pipeline/expr/scope.h"

void scope_pick(const Scope *from, const uint8_t *rows, uint32_t count, PickedScope *picked) {
    Scope *scope = &picked->scope;
    *scope = *from;
    scope->length = count;
    scope->repetitions = picked->repetitions;
    scope->nestings = picked->nestings;
    scope->let_rows = picked->let_rows;
    scope->loops = picked->loops;
    for (uint32_t row = 0; row < count; row++) {
        picked->repetitions[row] = scope_repetition(from, rows[row]);
        picked->nestings[row] = scope_nesting(from, rows[row]);
        picked->let_rows[row] = from->let_rows ? from->let_rows[rows[row]] : rows[row];
    }
    for (uint32_t loop = 0; loop < from->loop_count; loop++)
        for (uint32_t row = 0; row < count; row++)
            picked->loops[loop][row] = from->loops[loop][rows[row]];
}
