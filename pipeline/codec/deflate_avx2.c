#include "pipeline/codec/deflate_avx2.h"

#include "pipeline/base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef Masks Word;
#define NO_MATCH_WORD ((Masks){{0}})
#define TARGET_FN AVX2_FN
#include "pipeline/codec/deflate_walks.h"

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

AVX2_FN static void compare_near_ends(const Symbols *symbols, const uint16_t *distances, int32_t start,
                                      Segment *segment) {
    Masks *masks = segment->words;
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
        for (; word < SEGMENT_WORDS; word++)
            masks[word].equal[k] = 0;
    }
}

VECTOR_FN void compare_inner(const uint8_t *bytes, const ptrdiff_t *distances, Segment *segment) {
    const uint8_t *partners[CANDIDATE_COUNT];
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++)
        partners[k] = bytes - distances[k];
    volatile uint32_t *equal = (uint32_t *)segment->words; /* or the compiler builds vectors of them */
    for (ptrdiff_t at = 0; at < SEGMENT_LENGTH; at += 32) {
        __m256i own = load(bytes + at);
        _mm256_storeu_si256((void *)(segment->bytes + at), own);
        UNROLL
        for (int k = 0; k < CANDIDATE_COUNT; k++)
            *equal++ = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(own, load(partners[k] + at)));
    }
}

VECTOR_FN __m256i starts_in_word(const Masks *word, int shortest) {
    __m256i low = load(word);
    __m256i high = load(word + 1);
    __m256i run = low;
    UNROLL
    for (int ahead = 1; ahead < shortest; ahead++)
        run = _mm256_and_si256(
            run, _mm256_or_si256(_mm256_srli_epi32(low, ahead), _mm256_slli_epi32(high, 32 - ahead)));
    return run;
}

VECTOR_FN __m256i fold_pair(__m256i a, __m256i b) {
    return _mm256_or_si256(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
}

/* Bit p: some candidate has a long enough run from symbol p. Four words' lanes are merged at a time. */
VECTOR_FN void find_starts_of(Segment *segment, int shortest) {
    for (size_t word = 0; word < WORDS; word += 4) {
        const Masks *masks = segment->words + word;
        __m256i halves =
            fold_pair(fold_pair(starts_in_word(masks, shortest), starts_in_word(masks + 2, shortest)),
                      fold_pair(starts_in_word(masks + 1, shortest), starts_in_word(masks + 3, shortest)));
        __m128i four = _mm_or_si128(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
        uint64_t pairs[] = {(uint64_t)_mm_cvtsi128_si64(four), (uint64_t)_mm_extract_epi64(four, 1)};
        UNROLL
        for (size_t i = 0; i < 4; i++)
            segment->facts[word + i].starts = (uint32_t)(pairs[i / 2] >> 32 * (i % 2));
    }
}

VECTOR_FN void find_run_starts(Segment *segment, const MatchRules *rules) {
    if (rules->shortest_run == SHORTEST_BINARY_RUN)
        find_starts_of(segment, SHORTEST_BINARY_RUN);
    else if (rules->shortest_run == SHORTEST_TEXT_RUN)
        find_starts_of(segment, SHORTEST_TEXT_RUN);
    else
        find_starts_of(segment, SHORTEST_FILTERED_RUN);
}

/* A carry stops at the first, and a float's exponent gives its place. */
VECTOR_FN __m128i first_mismatches(const Word *word, uint64_t from) {
    __m256i equal = load(word);
    __m256i first = _mm256_andnot_si256(equal, _mm256_add_epi32(equal, _mm256_set1_epi32((int)from)));
    __m256i floats = _mm256_castps_si256(_mm256_cvtepi32_ps(first));
    __m256i exponents = _mm256_srli_epi32(_mm256_add_epi32(floats, floats), 24);
    return _mm_sub_epi16(_mm_set1_epi16(126), _mm_packs_epi32(_mm256_castsi256_si128(exponents),
                                                              _mm256_extracti128_si256(exponents, 1)));
}

AVX2_FN uint32_t match_segment_avx2(const Symbols *symbols, const MatchRules *rules, uint32_t number,
                                    Sequence *sequences) {
    Segment segment;
    end_runs_at(&segment, WORDS);
    compare_near_ends(symbols, rules->distances, (int32_t)(number * SEGMENT_LENGTH), &segment);
    find_facts(&segment, rules);
    uint32_t count = 0;
    const uint8_t *covered = segment.bytes;
    const uint8_t *end = segment.bytes + segment_length(symbols, number);
    for (const uint8_t *at = covered; at < end;) {
        const uint8_t *word_start = word_start_of(at);
        size_t literals = count_literals(word_start, at);
        if (__builtin_expect(literals >= WORD_LENGTH, 0)) {
            at = word_start + WORD_LENGTH;
            continue;
        }
        const uint8_t *start = at + literals;
        uint32_t run = find_longest_run(word_start, start);
        at = word_start + (uint16_t)run;
        sequences[count++] = sequence_make((uint32_t)(start - covered), (uint32_t)(at - start), run >> 16);
        covered = at;
    }
    if (covered < end)
        sequences[count++] = sequence_make((uint32_t)(end - covered), 0, 0);
    return count;
}

AVX2_FN void match_binary_avx2(const Symbols *symbols, const MatchRules *rules, FlatToken *tokens,
                               uint32_t *token_starts) {
    walk_segments(symbols, rules, tokens, token_starts);
}
#endif
