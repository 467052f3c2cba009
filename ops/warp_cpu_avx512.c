/* warp_pixel for 16 pixels at once, operation for operation, where no edge is near. */
#include "ops/warp_cpu_avx512.h"

#include "ops/core/constant_layout.h"
#include "pipeline/base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef struct {
    __m512i first;
    __m512 share;
} WideNeighbors;

AVX512_FN KERNEL_FN __m512d along_row(const double *row, __m512d x, double y) {
    return row[0] * x + (row[1] * y + row[2]);
}

AVX512_FN KERNEL_FN WideNeighbors neighbors_of(__m512d low, __m512d high) {
    __m256i firsts[] = {_mm512_cvttpd_epi32(low), _mm512_cvttpd_epi32(high)};
    __m256 shares[] = {_mm512_cvtpd_ps(low - _mm512_cvtepi32_pd(firsts[0])),
                       _mm512_cvtpd_ps(high - _mm512_cvtepi32_pd(firsts[1]))};
    return (WideNeighbors){_mm512_inserti64x4(_mm512_castsi256_si512(firsts[0]), firsts[1], 1),
                           _mm512_insertf32x8(_mm512_castps256_ps512(shares[0]), shares[1], 1)};
}

AVX512_FN KERNEL_FN __m512i sample_of(const __m512i *words, int place, Layout layout) {
    int bit = place * (layout.sample == SAMPLE_U8 ? 8 : 16);
    return _mm512_and_si512(_mm512_srli_epi32(words[bit / 32], (unsigned)bit % 32),
                            _mm512_set1_epi32(layout.sample == SAMPLE_U8 ? 0xff : 0xffff));
}

AVX512_FN KERNEL_FN __m512 mix_across(const __m512i *words, int channel, __m512 share, Layout layout) {
    __m512i left = sample_of(words, channel, layout);
    __m512i right = sample_of(words, channel + layout.channels, layout);
    return _mm512_cvtepi32_ps(left) + _mm512_cvtepi32_ps(_mm512_sub_epi32(right, left)) * share;
}

/* In a loop of its own, so that the gathers need not wait for the divisions. */
AVX512_FN KERNEL_FN void locate(const WarpArgs *warp, Box run, WideNeighbors *restrict across,
                                WideNeighbors *restrict down) {
    const double(*m)[3] = warp->to_input.m;
    __m512d low = _mm512_setr_pd(0, 1, 2, 3, 4, 5, 6, 7) + (double)run.left;
    for (int32_t i = 0; i < (run.right - run.left) / 16; i++, low += 16) {
        __m512d high = low + 8;
        __m512d scales[] = {1 / along_row(m[2], low, run.top), 1 / along_row(m[2], high, run.top)};
        across[i] = neighbors_of(along_row(m[0], low, run.top) * scales[0],
                                 along_row(m[0], high, run.top) * scales[1]);
        down[i] = neighbors_of(along_row(m[1], low, run.top) * scales[0],
                               along_row(m[1], high, run.top) * scales[1]);
    }
}

AVX512_FN KERNEL_FN void mix_as(const Surface *input, const WideNeighbors *across, const WideNeighbors *down,
                                ptrdiff_t count, ptrdiff_t ahead, int32_t *restrict samples, Layout layout) {
    const uint8_t *pixels = input->pixels;
    ptrdiff_t pitch = input->pitch;
    ptrdiff_t last = (ptrdiff_t)surface_nbytes(input) - 1;
    for (ptrdiff_t i = 0; !layout.alpha && i < count; i++) {
        __m512i rows = _mm512_sub_epi32(down[i].first, _mm512_set1_epi32(input->rows.top));
        __m512i offsets =
            _mm512_add_epi32(_mm512_mullo_epi32(rows, _mm512_set1_epi32((int)pitch)),
                             _mm512_mullo_epi32(across[i].first, _mm512_set1_epi32(layout.pixel_nbytes)));
        ptrdiff_t later = _mm_cvtsi128_si32(_mm512_castsi512_si128(offsets)) + ahead;
        __builtin_prefetch(pixels + CLAMP(later, 0, last));
        __m512i words[2][4];
        UNROLL
        for (ptrdiff_t word = 0; 2 * word < layout.pixel_nbytes; word++) {
            words[0][word] = _mm512_i32gather_epi32(offsets, pixels + 4 * word, 1);
            words[1][word] = _mm512_i32gather_epi32(offsets, pixels + pitch + 4 * word, 1);
        }
        UNROLL
        for (int channel = 0; channel < layout.channels; channel++) {
            __m512 upper = mix_across(words[0], channel, across[i].share, layout);
            __m512 lower = mix_across(words[1], channel, across[i].share, layout);
            _mm512_storeu_si512(samples + (ptrdiff_t)channel * PLANE_LENGTH + 16 * i,
                                _mm512_cvttps_epi32(upper + (lower - upper) * down[i].share + 0.5F));
        }
    }
}

AVX512_FN void warp_inside_avx512(const WarpArgs *warp, const Surface *input, Box run, ptrdiff_t ahead,
                                  Planes *planes, ptrdiff_t first) {
    WideNeighbors across[PLANE_LENGTH / 16];
    WideNeighbors down[PLANE_LENGTH / 16];
    locate(warp, run, across, down);
    WITH_CONSTANT_LAYOUT(input->format.layout, mix_as, input, across, down, (run.right - run.left) / 16,
                         ahead, (int32_t *)planes + first)
}
#endif
