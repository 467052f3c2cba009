/* How the CPU's shape painters put a mark's colour on a row: as a brush does, with AVX-512 where they have
 * it. Their callers pass `isa` as a constant, from a wrapper for each instruction set. */
#pragma once

#include "ops/core/pen_state.h"

#ifdef __x86_64__
#include "ops/core/pen_avx512.h"
#define IF_WIDE(isa, call)                                                                                   \
    if ((isa) == ISA_AVX512) {                                                                               \
        call;                                                                                                \
        return;                                                                                              \
    }
#else
#define IF_WIDE(isa, call) (void)(isa);
#endif

/* In bytes or in samples, this is whole pixels of any layout. */
enum { PEN_PERIOD = 24 };

KERNEL_FN void repeat_color(Pen *pen) {
    Layout layout = pen->brush.layout;
    Layout deep = layout_make(layout.type == IMAGE_RGB ? IMAGE_RGB : IMAGE_GRAY, MAX_MAXVAL, false);
    for (int32_t at = 0; at < PEN_PERIOD; at += layout.pixel_nbytes)
        pixel_store(pen->bytes + at, layout, pen->brush.color);
    for (int32_t at = 0; at < PEN_PERIOD; at += deep.channels)
        pixel_store((uint8_t *)(pen->samples + at), deep, pen->brush.color);
}

/* The row's pixels up to column `row_end` are this thread's own. */
KERNEL_FN void pen_start(Pen *pen, const Brush *brush, int32_t row_end, Isa isa) {
    Layout layout = brush->layout;
    pen->brush = *brush;
    pen->brush.left = 0;
    pen->brush.right = brush->right - brush->left;
    pen->is_plain = layout.sample == SAMPLE_U8 && !layout.alpha && brush->opacity == OPAQUE &&
                    !(brush->flags & MARK_INSTANCE);
    pen->plain_end = pen->is_plain ? row_end - brush->left - (layout.channels == 1 ? 15 : 5) : 0;
    IF_WIDE(isa, pen_start_avx512(pen))
    if (isa != ISA_PORTABLE && (!pen->is_plain || (brush->flags & MARK_ANTIALIAS)))
        repeat_color(pen);
}

KERNEL_FN void blend_period(uint8_t *restrict bytes, const uint16_t *restrict samples, uint32_t alpha) {
    LANE_LOOP
    for (int i = 0; i < PEN_PERIOD; i++)
        bytes[i] = (uint8_t)mix_sample(bytes[i], samples[i], alpha);
}

/* The columns lie in the part, and `first` is not past `end`. */
KERNEL_FN void pen_span(const Pen *pen, int32_t first, int32_t end, uint32_t alpha, Isa isa) {
    IF_WIDE(isa, pen_span_avx512(pen, first, end, alpha))
    Layout layout = pen->brush.layout;
    uint8_t *at = brush_pixel(&pen->brush, first);
    ptrdiff_t nbytes = (ptrdiff_t)(end - first) * layout.pixel_nbytes;
    if (isa != ISA_PORTABLE && alpha == OPAQUE && !pen->is_plain && nbytes >= PEN_PERIOD) {
        for (ptrdiff_t done = 0; done < nbytes; done += PEN_PERIOD)
            memcpy(at + MIN(done, nbytes - PEN_PERIOD), pen->bytes, PEN_PERIOD);
        return;
    }
    if (isa != ISA_PORTABLE && alpha < OPAQUE && pen->brush.opacity < OPAQUE && !layout.alpha &&
        layout.sample == SAMPLE_U8) {
        /* Eight pixels of RGB, or 24 of gray, at a time. */
        for (int32_t step = layout.channels == 1 ? PEN_PERIOD : 8; first + step <= end;
             first += step, at += PEN_PERIOD)
            blend_period(at, pen->samples, alpha);
    }
    brush_span(&pen->brush, first, end, alpha);
}

#ifdef __x86_64__
/* Up to four pixels, by a coverage each. */
AVX2_FN static inline void pen_blend_four(const Pen *pen, int32_t first, int32_t count, __m128i coverages,
                                          Isa isa) {
    IF_WIDE(isa, pen_blend_four_avx512(pen, first, count, coverages))
    int32_t each[4];
    _mm_storeu_si128((void *)each, coverages);
    for (int32_t i = 0; i < count; i++)
        brush_dot(&pen->brush, first + i, coverage_alpha(&pen->brush, each[i]));
}
#endif

KERNEL_FN int32_t coverage_right_of(Side side, int32_t pixel) {
    int32_t sum = 0;
    LANE_LOOP
    for (int32_t line = 0; line < SUBROWS; line++) {
        int32_t reach = (pixel + 1) * SUBPIXELS - side[line];
        sum += CLAMP(reach, 0, SUBPIXELS);
    }
    return sum;
}

KERNEL_FN void pen_sides(const Pen *pen, int32_t first, int32_t end, Sides sides, Isa isa) {
    IF_WIDE(isa, pen_sides_avx512(pen, first, end, sides))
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
KERNEL_FN uint32_t nonzero_lanes(const void *words, Isa isa) {
#ifdef __x86_64__
    if (isa == ISA_AVX512)
        return nonzero_lanes_avx512(words);
    uint32_t zeros = 0;
    for (int i = 0; i < 4; i++) {
        __m128i four = _mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)words + i), _mm_setzero_si128());
        zeros |= (uint32_t)_mm_movemask_ps(_mm_castsi128_ps(four)) << 4 * i;
    }
    return zeros ^ 0xFFFF;
#else
    (void)isa;
    uint32_t lanes = 0;
    for (int i = 0; i < 16; i++)
        lanes |= (uint32_t)(((const uint32_t *)words)[i] != 0) << i;
    return lanes;
#endif
}
