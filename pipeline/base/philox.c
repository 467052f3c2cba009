#include "pipeline/base/philox.h"

#include "pipeline/base/isa.h"

static PhiloxWords advanced(PhiloxWords first, PhiloxWords step, uint32_t count) {
    return (PhiloxWords){first.a + count * step.a, first.b + count * step.b, first.c + count * step.c,
                         first.d + count * step.d};
}

#ifdef __x86_64__
#include <immintrin.h>

/* Each word has a 64-bit lane, whose upper half is never read. A set is the even or the odd places of a
 * vector of results. Each round waits for the one before, so several sets go side by side. */
enum { SWAP_HALVES = 0xb1, XOR_OF_THREE = 0x96 };

typedef struct {
    __m256i a, b, c, d;
} FourCounters;

typedef struct {
    __m512i a, b, c, d;
} EightCounters;

AVX2_FN static inline __m256i four_words(uint32_t first, uint32_t step) {
    return _mm256_add_epi32(_mm256_set1_epi32((int)first),
                            _mm256_mul_epu32(_mm256_set1_epi32((int)step), _mm256_setr_epi64x(0, 2, 4, 6)));
}

AVX2_FN static inline FourCounters four_round(FourCounters in, __m256i key_low, __m256i key_high) {
    __m256i first = _mm256_mul_epu32(in.a, _mm256_set1_epi64x(PHILOX_FACTOR_A));
    __m256i second = _mm256_mul_epu32(in.c, _mm256_set1_epi64x(PHILOX_FACTOR_C));
    return (FourCounters){
        _mm256_xor_si256(_mm256_shuffle_epi32(second, SWAP_HALVES), _mm256_xor_si256(in.b, key_low)), second,
        _mm256_xor_si256(_mm256_shuffle_epi32(first, SWAP_HALVES), _mm256_xor_si256(in.d, key_high)), first};
}

AVX2_FN static inline void store_eight(uint32_t *to, __m256i even, __m256i odd) {
    _mm256_storeu_si256((void *)to, _mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xaa));
}

AVX2_FN static void series_avx2(PhiloxWords first, PhiloxWords step, uint64_t key, uint32_t count,
                                PhiloxSeries *series) {
    for (uint32_t at = 0; at < count; at += 8) {
        FourCounters sets[2];
        UNROLL
        for (uint32_t set = 0; set < 2; set++) {
            PhiloxWords from = advanced(first, step, at + set);
            sets[set] = (FourCounters){four_words(from.a, step.a), four_words(from.b, step.b),
                                       four_words(from.c, step.c), four_words(from.d, step.d)};
        }
#pragma GCC unroll 10
        for (uint32_t pass = 0; pass < PHILOX_ROUNDS; pass++) {
            __m256i low = _mm256_set1_epi32((int)((uint32_t)key + pass * PHILOX_STEP_LOW));
            __m256i high = _mm256_set1_epi32((int)((uint32_t)(key >> 32) + pass * PHILOX_STEP_HIGH));
            sets[0] = four_round(sets[0], low, high);
            sets[1] = four_round(sets[1], low, high);
        }
        store_eight(series->words[0] + at, sets[0].a, sets[1].a);
        store_eight(series->words[1] + at, sets[0].b, sets[1].b);
        store_eight(series->words[2] + at, sets[0].c, sets[1].c);
        store_eight(series->words[3] + at, sets[0].d, sets[1].d);
    }
}

AVX512_FN static inline __m512i eight_words(uint32_t first, uint32_t step) {
    __m512i places = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14);
    return _mm512_add_epi32(_mm512_set1_epi32((int)first),
                            _mm512_mul_epu32(_mm512_set1_epi32((int)step), places));
}

AVX512_FN static inline EightCounters eight_round(EightCounters in, __m512i key_low, __m512i key_high) {
    __m512i first = _mm512_mul_epu32(in.a, _mm512_set1_epi64(PHILOX_FACTOR_A));
    __m512i second = _mm512_mul_epu32(in.c, _mm512_set1_epi64(PHILOX_FACTOR_C));
    return (EightCounters){
        _mm512_ternarylogic_epi32(_mm512_srli_epi64(second, 32), in.b, key_low, XOR_OF_THREE), second,
        _mm512_ternarylogic_epi32(_mm512_srli_epi64(first, 32), in.d, key_high, XOR_OF_THREE), first};
}

