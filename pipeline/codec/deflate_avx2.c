#include "pipeline/codec/deflate_avx2.h"

#include "pipeline/base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_FN AVX2_FN KERNEL_FN

VECTOR_FN __m256i load(const void *bytes) {
    return _mm256_loadu_si256(bytes);
}

VECTOR_FN uint32_t lane_bits(__m256i lanes) {
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

VECTOR_FN uint32_t compare_bytes(const uint8_t *bytes, ptrdiff_t distance) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(bytes), load(bytes - distance)));
}

VECTOR_FN uint32_t compare_text(const uint32_t *symbols, ptrdiff_t distance) {
    uint32_t equal = 0;
    for (int i = 0; i < 32; i += 8)
        equal |= lane_bits(_mm256_cmpeq_epi32(load(symbols + i), load(symbols + i - distance))) << i;
    return equal;
}

VECTOR_FN void compare_segment(const Symbols *symbols, const uint16_t *distances, int32_t start,
                               Masks *masks) {
    int32_t whole_words = MIN((symbols->length - start) / 32, SEGMENT_WORDS);
    const uint8_t *bytes = symbols->bytes + start;
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        int32_t distance = distances[k];
        int32_t word = 0;
        int32_t end = distance ? whole_words : 0;
        for (; word < end && start + 32 * word + symbols->history < distance; word++)
            masks[word].equal[k] = compare_symbols(symbols, start + 32 * word, distance);
        if (symbols->text_symbols)
            for (; word < end; word++)
                masks[word].equal[k] =
                    compare_text(symbols->text_symbols + start + (ptrdiff_t)32 * word, distance);
#pragma GCC unroll 8
        for (; word < end; word++)
            masks[word].equal[k] = compare_bytes(bytes + (ptrdiff_t)32 * word, distance);
        if (distance && word < SEGMENT_WORDS) {
            masks[word].equal[k] = compare_symbols(symbols, start + 32 * word, distance);
            word++;
        }
        for (; word < SEGMENT_MASKS; word++)
            masks[word].equal[k] = 0;
    }
}

/* Every lane gets the OR of all. */
VECTOR_FN __m256i merge_lanes(__m256i lanes) {
    lanes = _mm256_or_si256(lanes, _mm256_shuffle_epi32(lanes, 0xb1));
    lanes = _mm256_or_si256(lanes, _mm256_shuffle_epi32(lanes, 0x4e));
    return _mm256_or_si256(lanes, _mm256_permute2x128_si256(lanes, lanes, 1));
}

VECTOR_FN uint32_t first_lane(__m256i lanes) {
    return (uint32_t)_mm256_cvtsi256_si32(lanes);
}

VECTOR_FN __m256i window_from(const Masks *masks, uint32_t at) {
    __m256i shift = _mm256_set1_epi32((int)(at % 32));
    return _mm256_or_si256(
        _mm256_srlv_epi32(load(&masks[at / 32]), shift),
        _mm256_sllv_epi32(load(&masks[at / 32 + 1]), _mm256_sub_epi32(_mm256_set1_epi32(32), shift)));
}

VECTOR_FN __m256i trailing_ones(__m256i lanes) {
    return _mm256_andnot_si256(_mm256_add_epi32(lanes, _mm256_set1_epi32(1)), lanes);
}

/* Bit p: some candidate has a long enough run from symbol p. */
VECTOR_FN void find_run_starts(const Masks *masks, bool text, uint32_t *starts) {
    for (uint32_t word = 0; word < SEGMENT_WORDS; word++) {
        __m256i low = load(&masks[word]);
        __m256i high = load(&masks[word + 1]);
        __m256i run =
            _mm256_and_si256(low, _mm256_or_si256(_mm256_srli_epi32(low, 1), _mm256_slli_epi32(high, 31)));
        if (!text)
            run = _mm256_and_si256(run,
                                   _mm256_or_si256(_mm256_srli_epi32(low, 2), _mm256_slli_epi32(high, 30)));
        starts[word] = first_lane(merge_lanes(run));
    }
    starts[SEGMENT_WORDS] = starts[SEGMENT_WORDS + 1] = 0;
}

AVX2_FN uint32_t match_segment_avx2(const Symbols *symbols, const uint16_t *distances, uint32_t segment,
                                    Sequence *sequences) {
    Masks masks[SEGMENT_MASKS];
    uint32_t starts[SEGMENT_WORDS + 2];
    compare_segment(symbols, distances, (int32_t)(segment * SEGMENT_LENGTH), masks);
    find_run_starts(masks, symbols->text_symbols != NULL, starts);
    uint32_t length = segment_length(symbols, segment);
    uint32_t count = 0;
    uint32_t covered = 0;
    for (uint32_t at = 0; at < length;) {
        uint64_t ahead;
        __builtin_memcpy(&ahead, &starts[at / 32], sizeof ahead);
        ahead >>= at % 32;
        if (!ahead) {
            at += 32;
            continue;
        }
        uint32_t start = at + (uint32_t)_tzcnt_u64(ahead);
        __m256i runs = trailing_ones(window_from(masks, start));
        __m256i longest = merge_lanes(runs);
        __m256i alive = _mm256_cmpeq_epi32(runs, longest);
        at = start + (uint32_t)_mm_popcnt_u32(first_lane(longest));
        if (at - start == 32) {
            /* Goes on a whole word at a time, from the last word border that the run has passed. */
            uint32_t word = at / 32;
            __m256i ones = _mm256_set1_epi32(-1);
            for (;; word++) {
                __m256i unbroken = _mm256_and_si256(alive, _mm256_cmpeq_epi32(load(&masks[word]), ones));
                if (!lane_bits(unbroken))
                    break;
                alive = unbroken;
            }
            runs = _mm256_and_si256(alive, trailing_ones(load(&masks[word])));
            longest = merge_lanes(runs);
            alive = _mm256_and_si256(alive, _mm256_cmpeq_epi32(runs, longest));
            at = 32 * word + (uint32_t)_mm_popcnt_u32(first_lane(longest));
        }
        sequences[count++] = sequence_make(start - covered, at - start, lowest_bit(lane_bits(alive)));
        covered = at;
    }
    if (covered < length)
        sequences[count++] = sequence_make(length - covered, 0, 0);
    return count;
}
#endif
