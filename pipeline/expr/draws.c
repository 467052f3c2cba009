#include "pipeline/expr/draws.h"

#include "pipeline/base/isa.h"
#include "pipeline/base/philox.h"

#ifdef __x86_64__
#include <immintrin.h>

/* philox() for four repetitions at once. Each word has a 64-bit lane, whose upper half is never read. */
AVX2_FN static void draw_bits_avx2(const Scope *scope, uint64_t site, DrawBits *bits) {
    __m256i keys[2 * PHILOX_ROUNDS];
    for (size_t pass = 0; pass < PHILOX_ROUNDS; pass++) {
        keys[2 * pass] = _mm256_set1_epi32((int)((uint32_t)scope->seed + (uint32_t)pass * PHILOX_STEP_LOW));
        keys[2 * pass + 1] =
            _mm256_set1_epi32((int)((uint32_t)(scope->seed >> 32) + (uint32_t)pass * PHILOX_STEP_HIGH));
    }
    for (uint32_t row = 0; row < scope->length; row += 4) {
        __m256i a = _mm256_set1_epi64x(scope->index);
        __m256i b = _mm256_add_epi64(_mm256_set1_epi64x(scope->first_repetition + row),
                                     _mm256_setr_epi64x(0, 1, 2, 3));
        __m256i c = _mm256_set1_epi64x((uint32_t)site);
        __m256i d = _mm256_set1_epi64x((uint32_t)(site >> 32));
#pragma GCC unroll 10
        for (size_t pass = 0; pass < PHILOX_ROUNDS; pass++) {
            __m256i first = _mm256_mul_epu32(a, _mm256_set1_epi64x(PHILOX_FACTOR_A));
            __m256i second = _mm256_mul_epu32(c, _mm256_set1_epi64x(PHILOX_FACTOR_C));
            a = _mm256_xor_si256(_mm256_shuffle_epi32(second, 0xb1), _mm256_xor_si256(b, keys[2 * pass]));
            c = _mm256_xor_si256(_mm256_shuffle_epi32(first, 0xb1), _mm256_xor_si256(d, keys[2 * pass + 1]));
            b = second;
            d = first;
        }
        _mm256_storeu_si256((void *)&bits->first[row], _mm256_blend_epi32(a, _mm256_slli_epi64(b, 32), 0xaa));
        _mm256_storeu_si256((void *)&bits->second[row],
                            _mm256_blend_epi32(c, _mm256_slli_epi64(d, 32), 0xaa));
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
