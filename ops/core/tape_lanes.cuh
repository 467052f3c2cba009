/* A GPU thread runs a tape on several pixels of a column, its lanes, and so reads and dispatches each step
 * once for all of them. The last result stays in the thread's own registers. */
#pragma once

#include "ops/core/gpu_filter.cuh"
#include "ops/core/tape.h"

/* The tape's lowest registers are its busiest, and lie in shared memory. The rest spill to local memory. */
enum { TAPE_LANES = 8, SHARED_REGISTERS = 3, SPILLED_REGISTERS = 16 };

typedef struct {
    double *shared; /* this thread's first; its others are FILTER_BLOCK_THREADS apart */
    double *spilled;
} LaneRegisters;

#define ALL_LANES UNROLL for (ptrdiff_t lane = 0; lane < TAPE_LANES; lane++)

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

KERNEL_FN void fetch_lanes(LaneRegisters registers, TapeStep step, int place, const double *last,
                           double *values) {
    if (step.operands[place] < OPERAND_LAST)
        load_lanes(registers, step.operands[place], values);
    else if (step.operands[place] == OPERAND_LAST)
        ALL_LANES values[lane] = last[lane];
    else
        ALL_LANES values[lane] = step.constant;
}

/* finite_or_zero at one cheap instruction a lane: read as a float, the upper half of a double that is not
 * finite is not finite either, and its product with 0 is no number. */
KERNEL_FN void zero_unless_finite(double *values) {
    float doubt = 0;
    ALL_LANES doubt = fmaf(__int_as_float(__double2hiint(values[lane])), 0, doubt);
    if (isnan(doubt))
        ALL_LANES values[lane] = finite_or_zero(values[lane]);
}

/* The doubles of sine_of, with the octant from one product: its sum with 1.5 * 2^32 counts quarter turns from
 * bit 20 up. The bias sends a rest of 45 degrees to -45, as octant_of does. One just under 45 goes there too,
 * and so takes the slow way. */
KERNEL_FN void run_sines(Arithmetic operation, double *values) {
    const double whole = 0x1.8p32;
    double rests[TAPE_LANES];
    uint32_t quadrants[TAPE_LANES];
    bool sure = true;
    ALL_LANES {
        uint64_t bits = bits_of_double(values[lane] * (1.0 / 90) + (whole + 0.5 + 0x1p-19));
        quadrants[lane] = ((uint32_t)bits >> 20) + (operation == ARITHMETIC_COS);
        rests[lane] = fma(-90.0, double_of_bits(bits & ~UINT64_C(0xfffff)) - whole, values[lane]); /* exact */
        sure &= (fabs(values[lane]) < 0x1p30) & (rests[lane] >= -45);
    }
    if (sure)
        ALL_LANES values[lane] = sine_finish(sine_series(rests[lane], quadrants[lane] & 1), rests[lane],
                                             quadrants[lane] & 1, quadrants[lane] & 2);
    else
        ALL_LANES values[lane] = tape_slow_arithmetic(operation, values[lane], 0);
}

/* Either the product or the sum is exact, so fusing them changes nothing. */
KERNEL_FN void run_shortcut(TapeStep step, double *last) {
    double factor = step.shortcut == LAST_TIMES_CONSTANT   ? step.constant
                    : step.shortcut == CONSTANT_MINUS_LAST ? -1
                                                           : 1;
    double term = step.shortcut == LAST_TIMES_CONSTANT   ? -0.0
                  : step.shortcut == LAST_MINUS_CONSTANT ? -step.constant
                                                         : step.constant;
    ALL_LANES last[lane] = fma(last[lane], factor, term);
}

KERNEL_FN void run_any_step(TapeStep step, const TapeContext *context, LaneRegisters registers, int32_t x,
                            int32_t top, int32_t last_row, double *last) {
    double second[TAPE_LANES];
    double third[TAPE_LANES];
    int32_t y[TAPE_LANES];
    switch (step.operation) {
    case TAPE_X:
        ALL_LANES last[lane] = x + context->offset_x;
        return;
    case TAPE_Y:
        ALL_LANES last[lane] = ((double)top + (double)lane) + context->offset_y;
        return;
    case ARITHMETIC_SIN:
    case ARITHMETIC_COS:
        fetch_lanes(registers, step, 0, last, last);
        run_sines((Arithmetic)step.operation, last);
        return;
    case ARITHMETIC_CLAMP:
    case ARITHMETIC_MIX:
    case ARITHMETIC_SELECT:
        fetch_lanes(registers, step, 2, last, third);
        fetch_lanes(registers, step, 1, last, second);
        fetch_lanes(registers, step, 0, last, last);
        tape_step(step, context, TAPE_LANES, x, y, last, second, third, last);
        return;
    default:
        fetch_lanes(registers, step, 1, last, second);
        fetch_lanes(registers, step, 0, last, last);
        ALL_LANES y[lane] = MIN(top + (int32_t)lane, last_row);
        tape_step(step, context, TAPE_LANES, x, y, last, second, second, last);
    }
}

KERNEL_FN void finish_step(TapeStep step, LaneRegisters registers, double *last) {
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
            finish_step(step, registers, last);
            if (++next == end)
                return;
            step = tape_load_step(next);
            if (!step.shortcut)
                break;
            run_shortcut(step, last);
        }
    }
}
