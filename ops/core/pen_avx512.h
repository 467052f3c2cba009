/* The pen in AVX-512, for every layout: pixels are just runs of samples, and masks cut the runs to length. */
#pragma once

#include "ops/core/pen_state.h"

#include <immintrin.h>

#define WIDE_FN AVX512_FN static inline __attribute__((unused))

/* [n][i] is i % n, and i / n. */
extern const uint8_t PEN_REMAINDERS[9][64];
extern const uint16_t PEN_QUOTIENTS[5][32];

/* Blends the pen's colour into `count` pixels from `first` on, at one alpha. */
void pen_blend_span_avx512(const Pen *pen, int32_t first, int32_t count, uint32_t alpha);
/* The same for up to 8 pixels, whose coverages are the low 16 bits of each 64. */
AVX512_FN void pen_blend_coverages_avx512(const Pen *pen, int32_t first, int32_t count, __m512i coverages);

WIDE_FN void pen_start_avx512(Pen *pen) {
    Layout layout = pen->brush.layout;
    Color color = pen->brush.color;
    uint64_t samples = (uint64_t)color.r;
    if (layout.type == IMAGE_RGB)
        samples |= (uint64_t)color.g << 16 | (uint64_t)color.b << 32 | (uint64_t)layout.maxval << 48;
    else
        samples |= (uint64_t)layout.maxval << 16;
    __m512i pixel = _mm512_set1_epi64((int64_t)samples);
    __m512i places = _mm512_loadu_si512(PEN_REMAINDERS[layout.pixel_nbytes]);
    _mm512_store_si512(
        pen->bytes,
        _mm512_shuffle_epi8(pixel, layout.sample == SAMPLE_U8 ? _mm512_add_epi8(places, places) : places));
    _mm512_store_si512(
        pen->samples,
        _mm512_shuffle_epi8(pixel, _mm512_loadu_si512(PEN_REMAINDERS[2 * (size_t)layout.channels])));
    pen->whole_nbytes = layout.channels == 3 ? 60 : 64;
}

WIDE_FN void pen_span_avx512(const Pen *pen, int32_t first, int32_t end, uint32_t alpha) {
    if (alpha != OPAQUE) {
        if (alpha && first < end)
            pen_blend_span_avx512(pen, first, end - first, alpha);
        return;
    }
    uint8_t *at = pen->brush.pixels + (ptrdiff_t)first * pen->brush.layout.pixel_nbytes;
    int32_t nbytes = (end - first) * pen->brush.layout.pixel_nbytes;
    int32_t step = pen->whole_nbytes;
    __m512i bytes = _mm512_load_si512(pen->bytes);
    for (; nbytes > 64; nbytes -= step, at += step)
        _mm512_storeu_si512(at, bytes);
    _mm512_mask_storeu_epi8(at, _bzhi_u64(UINT64_MAX, (uint32_t)nbytes), bytes);
}

/* For the right sides of 8 pixels from `first` on, the sum of their distances from the crossings that are
 * left of them, in four 16-bit parts each. Sums wrap, which their differences do not mind. */
WIDE_FN __m512i distances_avx512(Side side, int32_t first) {
    __m512i start = _mm512_set1_epi32(first * SUBPIXELS);
    _Alignas(64) int64_t fours[8];
    _mm512_store_si512(fours, _mm512_packus_epi32(_mm512_sub_epi32(_mm512_loadu_si512(side), start),
                                                  _mm512_sub_epi32(_mm512_loadu_si512(side + 16), start)));
    /* A broadcast from memory needs no shuffle, so the compiler must not keep these in a register. */
    __asm__("" : "+m"(fours));
    const int64_t each = 0x0100010001000100;
    __m512i borders =
        _mm512_setr_epi64(each, 2 * each, 3 * each, 4 * each, 5 * each, 6 * each, 7 * each, 8 * each);
    __m512i sum = _mm512_subs_epu16(borders, _mm512_set1_epi64(fours[0]));
    UNROLL
    for (int i = 1; i < 8; i++)
        sum = _mm512_add_epi16(sum, _mm512_subs_epu16(borders, _mm512_set1_epi64(fours[i])));
    return sum;
}

/* When opaque, mix_sample comes to under + (((over - under) * coverage + 4096) >> 13). */
WIDE_FN void blend_plain_avx512(const Pen *pen, int32_t first, int32_t count, __m512i coverages) {
    int32_t channels = pen->brush.layout.channels;
    uint8_t *at = pen->brush.pixels + (ptrdiff_t)first * channels;
    __mmask32 live = _bzhi_u32(UINT32_MAX, (uint32_t)(count * channels));
    __m512i under = _mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(live, at));
    __m512i shares = _mm512_permutexvar_epi16(
        _mm512_slli_epi16(_mm512_loadu_si512(PEN_QUOTIENTS[channels]), 2), coverages);
    __m512i rise = _mm512_slli_epi16(_mm512_sub_epi16(_mm512_load_si512(pen->samples), under), 2);
    _mm256_mask_storeu_epi8(at, live,
                            _mm512_cvtepi16_epi8(_mm512_add_epi16(under, _mm512_mulhrs_epi16(rise, shares))));
}

WIDE_FN void pen_blend_four_avx512(const Pen *pen, int32_t first, int32_t count, __m128i coverages) {
    pen_blend_coverages_avx512(pen, first, count, _mm512_zextsi256_si512(_mm256_cvtepu32_epi64(coverages)));
}

WIDE_FN void pen_sides_avx512(const Pen *pen, int32_t first, int32_t end, Sides sides) {
    for (int32_t x = first; x < end; x += 8) {
        __m512i sum = _mm512_setzero_si512();
        for (int32_t i = 0; i < sides.entering_count; i++)
            sum = _mm512_add_epi16(sum, distances_avx512(sides.entering[i], x));
        for (int32_t i = 0; i < sides.leaving_count; i++)
            sum = _mm512_sub_epi16(sum, distances_avx512(sides.leaving[i], x));
        sum = _mm512_add_epi16(sum, _mm512_srli_epi64(sum, 32));
        sum = _mm512_add_epi16(sum, _mm512_srli_epi64(sum, 16));
        __m512i coverages = _mm512_sub_epi16(_mm512_add_epi16(sum, _mm512_set1_epi16((int16_t)sides.base)),
                                             _mm512_alignr_epi64(sum, _mm512_setzero_si512(), 7));
        if (pen->is_plain)
            blend_plain_avx512(pen, x, MIN(end - x, 8), coverages);
        else
            pen_blend_coverages_avx512(pen, x, MIN(end - x, 8), coverages);
    }
}

WIDE_FN uint32_t nonzero_lanes_avx512(const void *words) {
    __m512i all = _mm512_loadu_si512(words);
    return _mm512_test_epi32_mask(all, all);
}
