/* A GPU thread runs a tape on several pixels of a column, its lanes, and so reads and dispatches each step
 * once for all of them. The last result stays in the thread's own registers. */
#pragma once

#include "ops/core/gpu_filter.cuh"
#include "ops/core/tape.h"

/* The tape's lowest registers are its busiest, and lie in shared memory. The rest spill to local memory. */
enum { TAPE_LANES = 8, SHARED_REGISTERS = 3, SPILLED_REGISTERS = 16 };

typedef struct __align__(16) {
    double low, high;
}
LanePair;

typedef struct {
    LanePair *shared; /* this thread's first; its others are FILTER_BLOCK_THREADS apart */
    LanePair *spilled;
} LaneRegisters;

#define ALL_LANES UNROLL for (int lane = 0; lane < TAPE_LANES; lane++)

KERNEL_FN void load_pairs(const LanePair *pairs, ptrdiff_t stride, double *values) {
    UNROLL
    for (int lane = 0; lane < TAPE_LANES; lane += 2, pairs += stride) {
        LanePair pair = *pairs;
        values[lane] = pair.low;
        values[lane + 1] = pair.high;
    }
}

KERNEL_FN void store_pairs(LanePair *pairs, ptrdiff_t stride, const double *values) {
    UNROLL
    for (int lane = 0; lane < TAPE_LANES; lane += 2, pairs += stride)
        *pairs = {values[lane], values[lane + 1]};
}

KERNEL_FN void load_lanes(LaneRegisters registers, ptrdiff_t number, double *values) {
    if (number < SHARED_REGISTERS)
        load_pairs(registers.shared + number * (TAPE_LANES / 2) * FILTER_BLOCK_THREADS, FILTER_BLOCK_THREADS,
                   values);
    else
        load_pairs(registers.spilled + (number - SHARED_REGISTERS) * (TAPE_LANES / 2), 1, values);
}

KERNEL_FN void store_lanes(LaneRegisters registers, ptrdiff_t number, const double *values) {
    if (number < SHARED_REGISTERS)
        store_pairs(registers.shared + number * (TAPE_LANES / 2) * FILTER_BLOCK_THREADS, FILTER_BLOCK_THREADS,
                    values);
    else
        store_pairs(registers.spilled + (number - SHARED_REGISTERS) * (TAPE_LANES / 2), 1, values);
}

