/* warp_pixel for 16 pixels at once, operation for operation, where no edge is near. */
#include "ops/warp_cpu_avx512.h"

#include "ops/core/constant_layout.h"
#include "pipeline/base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

enum { PIECE_NBYTES = 128, MOST_PIECES = 12 };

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

/* In a loop of its own, so that the loads need not wait for the divisions. */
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

/* For the upper and the lower row: each pixel's left and right neighbour, as they lie in memory. */
typedef struct {
    __m512i words[2][4];
} WidePairs;

AVX512_FN KERNEL_FN int32_t least_end(const __m512i *lanes) {
    int32_t ends[16];
    memcpy(ends, lanes, sizeof ends);
    return MIN(ends[0], ends[15]);
}

/* Gathers are slow, so where the pixels lie on short pieces of a few rows, each piece is loaded and permuted.
 */
AVX512_FN KERNEL_FN bool pick_pairs(const Surface *input, const __m512i *x, const __m512i *y, ptrdiff_t ahead,
                                    WidePairs *pairs, Layout layout) {
    int32_t left = least_end(x);
    int32_t top = least_end(y);
    __m512i columns = _mm512_sub_epi32(*x, _mm512_set1_epi32(left));
    __m512i rows = _mm512_sub_epi32(*y, _mm512_set1_epi32(top));
    const uint8_t *piece =
        input->pixels + (top - input->rows.top) * input->pitch + (ptrdiff_t)left * layout.pixel_nbytes;
    __builtin_prefetch(input->pixels +
                       CLAMP(piece - input->pixels + ahead, 0, (ptrdiff_t)surface_nbytes(input) - 1));
    if (_mm512_cmpgt_epu32_mask(columns, _mm512_set1_epi32(PIECE_NBYTES / layout.pixel_nbytes - 2)) |
            _mm512_cmpge_epu32_mask(rows, _mm512_set1_epi32(MOST_PIECES)) ||
        top + MOST_PIECES >= input->rows.bottom ||
        (ptrdiff_t)left * layout.pixel_nbytes + PIECE_NBYTES >
            (ptrdiff_t)input->format.width * layout.pixel_nbytes)
        return false;
    __m512i places =
        _mm512_add_epi32(_mm512_mullo_epi32(columns, _mm512_set1_epi32(0x01010101 * layout.pixel_nbytes)),
                         _mm512_set1_epi32(0x03020100));
    *pairs = (WidePairs){0};
    __mmask16 above = 0;
    for (int32_t row = 0, done = 0; done != 0xffff; row++, piece += input->pitch) {
        __mmask16 here = _mm512_cmpeq_epi32_mask(rows, _mm512_set1_epi32(row));
        UNROLL
        for (int word = 0; 2 * word < layout.pixel_nbytes; word++) {
            __m512i picked = _mm512_permutex2var_epi8(
                _mm512_loadu_si512(piece), _mm512_add_epi8(places, _mm512_set1_epi8((char)(4 * word))),
                _mm512_loadu_si512(piece + 64));
            pairs->words[0][word] = _mm512_mask_mov_epi32(pairs->words[0][word], here, picked);
            pairs->words[1][word] = _mm512_mask_mov_epi32(pairs->words[1][word], above, picked);
        }
        done |= above;
        above = here;
    }
    return true;
}

AVX512_FN KERNEL_FN void gather_pairs(const Surface *input, __m512i x, __m512i y, WidePairs *pairs,
                                      Layout layout) {
    __m512i rows = _mm512_sub_epi32(y, _mm512_set1_epi32(input->rows.top));
    __m512i offsets = _mm512_add_epi32(_mm512_mullo_epi32(rows, _mm512_set1_epi32((int)input->pitch)),
                                       _mm512_mullo_epi32(x, _mm512_set1_epi32(layout.pixel_nbytes)));
    UNROLL
    for (ptrdiff_t word = 0; 2 * word < layout.pixel_nbytes; word++) {
        pairs->words[0][word] = _mm512_i32gather_epi32(offsets, input->pixels + 4 * word, 1);
        pairs->words[1][word] = _mm512_i32gather_epi32(offsets, input->pixels + input->pitch + 4 * word, 1);
    }
}

AVX512_FN KERNEL_FN void mix_as(Surface input, const WideNeighbors *across, const WideNeighbors *down,
                                ptrdiff_t count, ptrdiff_t ahead, int32_t *restrict samples, Layout layout) {
    for (ptrdiff_t i = 0; !layout.alpha && i < count; i++) {
        WidePairs pairs;
        if (!pick_pairs(&input, &across[i].first, &down[i].first, ahead, &pairs, layout))
            gather_pairs(&input, across[i].first, down[i].first, &pairs, layout);
        UNROLL
        for (int channel = 0; channel < layout.channels; channel++) {
            __m512 upper = mix_across(pairs.words[0], channel, across[i].share, layout);
            __m512 lower = mix_across(pairs.words[1], channel, across[i].share, layout);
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
    WITH_CONSTANT_LAYOUT(input->format.layout, mix_as, *input, across, down, (run.right - run.left) / 16,
                         ahead, (int32_t *)planes + first)
}
#endif
