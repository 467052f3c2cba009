/* A repeated shape whose marks are left to the back end, so that a GPU draws their numbers and lays them out
 * itself. The tape's x is the repetition, and it has one more kind of step: a draw. A tape is made only if no
 * repetition can fail, so running it reports nothing. */
#pragma once

#include "ops/core/mark.h"
#include "ops/core/tape.h"
#include "pipeline/expr/draw_rules.h"

enum { MAX_TAPED_FIELDS = 3, MAX_TAPED_DRAWS = 24, MAX_TAPED_REGISTERS = 32 };

/* Both parts of each of the op's first fields, and then these. */
enum { TAPED_RED = 2 * MAX_TAPED_FIELDS, TAPED_GREEN, TAPED_BLUE, TAPED_OPACITY, TAPED_RESULT_COUNT };

typedef struct {
    DrawKey key;
    uint64_t site;
    uint32_t count; /* of the whole numbers that it picks from, starting at 0; or else 0 */
    bool is_normal; /* otherwise a fraction */
} TapedDraw;

typedef struct {
    Mark like; /* has the kernel and the flags */
    Format format;
    uint32_t count, args_words;
    uint8_t results[TAPED_RESULT_COUNT];
    TapedDraw draws[MAX_TAPED_DRAWS]; /* by a TAPE_DRAW's `input` */
    Tape tape;
} MarkTape;

KERNEL_FN size_t mark_tape_nbytes(const MarkTape *marks) {
    return offsetof(MarkTape, tape) + tape_nbytes(&marks->tape);
}

KERNEL_FN double taped_draw(const TapedDraw *draw, uint32_t repetition) {
    PhiloxWords words = philox(draw_counter(draw->key, repetition, draw->site), draw->key.seed);
    uint64_t bits = draw_first_bits(words);
    if (draw->count)
        return (double)draw_below_few(bits, draw->count);
    return draw->is_normal ? draw_deviations(bits, draw_second_bits(words)) : draw_fraction(bits);
}

KERNEL_FN void mark_tape_run(const MarkTape *marks, uint32_t repetition, double *results) {
    double registers[MAX_TAPED_REGISTERS];
    double last = 0;
    TapeContext context = {tape_tables(&marks->tape), 0, NULL, {0, 0, 0, 0}, 0, 0};
    for (uint32_t place = 0; place < marks->tape.step_count; place++) {
        TapeStep step = tape_load_step(tape_steps(&marks->tape) + place);
        double operands[3];
        UNROLL
        for (int i = 0; i < 3; i++)
            operands[i] = step.operands[i] < OPERAND_LAST    ? registers[step.operands[i]]
                          : step.operands[i] == OPERAND_LAST ? last
                                                             : step.constant;
        last = step.operation == TAPE_DRAW
                   ? taped_draw(&marks->draws[step.input], repetition)
                   : tape_step_value(step, &context, (int32_t)repetition, 0, operands);
        registers[step.target] = last;
    }
    UNROLL
    for (int i = 0; i < TAPED_RESULT_COUNT; i++)
        results[i] = registers[marks->results[i]];
}
