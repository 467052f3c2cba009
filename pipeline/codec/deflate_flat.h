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
    FLAT_TOKEN_SLACK = 16, /* a list needs room for a token per byte, and this many more */
};

/* Appends at `end`, and returns the new end. */
KERNEL_FN FlatToken *put_flat_match(FlatToken *end, uint32_t run, uint32_t candidate) {
    for (; __builtin_expect(run > MAX_MATCH, 0); run -= next_match_length(run)) {
        *end++ = (FlatToken)(FLAT_FIRST_LENGTH + next_match_length(run));
        *end++ = (FlatToken)(FLAT_FIRST_CANDIDATE + candidate);
    }
    uint32_t pair = (candidate << 16) + run + (FLAT_FIRST_CANDIDATE << 16 | FLAT_FIRST_LENGTH);
    __builtin_memcpy(end, &pair, sizeof pair);
    return end + 2;
}

void count_flat_tokens(const FlatToken *tokens, size_t count, const uint16_t *distances, DeflateBlock *block);
void write_flat_tokens(const FlatToken *tokens, size_t count, const uint16_t *distances,
                       const DeflateBlock *block, BitWriter *writer);
/* One segment's tokens as the sequences that they came from. */
void unflatten_tokens(const FlatToken *tokens, size_t count, Sequence *sequences);
