/* The wide pen's blending at any opacity and depth, 16 samples at a time. */
#include "ops/core/pen.h"

#ifdef __x86_64__

#define FOUR(op, n, i) (i) op(n), ((i) + 1) op(n), ((i) + 2) op(n), ((i) + 3) op(n)
#define SIXTEEN(op, n, i) FOUR(op, n, i), FOUR(op, n, (i) + 4), FOUR(op, n, (i) + 8), FOUR(op, n, (i) + 12)
#define REMAINDERS(n) [n] = {SIXTEEN(%, n, 0), SIXTEEN(%, n, 16), SIXTEEN(%, n, 32), SIXTEEN(%, n, 48)}
#define QUOTIENTS(n) [n] = {SIXTEEN(/, n, 0), SIXTEEN(/, n, 16)}

_Alignas(64) const uint8_t PEN_REMAINDERS[9][64] = {REMAINDERS(1), REMAINDERS(2), REMAINDERS(3),
                                                    REMAINDERS(4), REMAINDERS(6), REMAINDERS(8)};
_Alignas(64) const uint16_t PEN_QUOTIENTS[5][32] = {QUOTIENTS(1), QUOTIENTS(2), QUOTIENTS(3), QUOTIENTS(4)};

/* Over a pixel that is not solid, blending takes divisions. */
AVX512_FN __attribute__((noinline)) static void compose_samples(const Pen *pen, ptrdiff_t sample,
                                                                int32_t count, __m512i alphas) {
    uint32_t each[16];
    _mm512_storeu_si512(each, alphas);
    int32_t channels = pen->brush.layout.channels;
    for (int32_t i = 0, x = (int32_t)(sample / channels); i < count; i += channels, x++)
        brush_dot(&pen->brush, x, each[i]);
}

/* Up to 16 of the row's samples. The first is of channel `phase`, which is 0 in a layout with alpha. */
WIDE_FN void blend_samples(const Pen *pen, ptrdiff_t sample, int32_t count, int32_t phase, __m512i alphas) {
    Layout layout = pen->brush.layout;
    bool bytes = layout.sample == SAMPLE_U8;
    uint8_t *at = pen->brush.pixels + (bytes ? sample : 2 * sample);
    __mmask16 live = (__mmask16)_bzhi_u32(UINT32_MAX, (uint32_t)count);
    __m512i under = bytes ? _mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(live, at))
                          : _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(live, at));
    __m512i over = _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(pen->samples + phase)));
    if (layout.alpha &&
        _mm512_mask_cmplt_epi32_mask(live & (layout.channels == 4 ? 0x8888 : 0xAAAA), under, over)) {
        compose_samples(pen, sample, count, alphas);
        return;
    }
    __m512i start = _mm512_or_si512(_mm512_slli_epi32(under, 16), _mm512_set1_epi32(OPAQUE / 2));
    __m512i mixed = _mm512_srli_epi32(
        _mm512_add_epi32(start, _mm512_mullo_epi32(_mm512_sub_epi32(over, under), alphas)), 16);
    if (bytes)
        _mm_mask_storeu_epi8(at, live, _mm512_cvtepi32_epi8(mixed));
    else
        _mm256_mask_storeu_epi16(at, live, _mm512_cvtepi32_epi16(mixed));
}

/* In 8 bits the product's halves fit 16-bit lanes, so 32 samples go at once. From an alpha of a half on, the
 * lanes hold alpha - OPAQUE, and the sum starts from the pen's colour. */
WIDE_FN void blend_bytes(const Pen *pen, uint8_t *at, int32_t count, uint32_t alpha) {
    __m512i factor = _mm512_set1_epi16((int16_t)alpha);
    __m512i over = _mm512_load_si512(pen->samples);
    __mmask32 from_over = alpha >= OPAQUE / 2 ? UINT32_MAX : 0;
    __m512i onwards = _mm512_cvtepu8_epi16(
        _mm256_loadu_si256((const void *)(PEN_REMAINDERS[pen->brush.layout.channels] + 32)));
    for (; count > 0; count -= 32, at += 32, over = _mm512_permutexvar_epi16(onwards, over)) {
        __mmask32 live = _bzhi_u32(UINT32_MAX, (uint32_t)MIN(count, 32));
        __m512i under = _mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(live, at));
        __m512i rise = _mm512_sub_epi16(over, under);
        __m512i change = _mm512_add_epi16(_mm512_mulhi_epi16(rise, factor),
                                          _mm512_srli_epi16(_mm512_mullo_epi16(rise, factor), 15));
        _mm256_mask_storeu_epi8(
            at, live,
            _mm512_cvtepi16_epi8(_mm512_add_epi16(_mm512_mask_mov_epi16(under, from_over, over), change)));
    }
}

AVX512_FN void pen_blend_span_avx512(const Pen *pen, int32_t first, int32_t count, uint32_t alpha) {
    Layout layout = pen->brush.layout;
    ptrdiff_t start = (ptrdiff_t)first * layout.channels;
    int32_t total = count * layout.channels;
    if (layout.sample == SAMPLE_U8 && !layout.alpha) {
        blend_bytes(pen, pen->brush.pixels + start, total, alpha);
        return;
    }
    for (int32_t done = 0, phase = 0; done < total;
         done += 16, phase = PEN_REMAINDERS[layout.channels][phase + 16])
        blend_samples(pen, start + done, MIN(total - done, 16), phase, _mm512_set1_epi32((int32_t)alpha));
}

AVX512_FN void pen_blend_coverages_avx512(const Pen *pen, int32_t first, int32_t count, __m512i coverages) {
    __m512i opacity = _mm512_set1_epi64(pen->brush.opacity);
    __m512i half = _mm512_set1_epi64(FULL_COVERAGE / 2);
    coverages = _mm512_and_si512(coverages, _mm512_set1_epi64(UINT16_MAX));
    __m512i alphas =
        pen->brush.flags & MARK_INSTANCE
            ? _mm512_maskz_mov_epi64(_mm512_cmpge_epi64_mask(coverages, half), opacity)
            : _mm512_srli_epi64(_mm512_add_epi64(_mm512_mul_epu32(coverages, opacity), half), 13);
    int32_t channels = pen->brush.layout.channels;
    for (int32_t done = 0; done < count * channels; done += 16) {
        __m512i pixels =
            _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(PEN_QUOTIENTS[channels] + done)));
        blend_samples(pen, (ptrdiff_t)first * channels + done, MIN(count * channels - done, 16),
                      PEN_REMAINDERS[channels][done],
                      _mm512_permutexvar_epi32(_mm512_add_epi32(pixels, pixels), alphas));
    }
}

#endif
