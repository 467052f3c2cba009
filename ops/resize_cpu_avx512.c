/* Along the rows first, by picking bytes: one permutation lays out two taps for each of up to 16 samples of
 * the target, and one instruction multiplies and adds them. All sums are 32-bit. */
#include "ops/resize_cpu_avx512.h"

#include "pipeline/base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <stdlib.h>
#include <string.h>

enum { LANES = 16, WINDOW_NBYTES = 128, SLAB_PICKS = 96, SLAB_LENGTH = (SLAB_PICKS + 1) * LANES };

/* Two taps for a group of neighbouring pixels, from one window of an input row. */
typedef struct {
    _Alignas(64) uint8_t places[LANES][4];
    int16_t weights[LANES][2];
} Pick;

typedef struct {
    Pick picks[SLAB_PICKS];
    int32_t across[2][SLAB_LENGTH], sums[SLAB_LENGTH];
    int32_t windows[SLAB_PICKS]; /* in bytes from the column `input_left` */
    uint8_t last_part[(SLAB_PICKS + 2) * 2 * WINDOW_NBYTES];
    ResizeArgs resize;
    Surface input, target;
    int32_t input_left, group_width, picks_per_group, group_count;
    int32_t across_total, total;
} Slab;

static int32_t group_width(const ResizeArgs *resize, Layout layout) {
    int64_t room = WINDOW_NBYTES / layout.pixel_nbytes - 2;
    return (int32_t)MIN(LANES / layout.channels, room * resize->x.to / resize->x.from + 1);
}

bool resize_suits_avx512(const ResizeArgs *resize, Layout layout, double total) {
    bool stays_linear = resize->x.to <= 4 * resize->x.from || resize->y.to >= resize->y.from;
    return isa_has_avx512() && !layout.alpha && stays_linear && total * (layout.maxval + 1) < INT32_MAX &&
           resize_taps(resize->filter, resize->x, 0).total <= INT16_MAX &&
           group_width(resize, layout) * layout.channels >= LANES / 2;
}

static void aim_group(Slab *slab, int32_t left, int32_t width, int32_t first_pick) {
    Layout layout = slab->input.format.layout;
    int wide = layout.sample == SAMPLE_U16;
    int32_t origin = resize_taps(slab->resize.filter, slab->resize.x, left).first;
    Pick *picks = slab->picks + first_pick;
    memset(picks, 0, (size_t)slab->picks_per_group * sizeof *picks);
    for (int32_t pick = 0; pick < slab->picks_per_group; pick++)
        slab->windows[first_pick + pick] = (origin - slab->input_left + 2 * pick) * layout.pixel_nbytes;
    for (int32_t x = 0; x < width; x++) {
        Taps taps = resize_taps(slab->resize.filter, slab->resize.x, left + x);
        for (int32_t tap = 0; taps.first + tap <= taps.last; tap++) {
            int32_t pixel = (taps.first - origin + tap % 2) * layout.pixel_nbytes;
            int16_t weight = (int16_t)tap_weight(&taps, taps.first + tap);
            for (int32_t channel = 0; channel < layout.channels; channel++) {
                int32_t lane = x * layout.channels + channel;
                uint8_t *places = picks[tap / 2].places[lane] + (tap % 2 ? 2 : 0);
                places[0] = (uint8_t)(pixel + (channel << wide));
                places[1] = (uint8_t)(places[0] + 1);
                picks[tap / 2].weights[lane][tap % 2] = weight;
            }
        }
    }
}

/* The slab's part of a row, from where all its windows can be read. */
static inline const uint8_t *readable_part(Slab *slab, int32_t y) {
    const Surface *input = &slab->input;
    const uint8_t *part = surface_pixel(input, slab->input_left, y);
    ptrdiff_t nbytes = slab->windows[slab->group_count * slab->picks_per_group - 1] + WINDOW_NBYTES;
    ptrdiff_t room = surface_pixel(input, input->format.width, input->rows.bottom - 1) - part;
    return nbytes <= room ? part : memcpy(slab->last_part, part, (size_t)room);
}

/* Samples of 16 bits are made signed by taking 32768 off, which the sums start with. */
AVX512_FN KERNEL_FN void sum_across_by(const Slab *slab, ptrdiff_t picks_per_group, const uint8_t *part,
                                       const uint8_t *later_part, int32_t *restrict sums) {
    Layout layout = slab->input.format.layout;
    bool wide = layout.sample == SAMPLE_U16;
    ptrdiff_t group_length = (ptrdiff_t)slab->group_width * layout.channels;
    __mmask64 kept = wide ? ~0ULL : 0x5555555555555555;
    __m512i signs = _mm512_set1_epi16(wide ? INT16_MIN : 0);
    __m512i start = _mm512_set1_epi32(wide ? slab->across_total * 32768 : 0);
    for (ptrdiff_t at = 0, end = slab->group_count * picks_per_group; at < end; sums += group_length) {
        __m512i sum = start;
        __builtin_prefetch(later_part + slab->windows[at]);
        __builtin_prefetch(later_part + slab->windows[at] + 64);
        for (ptrdiff_t pick = 0; pick < picks_per_group; pick++, at++) {
            const uint8_t *window = part + slab->windows[at];
            __m512i pairs = _mm512_maskz_permutex2var_epi8(kept, _mm512_loadu_si512(window),
                                                           _mm512_load_si512(slab->picks[at].places),
                                                           _mm512_loadu_si512(window + 64));
            sum = _mm512_dpwssd_epi32(sum, _mm512_xor_si512(pairs, signs),
                                      _mm512_load_si512(slab->picks[at].weights));
        }
        _mm512_storeu_si512(sums, sum);
    }
}

