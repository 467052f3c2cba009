/* Qualifiers for code that both the C compiler and nvcc build. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define KERNEL_FN static __device__ __forceinline__
#define RARE_KERNEL_FN static __device__ __attribute__((noinline))
#define UNROLL _Pragma("unroll")
#else
#ifdef RENDER_SANITIZED
/* With a sanitizer's checks in every copy, inlining all would take minutes a file. */
#define KERNEL_FN static inline __attribute__((unused))
#else
/* Always inlined, so that an AVX2 caller gets an AVX2 copy. */
#define KERNEL_FN static inline __attribute__((always_inline, unused))
#endif
#define RARE_KERNEL_FN static __attribute__((noinline, unused))
#define UNROLL _Pragma("GCC unroll 8")
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define MIB(count) ((size_t)(count) << 20)
#define HUGE_PAGE_NBYTES MIB(2)

KERNEL_FN size_t round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* The divisor is positive in both. */
KERNEL_FN int64_t floor_div(int64_t dividend, int64_t divisor) {
    return dividend >= 0 ? dividend / divisor : ~(~dividend / divisor);
}

KERNEL_FN int64_t ceil_div(int64_t dividend, int64_t divisor) {
    return floor_div(dividend - 1, divisor) + 1;
}

KERNEL_FN int32_t greatest_common_divisor(int32_t a, int32_t b) {
    while (b) {
        int32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The word is not zero in both. */
KERNEL_FN uint32_t lowest_bit(uint32_t word) {
#ifdef __CUDACC__
    return (uint32_t)__ffs((int)word) - 1;
#else
    return (uint32_t)__builtin_ctz(word);
#endif
}

KERNEL_FN uint32_t highest_bit(uint32_t word) {
#ifdef __CUDACC__
    return 31 - (uint32_t)__clz((int)word);
#else
    return 31 - (uint32_t)__builtin_clz(word);
#endif
}
