/* Where a node has a mark tape, the back end first puts the node's marks together in its work memory. */
#pragma once

#include "ops/core/kernel_numbers.h"
#include "ops/core/mark_tape.h"
#include "ops/ellipse.h"
#include "ops/line.h"

/* One op's share of them: from a tape, or copies of those that the host laid out. */
typedef struct MarkFill {
    Mark *marks;
    uint64_t *args;      /* the node's */
    uint32_t first_word; /* of this op's among those */
    uint32_t count, word_count;
    const MarkTape *tape;
    const Mark *given_marks;
    const uint64_t *given_args;
    uint32_t given_first_word; /* where the given marks take their arguments to start */
} MarkFill;

KERNEL_FN void lay_out_mark(const MarkFill *fill, uint32_t repetition) {
    const MarkTape *tape = fill->tape;
    double results[TAPED_RESULT_COUNT];
    mark_tape_run(tape, repetition, results);
    Point fields[MAX_TAPED_FIELDS];
    UNROLL
    for (size_t i = 0; i < MAX_TAPED_FIELDS; i++) {
        fields[i].x = results[2 * i];
        fields[i].y = results[2 * i + 1];
    }
    Mark mark = tape->like;
    mark.args = fill->first_word + repetition * tape->args_words;
    mark.opacity = to_alpha(results[TAPED_OPACITY]);
    UNROLL
    for (int i = 0; i < 3; i++)
        mark.color[i] =
            (uint16_t)round_half_up(CLAMP(results[TAPED_RED + i], 0.0, (double)tape->format.layout.maxval));
    if (mark.kernel == KERNEL_OF_line)
        line_place(fields, tape->format, &mark, fill->args + mark.args);
    else
        ellipse_place(fields, tape->format, &mark, fill->args + mark.args);
    fill->marks[repetition] = mark;
}

/* The share of `member` in a `team` of threads. */
KERNEL_FN void fill_marks(const MarkFill *fill, uint32_t member, uint32_t team) {
    for (uint32_t i = member; i < fill->count; i += team) {
        if (fill->tape) {
            lay_out_mark(fill, i);
        } else {
            fill->marks[i] = fill->given_marks[i];
            fill->marks[i].args += fill->first_word - fill->given_first_word;
        }
    }
    for (uint32_t word = member; !fill->tape && word < fill->word_count; word += team)
        fill->args[fill->first_word + word] = fill->given_args[word];
}
