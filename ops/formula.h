/* Runs a tape for one pixel. The kernel's arguments are the Tape. */
#pragma once

#include "ops/core/tape.h"

KERNEL_FN void run_tape(const Tape *tape, const TapeContext *context, int32_t x, int32_t y,
                        double *registers) {
    double last = 0;
    for (uint32_t i = 0; i < tape->step_count; i++) {
        TapeStep step = tape_load_step(tape_steps(tape) + i);
        double operands[3];
        UNROLL
        for (int place = 0; place < 3; place++) {
            int operand = step.operands[place];
            operands[place] = operand < OPERAND_LAST        ? registers[operand]
                              : operand == OPERAND_CONSTANT ? step.constant
                                                            : last;
        }
        last = tape_step_value(step, context, x, y, operands);
        if (step.is_kept)
            registers[step.target] = last;
    }
}

/* From the rounded results; those that the tape lacks are ignored. */
KERNEL_FN Color color_of_levels(int count, Layout layout, int32_t first, int32_t second, int32_t third,
                                int32_t last) {
    Color color = count >= 3 ? color_make(first, second, third) : color_gray(first);
    color = count >= 3 && layout.type != IMAGE_RGB ? color_gray(color_luma(color)) : color;
    return count % 2 ? color : color_with_alpha(color, last);
}

/* Out of line, so that other ops do not pay for its registers. */
RARE_KERNEL_FN Color formula_thread(const void *args, const Surface *inputs, ThreadPlace place, int32_t x,
                                    int32_t y) {
    const Tape *tape = (const Tape *)args;
    double registers[MAX_TAPE_REGISTERS];
    double sums[MAX_TAPE_RESULTS] = {0};
    TapeContext context = {tape_tables(tape), tape->perlin_seed, inputs, place, 0, 0};
    int count = MAX(tape->result_count, 1);
    for (int down = 0; down < tape->samples; down++) {
        context.offset_y = tape_offset(tape, down);
        for (int across = 0; across < tape->samples; across++) {
            context.offset_x = tape_offset(tape, across);
            run_tape(tape, &context, x, y, registers);
            for (int result = 0; result < tape->result_count; result++)
                sums[result] += registers[tape->results[result]];
        }
    }
    int32_t levels[MAX_TAPE_RESULTS] = {0};
    for (int result = 0; result < count; result++)
        levels[result] = tape_round(tape, result, sums[result], sums[count - 1]);
    return color_of_levels(count, tape->layout, levels[0], levels[1], levels[2], levels[count - 1]);
}

bool formula_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows);