KERNEL_FN void fetch_lanes(LaneRegisters registers, TapeStep step, int place, const double *last,
                           double *values) {
    if (step.operands[place] < OPERAND_LAST)
        load_lanes(registers, step.operands[place], values);
    else if (step.operands[place] == OPERAND_LAST)
        ALL_LANES values[lane] = last[lane];
    else if (step.operands[place] == OPERAND_CONSTANT)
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

/* The doubles of sine_of, with the octant from one product: a sum with 1.5 * 2^32 holds the count of quarter
 * turns above bit 20. The bias sends a rest of 45 degrees to -45, as octant_of does. A rest just under 45
 * goes there too, and then this returns false. */
KERNEL_FN bool try_sines(bool cosines, int lanes, const double *degrees, double *results) {
    const double whole = 0x1.8p32;
    bool sure = true;
    EACH_LANE {
        uint64_t bits = bits_of_double(degrees[lane] * (1.0 / 90) + (whole + 0.5 + 0x1p-19));
        uint32_t quadrant = ((uint32_t)bits >> 20) + cosines;
        double rest = degrees[lane] - 90 * (double_of_bits(bits & ~UINT64_C(0xfffff)) - whole);
        sure &= (fabs(degrees[lane]) < 0x1p30) & (rest >= -45);
        double sum = 1;
        UNROLL
        for (int n = SINE_FIRST_TERM; n > 0; n -= 2)
            sum = sine_step(sum, rest, quadrant & 1, n);
        results[lane] = sine_finish(sum, rest, quadrant & 1, quadrant & 2);
    }
    return sure;
}

/* Half the lanes at a time, in one copy of the code, which bounds its size and its registers. */
KERNEL_FN void run_dear_step(TapeStep step, const TapeContext *context, int32_t x, int32_t top,
                             int32_t last_row, double *values, double *second, double *third) {
    const int lanes = TAPE_LANES / 2;
#pragma unroll 1
    for (int32_t first = top; first < top + TAPE_LANES; first += lanes) {
        double results[lanes];
        int32_t y[lanes];
        EACH_LANE y[lane] = MIN(first + lane, last_row);
        bool is_wave = step.operation == ARITHMETIC_SIN || step.operation == ARITHMETIC_COS;
        if (!is_wave || !try_sines(step.operation == ARITHMETIC_COS, lanes, values, results))
            tape_step(step, context, lanes, x, y, values, second, third, results);
        EACH_LANE {
            values[lane] = values[lane + lanes];
            values[lane + lanes] = results[lane];
            second[lane] = second[lane + lanes];
            third[lane] = third[lane + lanes];
        }
    }
}

/* Most steps add a constant to the last result, or scale it. They need no operands fetched, and no switch. */
KERNEL_FN bool run_in_place(TapeStep step, double *last) {
    if (MIN(step.operands[0], step.operands[1]) != OPERAND_LAST ||
        MAX(step.operands[0], step.operands[1]) != OPERAND_CONSTANT)
        return false;
    if (step.operation == ARITHMETIC_MULTIPLY) {
        ALL_LANES last[lane] *= step.constant;
        return true;
    }
    if (step.operation != ARITHMETIC_ADD && step.operation != ARITHMETIC_SUBTRACT)
        return false;
    bool subtracts = step.operation == ARITHMETIC_SUBTRACT;
    double sign = subtracts && step.operands[1] == OPERAND_LAST ? -1 : 1;
    double term = subtracts && step.operands[0] == OPERAND_LAST ? -step.constant : step.constant;
    ALL_LANES last[lane] = fma(last[lane], sign, term); /* the product is exact, so fusing changes nothing */
    return true;
}

KERNEL_FN void run_fetching_step(TapeStep step, const TapeContext *context, LaneRegisters registers,
                                 int32_t x, int32_t top, int32_t last_row, double *last, double *second,
                                 double *third) {
    fetch_lanes(registers, step, 1, last, second);
    fetch_lanes(registers, step, 2, last, third);
    fetch_lanes(registers, step, 0, last, last);
    switch (step.operation) {
#define CHEAP_CASE(name)                                                                                     \
    case ARITHMETIC_##name:                                                                                  \
        ALL_LANES last[lane] = arithmetic(ARITHMETIC_##name, last[lane], second[lane], third[lane], true);   \
        break;
        /* clang-format off */
        CHEAP_CASE(ADD) CHEAP_CASE(SUBTRACT) CHEAP_CASE(MULTIPLY) CHEAP_CASE(NEGATE) CHEAP_CASE(ABS) CHEAP_CASE(FLOOR)
        CHEAP_CASE(MIN) CHEAP_CASE(MAX) CHEAP_CASE(LESS) CHEAP_CASE(MORE) CHEAP_CASE(SELECT)
        /* clang-format on */
#undef CHEAP_CASE
                default : run_dear_step(step, context, x, top, last_row, last, second, third);
    }
}

/* For the pixels from (x, top) down. Lanes past `last_row` give results of no meaning. */
KERNEL_FN void run_tape_lanes(const Tape *tape, const TapeContext *context, LaneRegisters registers,
                              int32_t x, int32_t top, int32_t last_row) {
    double last[TAPE_LANES] = {0};
    double second[TAPE_LANES] = {0};
    double third[TAPE_LANES] = {0};
    TapeStep next = tape_load_step(tape, 0);
    for (uint32_t i = 1, count = tape->step_count; i <= count; i++) {
        TapeStep step = next;
        next = tape_load_step(tape, MIN(i, count - 1)); /* on its way while this one runs */
        if (step.operation == TAPE_X)
            ALL_LANES last[lane] = x + context->offset_x;
        else if (step.operation == TAPE_Y)
            ALL_LANES last[lane] = (top + lane) + context->offset_y;
        else if (!run_in_place(step, last))
            run_fetching_step(step, context, registers, x, top, last_row, last, second, third);
        zero_unless_finite(last);
        if (step.is_kept)
            store_lanes(registers, step.target, last);
    }
}
