#include "pipeline/expr/draws.h"

#include "pipeline/base/isa.h"
#include "pipeline/base/philox.h"

#ifdef __x86_64__
#include <immintrin.h>

/* The state of philox() for four repetitions. Each word has a 64-bit lane, whose upper half is never read. */
typedef struct {
    __m256i a, b, c, d;
} FourCounters;

/* Each round waits for the one before, so two sets of counters go side by side. */
enum { SET_COUNT = 2 };
_Static_assert(COLUMN_LENGTH % (4 * SET_COUNT) == 0, "the last sets may run past the rows in use");

AVX2_FN static inline FourCounters philox_round(FourCounters in, const __m256i *keys) {
    __m256i first = _mm256_mul_epu32(in.a, _mm256_set1_epi64x(PHILOX_FACTOR_A));
    __m256i second = _mm256_mul_epu32(in.c, _mm256_set1_epi64x(PHILOX_FACTOR_C));
    return (FourCounters){
        _mm256_xor_si256(_mm256_shuffle_epi32(second, 0xb1), _mm256_xor_si256(in.b, keys[0])), second,
        _mm256_xor_si256(_mm256_shuffle_epi32(first, 0xb1), _mm256_xor_si256(in.d, keys[1])), first};
}

AVX2_FN static inline void store_pairs(uint64_t *to, __m256i low, __m256i high) {
    _mm256_storeu_si256((void *)to, _mm256_blend_epi32(low, _mm256_slli_epi64(high, 32), 0xaa));
}

AVX2_FN static void draw_bits_avx2(const Scope *scope, uint64_t site, DrawBits *bits) {
    __m256i keys[2 * PHILOX_ROUNDS];
    for (size_t pass = 0; pass < PHILOX_ROUNDS; pass++) {
        keys[2 * pass] = _mm256_set1_epi32((int)((uint32_t)scope->seed + (uint32_t)pass * PHILOX_STEP_LOW));
        keys[2 * pass + 1] =
            _mm256_set1_epi32((int)((uint32_t)(scope->seed >> 32) + (uint32_t)pass * PHILOX_STEP_HIGH));
    }
    FourCounters next = {
        _mm256_set1_epi64x(scope->index),
        _mm256_add_epi64(_mm256_set1_epi64x(scope->first_repetition), _mm256_setr_epi64x(0, 1, 2, 3)),
        _mm256_set1_epi64x((uint32_t)site), _mm256_set1_epi64x((uint32_t)(site >> 32))};
    for (size_t row = 0, length = scope->length; row < length;) {
        FourCounters sets[SET_COUNT];
#pragma GCC unroll 2
        for (size_t set = 0; set < SET_COUNT; set++) {
            sets[set] = next;
            next.b = _mm256_add_epi64(next.b, _mm256_set1_epi64x(4));
        }
#pragma GCC unroll 10
        for (size_t pass = 0; pass < PHILOX_ROUNDS; pass++)
#pragma GCC unroll 2
            for (size_t set = 0; set < SET_COUNT; set++)
                sets[set] = philox_round(sets[set], &keys[2 * pass]);
#pragma GCC unroll 2
        for (size_t set = 0; set < SET_COUNT; set++, row += 4) {
            store_pairs(&bits->first[row], sets[set].a, sets[set].b);
            store_pairs(&bits->second[row], sets[set].c, sets[set].d);
        }
    }
}
#endif

void draw_bits(const Scope *scope, uint64_t site, DrawBits *bits) {
#ifdef __x86_64__
    if (scope->length > 2 && isa_has_avx2()) {
        draw_bits_avx2(scope, site, bits);
        return;
    }
#endif
    for (uint32_t row = 0; row < scope->length; row++) {
        PhiloxWords counter = {scope->index, scope->first_repetition + row, (uint32_t)site,
                               (uint32_t)(site >> 32)};
        PhiloxWords words = philox(counter, scope->seed);
        bits->first[row] = (uint64_t)words.b << 32 | words.a;
        bits->second[row] = (uint64_t)words.d << 32 | words.c;
    }
}
