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

/* Four of the needle's bytes, which end at `last`. Any that lie before the needle are left out. */
typedef struct {
    uint32_t last, wanted, mask;
} Sieve;

KERNEL_FN Sieve sieve_at(const uint8_t *needle, uint32_t last) {
    return {last, (uint32_t)load_eight(needle + last - 3), ~0U << 8 * (3 - MIN(last, 3U))};
}

/* Keeps those of a lane's places that pass. The farthest is bit 0. */
KERNEL_FN uint32_t sift(const uint8_t *farthest, Sieve sieve, uint32_t places) {
    return places ? places & sift_places(farthest + sieve.last - 3, sieve.wanted, sieve.mask) : 0;
}

/* Drops the places that would have the needle's first `nbytes` differ from the byte that lies `at` from it.
 * In a long run, that byte stands in the way of many. */
KERNEL_FN uint32_t sift_by_byte(const uint8_t *needle, uint32_t nbytes, int32_t at, uint32_t farthest,
                                uint32_t places) {
    int32_t nearest =
        at + (int32_t)farthest - (LANE_DISTANCES - 1); /* where it falls in the lane's nearest place */
    if (!places || nearest <= -LANE_DISTANCES || nearest >= (int32_t)nbytes)
        return places;
    uint32_t inside =
        ~0U << MAX(-nearest, 0) & ((1U << MIN((int32_t)nbytes - nearest, (int32_t)LANE_DISTANCES)) - 1);
    return places &
           ~(__brev(inside & ~sift_places(needle + nearest, needle[at], 255)) >> (32 - LANE_DISTANCES));
}

/* As find_longest_match. Only a place that has the byte that the best so far lacks, and the one at which the
 * last try fell short, is compared in full, by all the lanes. */
KERNEL_FN Match warp_longest_match(const uint8_t *bytes, uint32_t most_nbytes, uint32_t reach) {
    Match best = {MIN_MATCH - 1, 0};
    Sieve lacking = sieve_at(bytes, best.nbytes);
    Sieve stumble = lacking;
    for (uint32_t done = 0; done < reach && best.nbytes < most_nbytes; done += WARP * LANE_DISTANCES) {
        uint32_t farthest = done + LANE_DISTANCES * (threadIdx.x % WARP + 1);
        uint32_t beyond = MIN(MAX(farthest, reach) - reach, (uint32_t)LANE_DISTANCES);
        uint32_t places = ((1U << LANE_DISTANCES) - 1) & ~0U << beyond;
        places = sift(bytes - farthest, stumble, sift(bytes - farthest, lacking, places));
        for (uint32_t lanes = __ballot_sync(~0U, places != 0); lanes;
             lanes = __ballot_sync(~0U, places != 0)) {
            uint32_t distance = __shfl_sync(~0U, farthest - highest_bit(places | 1), (int)lowest_bit(lanes));
            uint32_t nbytes = match_nbytes(bytes, distance, most_nbytes);
            if (nbytes == most_nbytes)
                return {nbytes, distance};
            Sieve failed = sieve_at(bytes, nbytes);
            places = sift(bytes - farthest, failed, places);
            if (nbytes > best.nbytes) {
                best = {nbytes, distance};
                lacking = failed;
            } else {
                stumble = failed;
            }
            places =
                sift_by_byte(bytes, best.nbytes + 1, (int32_t)nbytes - (int32_t)distance, farthest, places);
        }
    }
    return {best.distance ? best.nbytes : 0, best.distance};
}

/* The needle is found by stepping through them, which would wait for the GPU's memory at every step. */
KERNEL_FN const Sequence *fetch_sequences(const Sequence *first, uint32_t stride, uint32_t count) {
    __shared__ Sequence fetched[BLOCK_WARPS][SEGMENT_LENGTH / SHORTEST_TEXT_RUN + 2];
    Sequence *own = fetched[threadIdx.x / WARP];
    for (uint32_t i = threadIdx.x % WARP; i < count; i += WARP)
        own[i] = first[(size_t)i * stride];
    __syncwarp();
    return own;
}

KERNEL_FN Verdict probe(const FirstPassNotes *notes, const Sequence *sequences,
                        const uint32_t *sequence_counts, uint32_t *token_starts, uint32_t first_pass_nbytes) {
    const Symbols *symbols = &notes->symbols;
    uint32_t segments = segment_count(symbols->length);
    counts_to_starts(token_starts, segments);
    uint32_t besides = segment_saving(symbols, first_pass_nbytes);
    Verdict verdict = first_verdict(besides);
    for (uint32_t count = 0, saving = 0; verdict == PROBE_AGAIN;
         verdict = probe_verdict(saving, count, besides)) {
        uint32_t token = needle_token(count + threadIdx.x / WARP, token_starts[segments]);
        uint32_t segment = segment_of_token(token_starts, segments, token);
        Needle needle = needle_make(symbols, &notes->rules, segment,
                                    fetch_sequences(sequences + segment, segments, sequence_counts[segment]),
                                    token - token_starts[segment]);
        Match match = warp_longest_match(symbols->bytes + needle.offset, needle.most_nbytes, needle.reach);
        uint32_t mine = needle_saving(symbols, &notes->rules, &notes->prices, &needle, match) + besides;
        saving += block_sum(threadIdx.x % WARP ? 0 : mine);
        count += NEEDLES_PER_ROUND;
    }
    return verdict;
}
