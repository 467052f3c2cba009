/* Where a node has a mark tape, the back end first puts the node's marks together in its work memory. */
#pragma once

#include "ops/core/mark_tape_run.h"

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

/* The share of `member` in a `team` of threads. */
KERNEL_FN void fill_marks(const MarkFill *fill, uint32_t member, uint32_t team) {
    for (uint32_t i = member; i < fill->count; i += team) {
        if (fill->tape) {
            fill->marks[i] =
                lay_out_mark(fill->tape, i, fill->args, fill->first_word + i * fill->tape->args_words);
        } else {
            fill->marks[i] = fill->given_marks[i];
            fill->marks[i].args += fill->first_word - fill->given_first_word;
        }
    }
    for (uint32_t word = member; !fill->tape && word < fill->word_count; word += team)
        fill->args[fill->first_word + word] = fill->given_args[word];
}
