/* A GPU thread runs a tape on several pixels of a column, its lanes, and so reads and dispatches each step
 * once for all of them. The last result stays in the thread's own registers. */
#pragma once

#include "ops/core/gpu_filter.cuh"
#include "ops/core/lane_arithmetic.cuh"

/* The tape's lowest registers are its busiest, and lie in shared memory. The rest spill to local memory. */
enum { SHARED_REGISTERS = 3, SPILLED_REGISTERS = 16 };

typedef struct {
    double *shared; /* this thread's first; its others are FILTER_BLOCK_THREADS apart */
    double *spilled;
} LaneRegisters;

KERNEL_FN void load_lanes(LaneRegisters registers, ptrdiff_t number, double *values) {
    if (number < SHARED_REGISTERS)
        ALL_LANES values[lane] = registers.shared[(number * TAPE_LANES + lane) * FILTER_BLOCK_THREADS];
    else
        ALL_LANES values[lane] = registers.spilled[(number - SHARED_REGISTERS) * TAPE_LANES + lane];
}

KERNEL_FN void store_lanes(LaneRegisters registers, ptrdiff_t number, const double *values) {
    if (number < SHARED_REGISTERS)
        ALL_LANES registers.shared[(number * TAPE_LANES + lane) * FILTER_BLOCK_THREADS] = values[lane];
    else
        ALL_LANES registers.spilled[(number - SHARED_REGISTERS) * TAPE_LANES + lane] = values[lane];
}

/* Turns the last result into the step's first operand. */
KERNEL_FN void fetch_first(LaneRegisters registers, TapeStep step, double *last) {
    if (step.operands[0] < OPERAND_LAST)
        load_lanes(registers, step.operands[0], last);
    else if (step.operands[0] == OPERAND_CONSTANT)
        ALL_LANES last[lane] = step.constant;
}

KERNEL_FN void fetch_other(LaneRegisters registers, TapeStep step, int place, const double *last,
                           double *values) {
    if (step.operands[place] < OPERAND_LAST)
        load_lanes(registers, step.operands[place], values);
    else
        ALL_LANES values[lane] = step.operands[place] == OPERAND_LAST ? last[lane] : step.constant;
}

KERNEL_FN bool is_sum_or_product(TapeStep step) {
    return step.operation >= ARITHMETIC_ADD && step.operation <= ARITHMETIC_MULTIPLY;
}

/* Most steps are these, and they work on the last result in place. */
KERNEL_FN void run_sum_or_product(TapeStep step, LaneRegisters registers, double *last) {
    bool swaps = step.operands[1] == OPERAND_LAST || step.operands[0] == OPERAND_CONSTANT;
    int own = swaps ? step.operands[1] : step.operands[0];
    int other = swaps ? step.operands[0] : step.operands[1];
    bool multiplies = step.operation == ARITHMETIC_MULTIPLY;
    bool subtracts = step.operation == ARITHMETIC_SUBTRACT;
    if (own != OPERAND_LAST)
        load_lanes(registers, own, last);
    if (other == OPERAND_CONSTANT) {
        /* Either the product or the sum is exact, so fusing them changes nothing. No step subtracts a
         * constant. */
        double factor = multiplies ? step.constant : subtracts ? -1 : 1;
        double term = multiplies ? 0 : step.constant;
        ALL_LANES last[lane] = fma(last[lane], factor, term);
        return;
    }
    if (other == own && multiplies) {
        ALL_LANES last[lane] *= last[lane];
        return;
    }
    if (other == own) {
        ALL_LANES last[lane] *= subtracts ? 0 : 2;
        return;
    }
    double values[TAPE_LANES];
    load_lanes(registers, other, values);
    if (multiplies)
        ALL_LANES last[lane] *= values[lane];
    else if (subtracts && swaps)
        ALL_LANES last[lane] = values[lane] - last[lane];
    else
        ALL_LANES last[lane] = fma(values[lane], subtracts ? -1.0 : 1.0, last[lane]);
}

KERNEL_FN void run_any_step(TapeStep step, const TapeContext *context, LaneRegisters registers, int32_t x,
                            int32_t top, int32_t last_row, double *last) {
    double second[TAPE_LANES];
    double third[TAPE_LANES];
    int32_t y[TAPE_LANES];
    int operation = step.operation;
    if (operation == TAPE_X || operation == TAPE_Y) {
        double start = operation == TAPE_X ? x : top;
        double offset = operation == TAPE_X ? context->offset_x : context->offset_y;
        ALL_LANES last[lane] = fma((double)lane, truth(operation == TAPE_Y), start) + offset;
    } else if (operation < ARITHMETIC_ADD) {
        fetch_first(registers, step, last);
        if (!try_function(operation, last))
            tape_step(step, context, TAPE_LANES, x, y, last, last, last, last);
    } else if (operation == ARITHMETIC_DIVIDE && step.operands[1] == OPERAND_CONSTANT) {
        fetch_first(registers, step, last);
        divide_lanes(last, step.constant);
    } else if (operation >= ARITHMETIC_CLAMP && operation <= ARITHMETIC_SELECT) {
        fetch_other(registers, step, 2, last, third);
        fetch_other(registers, step, 1, last, second);
        fetch_first(registers, step, last);
        tape_step(step, context, TAPE_LANES, x, y, last, second, third, last);
    } else {
        fetch_other(registers, step, 1, last, second);
        fetch_first(registers, step, last);
        ALL_LANES y[lane] = MIN(top + (int32_t)lane, last_row);
        if (operation != ARITHMETIC_ATAN2 || !try_angles(last, second))
            tape_step(step, context, TAPE_LANES, x, y, last, second, second, last);
    }
}

KERNEL_FN void finish_step(TapeStep step, LaneRegisters registers, double *last) {
    if (!step.stays_finite)
        zero_unless_finite(last);
    if (step.is_kept)
        store_lanes(registers, step.target, last);
}

/* For the pixels from (x, top) down. Lanes past `last_row` give results of no meaning. */
KERNEL_FN void run_tape_lanes(const Tape *tape, const TapeContext *context, LaneRegisters registers,
                              int32_t x, int32_t top, int32_t last_row) {
    double last[TAPE_LANES] = {0};
    const TapeStep *next = tape_steps(tape);
    const TapeStep *end = next + tape->step_count;
    TapeStep step = tape_load_step(next);
    for (;;) {
        run_any_step(step, context, registers, x, top, last_row, last);
        for (;;) {
            if (step.is_scaled) {
                step = tape_load_step(++next);
                ALL_LANES last[lane] *= step.constant;
            }
            if (step.is_shifted) {
                step = tape_load_step(++next);
                ALL_LANES last[lane] += step.constant;
            }
            finish_step(step, registers, last);
            if (++next == end)
                return;
            step = tape_load_step(next);
            if (!is_sum_or_product(step))
                break;
            run_sum_or_product(step, registers, last);
        }
    }
}
