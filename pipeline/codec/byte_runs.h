/* Comparing bytes eight at a time. */
#pragma once

#include "pipeline/base/portable.h"

#include <string.h>

#if defined(__x86_64__) && !defined(__CUDACC__)
#include <emmintrin.h>
#endif

/* A GPU loads only aligned words, so it reads up to 8 bytes further. */
KERNEL_FN uint64_t load_eight(const uint8_t *bytes) {
#ifdef __CUDACC__
    uint32_t skew = (uint32_t)((uintptr_t)bytes % 4);
    const uint32_t *words = (const uint32_t *)(bytes - skew);
    return __funnelshift_r(words[0], words[1], 8 * skew) |
           (uint64_t)__funnelshift_r(words[1], words[2], 8 * skew) << 32;
#else
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
#endif
}

/* Bit i of the result: byte i is zero. */
KERNEL_FN uint32_t zero_bytes(uint64_t word) {
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    return (uint32_t)((~(((word & low_bits) + low_bits) | word | low_bits) >> 7) * 0x0102040810204080 >> 56);
}

/* A bit for each of 64 bytes. */
KERNEL_FN uint64_t differing_bytes(const uint8_t *a, const uint8_t *b) {
    uint64_t same = 0;
#if defined(__x86_64__) && !defined(__CUDACC__)
    UNROLL
    for (int i = 0; i < 64; i += 16)
        same |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)(a + i)),
                                                           _mm_loadu_si128((const void *)(b + i))))
                << i;
#else
    for (int i = 0; i < 64; i += 8)
        same |= (uint64_t)zero_bytes(load_eight(a + i) ^ load_eight(b + i)) << i;
#endif
    return ~same;
}

KERNEL_FN uint32_t lowest_bit64(uint64_t word) {
#ifdef __CUDACC__
    return (uint32_t)__ffsll((long long)word) - 1;
#else
    return (uint32_t)__builtin_ctzll(word);
#endif
}

KERNEL_FN uint32_t highest_bit64(uint64_t word) {
#ifdef __CUDACC__
    return 63 - (uint32_t)__clzll((long long)word);
#else
    return 63 - (uint32_t)__builtin_clzll(word);
#endif
}

KERNEL_FN uint32_t common_nbytes(const uint8_t *a, const uint8_t *b, uint32_t most) {
    uint32_t count = 0;
    for (; count + 8 <= most; count += 8) {
        uint64_t difference = load_eight(a + count) ^ load_eight(b + count);
        if (difference)
            return count + lowest_bit64(difference) / 8;
    }
    while (count < most && a[count] == b[count])
        count++;
    return count;
}

typedef uint64_t DifferingBytes(const uint8_t *a, const uint8_t *b);

/* The same, 64 bytes at a time. */
KERNEL_FN uint32_t common_span_nbytes(const uint8_t *a, const uint8_t *b, uint32_t most,
                                      DifferingBytes *differ) {
    uint32_t count = 0;
    for (; count + 64 <= most; count += 64) {
        uint64_t differing = differ(a + count, b + count);
        if (differing)
            return count + lowest_bit64(differing);
    }
    return count + common_nbytes(a + count, b + count, most - count);
}
