/* The image-aware matcher. A match can only lie at one of a few distances (a pixel to the left, or in the
 * rows above), so there is no search: one bit per symbol and candidate says whether they are equal, and a
 * greedy walk takes the longest run of ones. Segments are walked apart, which gives each GPU thread one of
 * its own. */
#pragma once

#include "pipeline/codec/deflate_block.h"
#include "pipeline/codec/symbols.h"

enum {
    SEGMENT_LENGTH = 1024,
    SEGMENT_WORDS = SEGMENT_LENGTH / 32,
    SEGMENT_MASKS = SEGMENT_WORDS + 1, /* the last is zero, and ends every run */
};

/* For 32 symbols, a word per candidate. */
typedef struct __attribute__((aligned(32))) {
    uint32_t equal[CANDIDATE_COUNT];
} Masks;

/* Some literals, then a run at one candidate's distance. The last of a segment may have no run. */
typedef uint32_t Sequence;

KERNEL_FN Sequence sequence_make(uint32_t literals, uint32_t run, uint32_t candidate) {
    return literals | run << 12 | candidate << 24;
}

KERNEL_FN uint32_t sequence_literals(Sequence sequence) {
    return sequence & 0xfff;
}

KERNEL_FN uint32_t sequence_run(Sequence sequence) {
    return sequence >> 12 & 0xfff;
}

KERNEL_FN uint32_t sequence_candidate(Sequence sequence) {
    return sequence >> 24;
}

KERNEL_FN uint32_t max_segment_sequences(bool text) {
    return (text ? SEGMENT_LENGTH / SHORTEST_TEXT_RUN : SEGMENT_LENGTH / SHORTEST_BINARY_RUN) + 2U;
}

KERNEL_FN uint32_t segment_count(int32_t length) {
    return (uint32_t)(length + SEGMENT_LENGTH - 1) / SEGMENT_LENGTH;
}

KERNEL_FN uint32_t segment_length(const Symbols *symbols, uint32_t segment) {
    return MIN((uint32_t)symbols->length - segment * SEGMENT_LENGTH, (uint32_t)SEGMENT_LENGTH);
}

/* The definition of a mask word. The back ends use faster code away from the chunk's ends. */
KERNEL_FN uint32_t compare_symbols(const Symbols *symbols, int32_t start, int32_t distance) {
    uint32_t equal = 0;
    int32_t end = distance ? MIN(start + 32, symbols->length) : 0;
    for (int32_t at = MAX(start, distance - symbols->history); at < end; at++) {
        bool same = symbols->text_symbols ? symbols->text_symbols[at] == symbols->text_symbols[at - distance]
                                          : symbols->bytes[at] == symbols->bytes[at - distance];
        equal |= (uint32_t)same << (at - start);
    }
    return equal;
}

KERNEL_FN uint32_t bits_from(uint32_t low, uint32_t high, uint32_t shift) {
#ifdef __CUDACC__
    return __funnelshift_r(low, high, shift);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> shift);
#endif
}

/* Each candidate's 32 bits from `at` on. */
KERNEL_FN Masks masks_from(const Masks *masks, uint32_t at) {
    Masks low = masks[at / 32];
    Masks high = masks[at / 32 + 1];
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++)
        low.equal[k] = bits_from(low.equal[k], high.equal[k], at % 32);
    return low;
}

/* The longest run of ones from bit 0 among the `alive` candidates; `alive` keeps those that have it. */
KERNEL_FN uint32_t longest_run(const Masks *window, uint32_t *alive) {
    uint32_t runs[CANDIDATE_COUNT];
    uint32_t longest = 0;
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        runs[k] = *alive >> k & 1 ? window->equal[k] & ~(window->equal[k] + 1) : 0;
        longest |= runs[k];
    }
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++)
        if (runs[k] != longest)
            *alive &= ~(1U << k);
    return longest == UINT32_MAX ? 32 : lowest_bit(~longest);
}

/* `shortest` is from 2 to 6. */
KERNEL_FN uint32_t run_starts(const Masks *window, uint32_t shortest) {
    uint32_t starts = 0;
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        uint32_t equal = window->equal[k];
        uint32_t short_runs = equal & equal >> 1 & equal >> (MIN(shortest, 3U) - 1);
        starts |= short_runs & short_runs >> (MAX(shortest, 3U) - 3);
    }
    return starts;
}

/* Stores the segment's sequences `stride` apart and returns their count. The loop has one level, so that the
 * threads of a warp stay together whether each is inside a run or between two. */
KERNEL_FN uint32_t parse_segment(const Masks *masks, uint32_t length, uint32_t shortest, Sequence *sequences,
                                 uint32_t stride) {
    const uint32_t everyone = (1U << CANDIDATE_COUNT) - 1;
    const uint32_t unsure = 33 - shortest; /* a run from here on may reach past the window */
    uint32_t count = 0;
    uint32_t covered = 0;
    uint32_t run = 0;
    uint32_t alive = everyone;
    for (uint32_t at = 0; at < length;) {
        Masks window = masks_from(masks, at);
        uint32_t skipped = run ? 0 : lowest_bit(run_starts(&window, shortest) | 1U << unsure);
        at += skipped;
        if (skipped == unsure)
            continue;
        UNROLL
        for (int k = 0; k < CANDIDATE_COUNT; k++)
            window.equal[k] >>= skipped;
        uint32_t step = longest_run(&window, &alive);
        run += step;
        at += step;
        if (step + skipped == 32 && at < length)
            continue;
        sequences[(size_t)count++ * stride] = sequence_make(at - run - covered, run, lowest_bit(alive));
        covered = at;
        run = 0;
        alive = everyone;
    }
    if (covered < length)
        sequences[(size_t)count++ * stride] = sequence_make(length - covered, 0, 0);
    return count;
}

/* Takes one sequence's tokens through a pass and returns where the next starts. */
KERNEL_FN int32_t pass_sequence(Pass pass, DeflateBlock *block, BitWriter *writer, const Symbols *symbols,
                                const uint16_t *distances, Sequence sequence, int32_t at) {
    int32_t run_start = at + (int32_t)sequence_literals(sequence);
    int32_t run_end = run_start + (int32_t)sequence_run(sequence);
    int32_t run_offset = symbol_offset(symbols, run_start);
    for (int32_t offset = symbol_offset(symbols, at); offset < run_offset; offset++)
        pass_literal(pass, block, writer, symbols->bytes[offset]);
    if (run_end > run_start)
        pass_match(pass, block, writer, (uint32_t)(symbol_offset(symbols, run_end) - run_offset),
                   (uint32_t)(run_offset -
                              symbol_offset(symbols, run_start - distances[sequence_candidate(sequence)])));
    return run_end;
}
