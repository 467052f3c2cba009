/* How the CPU's shape painters put a mark's colour on a row: as a brush does, with AVX-512 where they have
 * it. Their callers pass `wide` as a constant, from a wrapper for each instruction set. */
#pragma once

#include "ops/core/pen_state.h"

/* Keeps GCC from unrolling a short loop before it has seen that it is one vector operation. */
#ifdef __clang__
#define LANE_LOOP
#else
#define LANE_LOOP _Pragma("GCC unroll 1")
#endif

#ifdef __x86_64__
#include "ops/core/pen_avx512.h"
#define IF_WIDE(wide, call)                                                                                  \
    if (wide) {                                                                                              \
        call;                                                                                                \
        return;                                                                                              \
    }
#else
#define IF_WIDE(wide, call) (void)(wide);
#endif

KERNEL_FN void pen_start(Pen *pen, const Brush *brush, bool wide) {
    pen->brush = *brush;
    pen->brush.left = 0;
    pen->brush.right = brush->right - brush->left;
    IF_WIDE(wide, pen_start_avx512(pen))
}

/* The columns lie in the part, and `first` is not past `end`. */
KERNEL_FN void pen_span(const Pen *pen, int32_t first, int32_t end, uint32_t alpha, bool wide) {
    IF_WIDE(wide, pen_span_avx512(pen, first, end, alpha))
    brush_span(&pen->brush, first, end, alpha);
}

KERNEL_FN int32_t coverage_right_of(Side side, int32_t pixel) {
    int32_t sum = 0;
    LANE_LOOP
    for (int32_t line = 0; line < SUBROWS; line++) {
        int32_t reach = (pixel + 1) * SUBPIXELS - side[line];
        sum += CLAMP(reach, 0, SUBPIXELS);
    }
    return sum;
}

KERNEL_FN void pen_sides(const Pen *pen, int32_t first, int32_t end, Sides sides, bool wide) {
    IF_WIDE(wide, pen_sides_avx512(pen, first, end, sides))
    const Brush *brush = &pen->brush;
    for (int32_t x = first; x < end; x++) {
        int32_t coverage = sides.base;
        for (int32_t i = 0; i < sides.entering_count; i++)
            coverage += coverage_right_of(sides.entering[i], x);
        for (int32_t i = 0; i < sides.leaving_count; i++)
            coverage -= coverage_right_of(sides.leaving[i], x);
        brush_dot(brush, x, coverage_alpha(brush, coverage));
    }
}

/* Bit k tells whether word k of 16 is not 0. */
KERNEL_FN uint32_t nonzero_lanes(const void *words, bool wide) {
#ifdef __x86_64__
    if (wide)
        return nonzero_lanes_avx512(words);
    uint32_t zeros = 0;
    for (int i = 0; i < 4; i++) {
        __m128i four = _mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)words + i), _mm_setzero_si128());
        zeros |= (uint32_t)_mm_movemask_ps(_mm_castsi128_ps(four)) << 4 * i;
    }
    return zeros ^ 0xFFFF;
#else
    (void)wide;
    uint32_t lanes = 0;
    for (int i = 0; i < 16; i++)
        lanes |= (uint32_t)(((const uint32_t *)words)[i] != 0) << i;
    return lanes;
#endif
}
