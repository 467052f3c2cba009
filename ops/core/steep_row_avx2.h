/* Nearly every antialiased row of a convex shape has both its sides within four pixels each. Such a row needs
 * no loops, and its two sides share their vectors. */
#pragma once

#include "ops/core/pen.h"

#ifdef __x86_64__

enum { STEEP_PIXELS = 4 };

/* For each of 16 bytes from a pixel on, by channels: which bytes of the coverages are its left side's. */
_Alignas(32) static const int16_t STEEP_PICKS[2][16] = {
    {0x100, 0x504, 0x908, 0xd0c, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1},
    {0x100, 0x100, 0x100, 0x504, 0x504, 0x504, 0x908, 0x908, 0x908, 0xd0c, 0xd0c, 0xd0c, -1, -1, -1, -1}};

/* When opaque, mix_sample comes to under + (((over - under) * coverage + 4096) >> 13). */
AVX2_FN static inline __m256i blend_sixteen(const Pen *pen, const uint8_t *at, __m256i coverages) {
    __m256i picks = _mm256_load_si256((const void *)STEEP_PICKS[pen->brush.layout.channels / 2]);
    __m256i under = _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)at));
    __m256i rise =
        _mm256_slli_epi16(_mm256_sub_epi16(_mm256_load_si256((const void *)pen->samples), under), 2);
    return _mm256_add_epi16(under, _mm256_mulhrs_epi16(rise, _mm256_shuffle_epi8(coverages, picks)));
}

/* Both sides are read first, and the right one is written last, so they may overlap. */
AVX2_FN static inline void blend_both_sides(const Pen *pen, int32_t left, int32_t right, __m128i coverages) {
    uint8_t *left_at = pen->brush.pixels + (ptrdiff_t)left * pen->brush.layout.channels;
    uint8_t *right_at = pen->brush.pixels + (ptrdiff_t)right * pen->brush.layout.channels;
    __m256i twice = _mm256_broadcastsi128_si256(coverages);
    __m256i both = _mm256_packus_epi16(blend_sixteen(pen, left_at, twice),
                                       blend_sixteen(pen, right_at, _mm256_srli_epi32(twice, 16)));
    both = _mm256_permute4x64_epi64(both, 0xd8);
    _mm_storeu_si128((void *)left_at, _mm256_castsi256_si128(both));
    _mm_storeu_si128((void *)right_at, _mm256_extracti128_si256(both, 1));
}

/* The coverages of four pixels from `left` and four from `right`, turn about. False if a line has no chord,
 * or a crossing lies outside those pixels, of which the left ones end at `left_end`. */
AVX2_FN static inline bool steep_coverages(Side left_side, Side right_side, int32_t left, int32_t left_end,
                                           int32_t right, __m128i *coverages) {
    __m256i left_start = _mm256_set1_epi32(left * SUBPIXELS);
    __m256i right_start = _mm256_set1_epi32(right * SUBPIXELS);
    __m256i places[4];
    __m256i most = _mm256_setzero_si256();
    UNROLL
    for (int i = 0; i < 4; i++) {
        places[i] = _mm256_packs_epi32(
            _mm256_sub_epi32(_mm256_load_si256((const __m256i *)(const void *)left_side + i), left_start),
            _mm256_sub_epi32(_mm256_load_si256((const __m256i *)(const void *)right_side + i), right_start));
        most = _mm256_max_epu16(most, places[i]);
    }
    __m256i limits = _mm256_blend_epi32(_mm256_set1_epi16((int16_t)((left_end - left) * SUBPIXELS)),
                                        _mm256_set1_epi16(STEEP_PIXELS * SUBPIXELS), 0xcc);
    __m256i excess = _mm256_subs_epu16(most, limits);
    if (!_mm256_testz_si256(excess, excess))
        return false;
    /* How much of the lines lies left of both the crossing and each pixel's right side. */
    __m256i sums[STEEP_PIXELS];
    UNROLL
    for (int pixel = 0; pixel < STEEP_PIXELS; pixel++) {
        __m256i border = _mm256_set1_epi16((int16_t)((pixel + 1) * SUBPIXELS));
        sums[pixel] = _mm256_setzero_si256();
        UNROLL
        for (int i = 0; i < 4; i++)
            sums[pixel] = _mm256_add_epi16(
                sums[pixel], pixel + 1 < STEEP_PIXELS ? _mm256_min_epu16(places[i], border) : places[i]);
    }
    __m256i halves =
        _mm256_hadd_epi16(_mm256_hadd_epi16(sums[0], sums[1]), _mm256_hadd_epi16(sums[2], sums[3]));
    __m128i totals = _mm_add_epi16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    __m128i before = _mm_sub_epi16(totals, _mm_slli_si128(totals, 4));
    *coverages = _mm_abs_epi16(_mm_sub_epi16(before, _mm_set1_epi32(FULL_COVERAGE)));
    return true;
}

/* Paints the sides, and sets `solid` to the pixels between them. False, with nothing painted, for any other
 * row. */
AVX2_FN static inline bool paint_steep_sides(const Pen *pen, Side left_side, Side right_side, Interval *solid,
                                             Isa isa) {
    int32_t left = MIN(left_side[0], left_side[SUBROWS - 1]) >> 8;
    int32_t right = MIN(right_side[0], right_side[SUBROWS - 1]) >> 8;
    int32_t left_end = MIN(left + STEEP_PIXELS, right);
    __m128i coverages;
    if (left < 0 || !steep_coverages(left_side, right_side, left, left_end, right, &coverages))
        return false;
    if (right < pen->plain_end) {
        blend_both_sides(pen, left, right, coverages);
    } else {
        pen_blend_four(pen, left, left_end - left, _mm_and_si128(coverages, _mm_set1_epi32(UINT16_MAX)), isa);
        pen_blend_four(pen, right, MIN(pen->brush.right - right, STEEP_PIXELS), _mm_srli_epi32(coverages, 16),
                       isa);
    }
    *solid = interval_make(left_end, right);
    return true;
}

#endif
