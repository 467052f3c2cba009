/* Runs a tape for a few pixels. The kernel's arguments are the Tape. */
#pragma once

#include "ops/core/tape.h"

enum { MAX_FORMULA_LANES = 4, FORMULA_MEMORY = MAX_TAPE_REGISTERS + MAX_TAPE_RESULTS };

/* The results' sums lie after the registers. */
KERNEL_FN bool formula_fits_lanes(const Tape *tape, int lanes) {
    return ((int)tape->register_count + tape->result_count) * lanes <= FORMULA_MEMORY;
}

KERNEL_FN void fetch_operand(TapeStep step, int place, int lanes, const double *memory, const double *last,
                             double *values) {
    int operand = step.operands[place];
    if (operand < OPERAND_LAST)
        EACH_LANE values[lane] = memory[operand * lanes + lane];
    else
        EACH_LANE values[lane] = operand == OPERAND_LAST ? last[lane] : step.constant;
}

KERNEL_FN void run_with_constant(Arithmetic operation, TapeStep step, int lanes, double *last) {
    if (step.operands[0] == OPERAND_LAST)
        EACH_LANE last[lane] = finite_or_zero(arithmetic(operation, last[lane], step.constant, 0, true));
    else
        EACH_LANE last[lane] = finite_or_zero(arithmetic(operation, step.constant, last[lane], 0, true));
}

/* Most steps add a constant to the last result, or scale it. They need no operands fetched, and no switch. */
KERNEL_FN bool run_in_place(TapeStep step, int lanes, double *last) {
    if (MIN(step.operands[0], step.operands[1]) != OPERAND_LAST ||
        MAX(step.operands[0], step.operands[1]) != OPERAND_CONSTANT)
        return false;
    if (step.operation == ARITHMETIC_MULTIPLY)
        run_with_constant(ARITHMETIC_MULTIPLY, step, lanes, last);
    else if (step.operation == ARITHMETIC_ADD)
        run_with_constant(ARITHMETIC_ADD, step, lanes, last);
    else if (step.operation == ARITHMETIC_SUBTRACT)
        run_with_constant(ARITHMETIC_SUBTRACT, step, lanes, last);
    else
        return false;
    return true;
}

/* As two words, since a GPU would else load each member where it is first used, and wait for each. */
KERNEL_FN TapeStep load_step(const TapeStep *stored) {
    const uint64_t *words = (const uint64_t *)(const void *)stored;
    uint64_t copy[] = {words[0], words[1]};
    TapeStep step;
    memcpy(&step, copy, sizeof step);
    return step;
}

KERNEL_FN void run_tape(const Tape *tape, const TapeContext *context, int lanes, int32_t x, const int32_t *y,
                        double *memory) {
    double last[MAX_FORMULA_LANES] = {0};
    const TapeStep *end = tape_steps(tape) + tape->step_count;
    for (const TapeStep *next = tape_steps(tape); next < end; next++) {
        TapeStep step = load_step(next);
        if (!run_in_place(step, lanes, last)) {
            double operands[3][MAX_FORMULA_LANES] = {{0}};
            fetch_operand(step, 0, lanes, memory, last, operands[0]);
            fetch_operand(step, 1, lanes, memory, last, operands[1]);
            if (step.operands[2] != OPERAND_NONE)
                fetch_operand(step, 2, lanes, memory, last, operands[2]);
            tape_step(step, context, lanes, x, y, operands[0], operands[1], operands[2], last);
        }
        if (step.is_kept)
            EACH_LANE memory[step.target * lanes + lane] = last[lane];
    }
}

KERNEL_FN Color color_of_sums(const Tape *tape, const double *sums, ptrdiff_t stride) {
    int count = tape->result_count;
    double last_sum = sums[(count - 1) * stride];
    Color color = color_gray(tape_round(tape, 0, sums[0], last_sum));
    if (count >= 3) {
        color.g = tape_round(tape, 1, sums[stride], last_sum);
        color.b = tape_round(tape, 2, sums[2 * stride], last_sum);
        color = tape->layout.type == IMAGE_RGB ? color : color_gray(color_luma(color));
    }
    return count % 2 ? color : color_with_alpha(color, tape_round(tape, count - 1, last_sum, last_sum));
}

/* The colours of `lanes` pixels of column x, whose rows are in `y`. `memory` has FORMULA_MEMORY doubles. */
KERNEL_FN void formula_colors(const Tape *tape, const Surface *inputs, ThreadPlace place, int lanes,
                              int32_t x, const int32_t *y, double *memory, Color *colors) {
    double *sums = memory + (ptrdiff_t)tape->register_count * lanes;
    TapeContext context = {tape_tables(tape), tape->perlin_seed, inputs, place, 0, 0};
    int count = MAX(tape->result_count, 1);
    for (int i = 0; i < count * lanes; i++)
        sums[i] = 0;
    for (int down = 0; down < tape->samples; down++) {
        context.offset_y = tape_offset(tape, down);
        for (int across = 0; across < tape->samples; across++) {
            context.offset_x = tape_offset(tape, across);
            run_tape(tape, &context, lanes, x, y, memory);
            for (int result = 0; result < tape->result_count; result++)
                EACH_LANE sums[result * lanes + lane] += memory[tape->results[result] * lanes + lane];
        }
    }
    /* With these known, the usual case has no division. */
    Tape plain = *tape;
    plain.samples = 1;
    plain.is_premultiplied = false;
    if (tape->samples == 1)
        EACH_LANE colors[lane] = color_of_sums(&plain, sums + lane, lanes);
    else
        EACH_LANE colors[lane] = color_of_sums(tape, sums + lane, lanes);
}

/* Out of line, so that other ops do not pay for its registers. */
RARE_KERNEL_FN Color formula_thread(const void *args, const Surface *inputs, ThreadPlace place, int32_t x,
                                    int32_t y) {
    double memory[FORMULA_MEMORY];
    Color color;
    formula_colors((const Tape *)args, inputs, place, 1, x, &y, memory, &color);
    return color;
}

bool formula_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows);
