#include "pipeline/codec/deflate_avx512.h"

#include "pipeline/base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>

/* A set bit is a mismatch. */
typedef __m512i Word;
#define NO_MATCH_WORD _mm512_set1_epi64(-1)
#define TARGET_FN AVX512_FN
#include "pipeline/codec/deflate_walks.h"

enum { ANY_OF_THREE = 0xfe }; /* as a ternary logic table */

VECTOR_FN uint64_t bits_below(ptrdiff_t count) {
    return _bzhi_u64(UINT64_MAX, (unsigned)CLAMP(count, 0, 64));
}

/* A comparison leaves a byte per symbol, with a bit per candidate. find_run_starts then transposes the words.
 */
VECTOR_FN __m512i with_mismatches(__m512i bits, uint64_t mismatches, int candidate) {
    return _mm512_mask_add_epi8(bits, mismatches, bits, _mm512_set1_epi8((char)(1 << candidate)));
}

AVX512_FN static void compare_near_ends(const Symbols *symbols, const uint16_t *distances, int32_t start,
                                        Segment *segment) {
    Word *word = segment->words;
    for (ptrdiff_t at = start; at < start + SEGMENT_LENGTH; at += 64) {
        uint64_t inside = bits_below(symbols->length - at);
        __m512i own = _mm512_maskz_loadu_epi8(inside, symbols->bytes + MIN(at, symbols->length));
        __m512i bits = _mm512_setzero_si512();
        UNROLL
        for (int k = 0; k < CANDIDATE_COUNT; k++) {
            uint64_t valid = distances[k] ? inside & ~bits_below(distances[k] - symbols->history - at) : 0;
            uint64_t equal =
                valid ? _mm512_mask_cmpeq_epi8_mask(
                            valid, own, _mm512_maskz_loadu_epi8(valid, symbols->bytes + at - distances[k]))
                      : 0;
            bits = with_mismatches(bits, ~equal, k);
        }
        *word++ = bits;
    }
}

VECTOR_FN void compare_inner(const uint8_t *bytes, const ptrdiff_t *distances, Segment *segment) {
    const uint8_t *partners[CANDIDATE_COUNT];
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++)
        partners[k] = bytes - distances[k];
    for (size_t at = 0; at < SEGMENT_LENGTH; at += 64) {
        __m512i own = _mm512_loadu_si512(bytes + at);
        _mm512_store_si512(segment->bytes + at, own);
        __m512i bits = _mm512_setzero_si512();
        UNROLL
        for (int k = 0; k < CANDIDATE_COUNT; k++)
            bits =
                with_mismatches(bits, _mm512_cmpneq_epi8_mask(own, _mm512_loadu_si512(partners[k] + at)), k);
        segment->words[at / 64] = bits;
    }
}

/* To a lane per candidate, with a bit per symbol. */
VECTOR_FN Word transposed(__m512i by_symbol) {
    __m512i backwards = _mm512_shuffle_epi8(
        by_symbol, _mm512_broadcast_i32x4(_mm_set_epi64x(0x08090a0b0c0d0e0f, 0x0001020304050607)));
    __m512i eights =
        _mm512_gf2p8affine_epi64_epi8(_mm512_set1_epi64((long long)0x8040201008040201), backwards, 0);
    __m512i lanes = _mm512_mullo_epi64(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), _mm512_set1_epi8(1));
    return _mm512_permutexvar_epi8(_mm512_add_epi8(lanes, _mm512_set1_epi64(0x3830282018100800)), eights);
}

/* The candidates that fail within three symbols of each. */
VECTOR_FN __m512i failing_soon(const uint8_t *by_symbol) {
    return _mm512_ternarylogic_epi64(_mm512_loadu_si512(by_symbol), _mm512_loadu_si512(by_symbol + 1),
                                     _mm512_loadu_si512(by_symbol + 2), ANY_OF_THREE);
}

VECTOR_FN void find_run_starts(Segment *segment, const MatchRules *rules) {
    _Static_assert(SHORTEST_BINARY_RUN == 3 && SHORTEST_FILTERED_RUN == 6, "runs are tried in threes");
    bool is_filtered = rules->is_filtered;
#pragma GCC unroll 16
    for (size_t word = 0; word < WORDS; word++) {
        const uint8_t *by_symbol = (const uint8_t *)segment->words + 64 * word;
        __m512i failing = failing_soon(by_symbol);
        if (is_filtered)
            failing = _mm512_or_si512(failing, failing_soon(by_symbol + 3));
        segment->facts[word].starts = _mm512_cmpneq_epi8_mask(failing, _mm512_set1_epi8(-1));
        segment->words[word] = transposed(segment->words[word]);
    }
}

/* A borrow stops at the first. */
VECTOR_FN __m128i first_mismatches(const Word *word, uint64_t from) {
    __m512i first = _mm512_andnot_si512(_mm512_sub_epi64(*word, _mm512_set1_epi64((long long)from)), *word);
    return _mm_sub_epi16(_mm512_cvtepi64_epi16(_mm512_lzcnt_epi64(first)), _mm_set1_epi16(64));
}

AVX512_FN void match_binary_avx512(const Symbols *symbols, const MatchRules *rules, FlatToken *tokens,
                                   uint32_t *token_starts) {
    walk_segments(symbols, rules, tokens, token_starts);
}
#endif