AVX512_FN __attribute__((always_inline)) static inline void run_rounds(EightCounters sets[4], uint64_t key) {
#pragma GCC unroll 10
    for (uint32_t pass = 0; pass < PHILOX_ROUNDS; pass++) {
        __m512i low = _mm512_set1_epi32((int)((uint32_t)key + pass * PHILOX_STEP_LOW));
        __m512i high = _mm512_set1_epi32((int)((uint32_t)(key >> 32) + pass * PHILOX_STEP_HIGH));
        UNROLL
        for (size_t set = 0; set < 4; set++)
            sets[set] = eight_round(sets[set], low, high);
    }
}

AVX512_FN static inline void store_sixteen(uint32_t *to, __m512i even, __m512i odd) {
    _mm512_storeu_si512(to, _mm512_mask_shuffle_epi32(even, 0xaaaa, odd, (_MM_PERM_ENUM)SWAP_HALVES));
}

AVX512_FN static void series_avx512(PhiloxWords first, PhiloxWords step, uint64_t key, uint32_t count,
                                    PhiloxSeries *series) {
    for (uint32_t at = 0; at < count; at += 32) {
        EightCounters sets[4];
        UNROLL
        for (uint32_t set = 0; set < 4; set++) {
            PhiloxWords from = advanced(first, step, at + set / 2 * 16 + set % 2);
            sets[set] = (EightCounters){eight_words(from.a, step.a), eight_words(from.b, step.b),
                                        eight_words(from.c, step.c), eight_words(from.d, step.d)};
        }
        run_rounds(sets, key);
        UNROLL
        for (size_t set = 0; set < 4; set += 2) {
            store_sixteen(series->words[0] + at + 8 * set, sets[set].a, sets[set + 1].a);
            store_sixteen(series->words[1] + at + 8 * set, sets[set].b, sets[set + 1].b);
            store_sixteen(series->words[2] + at + 8 * set, sets[set].c, sets[set + 1].c);
            store_sixteen(series->words[3] + at + 8 * set, sets[set].d, sets[set + 1].d);
        }
    }
}

/* Much of the first rounds is the same for all, and half of the last is not wanted, which the compiler sees.
 */
AVX512_FN static void halves_avx512(PhiloxWords first, uint64_t key, uint32_t count, uint64_t *halves) {
    for (uint32_t at = 0; at < count; at += 32) {
        EightCounters sets[4];
        UNROLL
        for (uint32_t set = 0; set < 4; set++)
            sets[set] = (EightCounters){_mm512_set1_epi64(first.a),
                                        _mm512_add_epi64(_mm512_set1_epi64(first.b + at + 8 * set),
                                                         _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7)),
                                        _mm512_set1_epi64(first.c), _mm512_set1_epi64(first.d)};
        run_rounds(sets, key);
        UNROLL
        for (size_t set = 0; set < 4; set++)
            store_sixteen((uint32_t *)(void *)(halves + at + 8 * set), sets[set].a, sets[set].b);
    }
}
#endif

void philox_series(PhiloxWords first, PhiloxWords step, uint64_t key, uint32_t count, PhiloxSeries *series) {
#ifdef __x86_64__
    if (count > 2 && isa_has_avx2()) {
        (count > 8 && isa_has_avx512() ? series_avx512 : series_avx2)(first, step, key, count, series);
        return;
    }
#endif
    for (uint32_t at = 0; at < count; at++) {
        PhiloxWords words = philox(advanced(first, step, at), key);
        series->words[0][at] = words.a;
        series->words[1][at] = words.b;
        series->words[2][at] = words.c;
        series->words[3][at] = words.d;
    }
}

void philox_halves(PhiloxWords first, uint64_t key, uint32_t count, uint64_t *halves) {
#ifdef __x86_64__
    if (count > 8 && isa_has_avx512()) {
        halves_avx512(first, key, count, halves);
        return;
    }
#endif
    PhiloxSeries series;
    philox_series(first, (PhiloxWords){0, 1, 0, 0}, key, count, &series);
    for (size_t at = 0; at < count; at++)
        halves[at] = (uint64_t)series.words[1][at] << 32 | series.words[0][at];
}
