/* Encoder 2's probe, with a warp to each needle of a round. */
#pragma once

#include "cuda/block.cuh"
#include "cuda/chunk_layout.h"

static_assert((int)NEEDLES_PER_ROUND == (int)BLOCK_WARPS, "a warp takes a needle");

enum { LANE_DISTANCES = 16 };

/* Bit i: the bytes at `low` + i are `wanted` under the mask. Reads up to 3 bytes before `low`. */
KERNEL_FN uint32_t sift_places(const uint8_t *low, uint32_t wanted, uint32_t mask) {
    uint32_t skew = (uint32_t)((uintptr_t)low % 4);
    uint32_t words[LANE_DISTANCES / 4 + 2];
    UNROLL
    for (int i = 0; i < LANE_DISTANCES / 4 + 2; i++)
        words[i] = ((const uint32_t *)(low - skew))[i];
    UNROLL
    for (int i = 0; i < LANE_DISTANCES / 4 + 1; i++)
        words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
    uint32_t passed = 0;
    UNROLL
    for (uint32_t i = 0; i < LANE_DISTANCES; i++)
        passed |=
            (__funnelshift_r(words[i / 4], words[i / 4 + 1], 8 * (i % 4)) ^ wanted) & mask ? 0 : 1U << i;
    return passed;
}

/* As find_longest_match. Only a place that has the byte that the best so far lacks, and the three before it,
 * is compared in full. A match is ranked as its length, then its distance's complement. */
KERNEL_FN Match warp_longest_match(const uint8_t *bytes, uint32_t most_nbytes, uint32_t reach) {
    uint32_t best = (MIN_MATCH - 1) << 16 | 0xffff;
    uint32_t wanted = (uint32_t)load_eight(bytes - 1);
    uint32_t stumble = 0; /* where the last short place differed, as the next one most likely does */
    for (uint32_t done = 0; done < reach && best >> 16 < most_nbytes; done += WARP * LANE_DISTANCES) {
        uint32_t farthest = done + LANE_DISTANCES * (threadIdx.x % WARP + 1);
        uint32_t mine = best;
        uint32_t passed = 0;
        if (farthest - LANE_DISTANCES < reach)
            passed = sift_places(bytes + (best >> 16) - 3 - farthest, wanted, best >> 16 < 3 ? ~255U : ~0U);
        /* The nearest first, so that a later one must be longer. */
        for (; passed && mine >> 16 < most_nbytes; passed ^= 1U << highest_bit(passed)) {
            uint32_t distance = farthest - highest_bit(passed);
            if (distance > reach || bytes[mine >> 16] != (bytes - distance)[mine >> 16] ||
                bytes[stumble] != (bytes - distance)[stumble])
                continue;
            uint32_t nbytes = common_nbytes(bytes, bytes - distance, most_nbytes);
            stumble = nbytes < mine >> 16 ? nbytes : stumble;
            mine = MAX(mine, nbytes << 16 | (0xffff - distance));
        }
        if (!__any_sync(~0U, mine != best))
            continue;
        for (int flipped = 1; flipped < WARP; flipped *= 2) {
            uint32_t other = __shfl_xor_sync(~0U, mine, flipped);
            mine = MAX(mine, other);
        }
        best = mine;
        wanted = (uint32_t)load_eight(bytes + (best >> 16) - 3);
    }
    Match match = {best >> 16 < MIN_MATCH ? 0 : best >> 16, 0xffff - (best & 0xffff)};
    return match;
}

KERNEL_FN Verdict probe(const FirstPassNotes *notes, const Sequence *sequences, uint32_t *token_starts,
                        uint32_t first_pass_nbytes) {
    const Symbols *symbols = &notes->symbols;
    uint32_t segments = segment_count(symbols->length);
    counts_to_starts(token_starts, segments);
    Verdict verdict = PROBE_AGAIN;
    for (uint32_t count = 0, saving = 0; verdict == PROBE_AGAIN; verdict = probe_verdict(saving, count)) {
        uint32_t token = needle_token(count + threadIdx.x / WARP, token_starts[segments]);
        uint32_t segment = segment_of_token(token_starts, segments, token);
        Needle needle = needle_make(symbols, &notes->rules, segment, sequences + segment, segments,
                                    token - token_starts[segment]);
        Match match = warp_longest_match(symbols->bytes + needle.offset, needle.most_nbytes, needle.reach);
        uint32_t mine = needle_saving(symbols, &notes->rules, &notes->prices, &needle, match) +
                        segment_saving(symbols, first_pass_nbytes);
        saving += block_sum(threadIdx.x % WARP ? 0 : mine);
        count += NEEDLES_PER_ROUND;
    }
    return verdict;
}
