/* differing_bytes in each width of vector. An inlined body takes one as an argument, which becomes a
 * constant. */
#pragma once

#include "pipeline/base/isa.h"
#include "pipeline/codec/byte_runs.h"

#ifdef __x86_64__
#include <immintrin.h>

AVX2_FN KERNEL_FN uint64_t differing_bytes_avx2(const uint8_t *a, const uint8_t *b) {
    uint64_t same = 0;
    UNROLL
    for (int i = 0; i < 64; i += 32)
        same |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(
                    _mm256_loadu_si256((const void *)(a + i)), _mm256_loadu_si256((const void *)(b + i))))
                << i;
    return ~same;
}

AVX512_FN KERNEL_FN uint64_t differing_bytes_avx512(const uint8_t *a, const uint8_t *b) {
    return _mm512_cmpneq_epi8_mask(_mm512_loadu_si512(a), _mm512_loadu_si512(b));
}
#else
#define differing_bytes_avx2 differing_bytes
#define differing_bytes_avx512 differing_bytes
#endif
