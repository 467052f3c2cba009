/* The CPU's quick way from a binary raster's sequences to the bits that pass_sequence would give. Literals,
 * lengths and candidates become one flat list, so that counting and writing are loops without a branch. */
#pragma once

#include "pipeline/codec/deflate_match.h"

/* A byte, FLAT_FIRST_LENGTH + a match's length, or FLAT_FIRST_CANDIDATE + a candidate. */
typedef uint16_t FlatToken;

enum {
    FLAT_FIRST_LENGTH = 256 - MIN_MATCH,
    FLAT_FIRST_CANDIDATE = FLAT_FIRST_LENGTH + MAX_MATCH + 1,
    FLAT_TOKEN_KINDS = FLAT_FIRST_CANDIDATE + CANDIDATE_COUNT,
    FLAT_TOKEN_SLACK = 128, /* a list needs room for a token per byte, and this many more */
};

/* Both append at `end`, and return the new end. `match` has the run's length below bit 16, and its candidate
 * above. */
KERNEL_FN FlatToken *put_packed_match(FlatToken *end, uint32_t match) {
    for (; __builtin_expect((uint16_t)match > MAX_MATCH, 0); match -= next_match_length((uint16_t)match)) {
        *end++ = (FlatToken)(FLAT_FIRST_LENGTH + next_match_length((uint16_t)match));
        *end++ = (FlatToken)(FLAT_FIRST_CANDIDATE + (match >> 16));
    }
    uint32_t pair = match + (FLAT_FIRST_CANDIDATE << 16 | FLAT_FIRST_LENGTH);
    __builtin_memcpy(end, &pair, sizeof pair);
    return end + 2;
}

KERNEL_FN FlatToken *put_flat_match(FlatToken *end, uint32_t run, uint32_t candidate) {
    return put_packed_match(end, candidate << 16 | run);
}

void count_flat_tokens(const FlatToken *tokens, size_t count, const uint16_t *distances, DeflateBlock *block);
void write_flat_tokens(const FlatToken *tokens, size_t count, const uint16_t *distances,
                       const DeflateBlock *block, BitWriter *writer);
/* One segment's tokens as the sequences that they came from. */
void unflatten_tokens(const FlatToken *tokens, size_t count, Sequence *sequences);