AVX512_FN static void sum_across(Slab *slab, int32_t y) {
    const uint8_t *part = readable_part(slab, y);
    const uint8_t *later_part = y + 8 < slab->input.rows.bottom ? part + 4 * slab->input.pitch : part;
    if (slab->picks_per_group == 1)
        sum_across_by(slab, 1, part, later_part, slab->across[y % 2]);
    else if (slab->picks_per_group == 2)
        sum_across_by(slab, 2, part, later_part, slab->across[y % 2]);
    else
        sum_across_by(slab, slab->picks_per_group, part, later_part, slab->across[y % 2]);
}

/* With a further half on a whole dividend, a product with the reciprocal has the quotient's floor. */
AVX512_FN static inline __m512i quotients(__m512i sums, int32_t total, bool fits_floats) {
    if (fits_floats)
        return _mm512_cvttps_epi32((_mm512_cvtepi32_ps(sums) + 0.5F) * (1.0F / (float)total));
    __m512d low = (_mm512_cvtepi32_pd(_mm512_castsi512_si256(sums)) + 0.5) * (1.0 / total);
    __m512d high = (_mm512_cvtepi32_pd(_mm512_extracti64x4_epi64(sums, 1)) + 0.5) * (1.0 / total);
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvttpd_epi32(low)), _mm512_cvttpd_epi32(high), 1);
}

/* Adds one or two input rows from `y` on to the sums, and stores the means after the last. */
AVX512_FN static void add_rows(Slab *slab, const Taps *down, int32_t y, ptrdiff_t count, uint8_t *pixels) {
    Layout layout = slab->target.format.layout;
    int32_t total = slab->total;
    bool fits_floats = total * (layout.maxval + 1) <= 1 << 21;
    bool starts = y == down->first;
    bool ends = y + 1 >= down->last;
    __m512i upper_weight = _mm512_set1_epi32((int)tap_weight(down, y));
    __m512i lower_weight = _mm512_set1_epi32(y < down->last ? (int)tap_weight(down, y + 1) : 0);
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        __m512i upper = _mm512_mullo_epi32(_mm512_load_si512(slab->across[y % 2] + i), upper_weight);
        __m512i lower = _mm512_mullo_epi32(_mm512_load_si512(slab->across[1 - y % 2] + i), lower_weight);
        __m512i sum =
            _mm512_add_epi32(_mm512_add_epi32(upper, lower),
                             starts ? _mm512_set1_epi32(total / 2) : _mm512_load_si512(slab->sums + i));
        __mmask16 lanes = (__mmask16)_bzhi_u32(~0U, (unsigned)MIN(count - i, LANES));
        if (!ends)
            _mm512_store_si512(slab->sums + i, sum);
        else if (layout.sample == SAMPLE_U8)
            _mm_mask_storeu_epi8(pixels + i, lanes, _mm512_cvtepi32_epi8(quotients(sum, total, fits_floats)));
        else
            _mm256_mask_storeu_epi16(pixels + 2 * i, lanes,
                                     _mm512_cvtepi32_epi16(quotients(sum, total, fits_floats)));
    }
}

static void resize_slab(Slab *slab, Box box) {
    slab->group_count = 0;
    slab->input_left = resize_taps(slab->resize.filter, slab->resize.x, box.left).first;
    for (int32_t x = box.left; x < box.right; x += slab->group_width)
        aim_group(slab, x, MIN(slab->group_width, box.right - x),
                  slab->group_count++ * slab->picks_per_group);
    ptrdiff_t count = (ptrdiff_t)(box.right - box.left) * slab->target.format.layout.channels;
    int32_t summed[2] = {-1, -1};
    for (int32_t y = box.top; y < box.bottom; y++) {
        Taps down = resize_taps(slab->resize.filter, slab->resize.y, y);
        for (int32_t row = down.first; row <= down.last; row++) {
            if (summed[row % 2] != row)
                sum_across(slab, row);
            summed[row % 2] = row;
            if ((row - down.first) % 2 || row == down.last)
                add_rows(slab, &down, row - (row - down.first) % 2, count,
                         surface_pixel(&slab->target, box.left, y));
        }
    }
}

bool resize_by_avx512(const ResizeArgs *resize, const Surface *input, const Surface *target, Rows rows) {
    uint8_t *memory = calloc(sizeof(Slab) + 64, 1);
    if (!memory)
        return false;
    Slab *slab = (void *)(memory + -(uintptr_t)memory % 64);
    slab->resize = *resize;
    slab->input = *input;
    slab->target = *target;
    slab->group_width = group_width(resize, input->format.layout);
    slab->picks_per_group = (resize_most_taps(resize) + 1) / 2;
    slab->across_total = (int32_t)resize_taps(resize->filter, resize->x, 0).total;
    slab->total = slab->across_total * (int32_t)resize_taps(resize->filter, resize->y, 0).total;
    int32_t step = SLAB_PICKS / slab->picks_per_group * slab->group_width;
    for (int32_t left = 0; left < target->format.width; left += step)
        resize_slab(slab, (Box){left, rows.top, MIN(left + step, target->format.width), rows.bottom});
    free(memory);
    return true;
}
#endif
