#include "ops/formula_cpu_columns.h"

enum { FOLLOWS_X = 1, FOLLOWS_Y = 2 };

/* What a register holds at some point of the tape. */
typedef struct {
    uint32_t step;
    int follows;
} Holder;

static int own_dependence(int operation) {
    if (operation == TAPE_X)
        return FOLLOWS_X;
    bool reads_rows =
        operation == TAPE_Y || operation == TAPE_PLACE || operation == TAPE_PIXEL || operation == TAPE_SAMPLE;
    return reads_rows ? FOLLOWS_Y : 0;
}

static void save(Holder holder, uint8_t *roles, uint32_t *slot_count) {
    if (holder.follows == FOLLOWS_X && roles[holder.step] == COLUMN_UNSAVED)
        roles[holder.step] = (uint8_t)(*slot_count)++;
}

uint32_t find_column_steps(const Tape *tape, uint8_t *roles) {
    Holder holders[MAX_TAPE_REGISTERS] = {0};
    uint32_t slot_count = 0;
    for (uint32_t i = 0; i < tape->step_count && slot_count <= MAX_COLUMN_SLOTS; i++) {
        const TapeStep *step = &tape_steps(tape)[i];
        Holder operands[3] = {0};
        int follows = own_dependence(step->operation);
        for (int place = 0; place < 3; place++) {
            int number = operand_register(step, place);
            if (number < MAX_TAPE_REGISTERS)
                operands[place] = holders[number];
            follows |= operands[place].follows;
        }
        roles[i] = follows == FOLLOWS_X ? COLUMN_UNSAVED : NOT_BY_COLUMN;
        for (int place = 0; place < 3 && follows != FOLLOWS_X; place++)
            save(operands[place], roles, &slot_count);
        holders[step->target] = (Holder){i, follows};
    }
    for (int result = 0; result < tape->result_count; result++)
        save(holders[tape->results[result]], roles, &slot_count);
    if (slot_count <= MAX_COLUMN_SLOTS)
        return slot_count;
    memset(roles, NOT_BY_COLUMN, tape->step_count);
    return 0;
}
