/* Both passes as dot products of 16-bit pairs, which x86 multiplies and adds in one instruction.
 *
 * A *term* is a 16-bit number to be blurred: a sample or, with alpha, half of a sample times its alpha. A
 * *pair* is a word with the terms under two neighbouring taps, each less 32768 so that it is signed. The
 * weights add up to 65536, so that takes 2^31 from every sum, which is where the sums start. */
#include "ops/blur.h"

#include "ops/core/constant_layout.h"
#include "ops/core/plane_compose.h"
#include "pipeline/base/isa.h"

#include <stdlib.h>
#include <string.h>

enum { RUN = 64 /* terms */, ROW_PIECE = 1024 /* pixels */, TILE_RUNS = 16, TILE_HEIGHT = 64 };
#define SIGN_BIT 0x8000U
#define FIRST_SUM 0x80000000U

/* Gives two runs of sums: of the same pairs under two lists of weights, or of two runs under one. */
typedef struct {
    const uint32_t *weights[2];
    ptrdiff_t weight_count, stride; /* of pairs */
} PairTaps;

typedef struct {
    _Alignas(64) uint32_t runs[2][RUN];
} Sums;

static void dot_portable(const PairTaps *taps, const uint32_t *pairs, ptrdiff_t second, Sums *restrict sums) {
    for (ptrdiff_t run = 0; run < 2; run++) {
        for (size_t i = 0; i < RUN; i++)
            sums->runs[run][i] = FIRST_SUM;
        for (ptrdiff_t tap = 0; tap < taps->weight_count; tap++) {
            const uint32_t *from = pairs + run * second + tap * taps->stride;
            int16_t low = (int16_t)taps->weights[run][tap];
            int16_t high = (int16_t)(taps->weights[run][tap] >> 16);
            for (size_t i = 0; i < RUN; i++)
                sums->runs[run][i] +=
                    (uint32_t)((int16_t)from[i] * low) + (uint32_t)((int16_t)(from[i] >> 16) * high);
        }
    }
}

#ifdef __x86_64__
#include <immintrin.h>

AVX2_FN KERNEL_FN void dot_avx2_at(const PairTaps *taps, const uint32_t *pairs, ptrdiff_t second,
                                   Sums *sums) {
    for (ptrdiff_t half = 0; half < RUN; half += RUN / 2) {
        __m256i totals[8];
        UNROLL
        for (size_t i = 0; i < 8; i++)
            totals[i] = _mm256_set1_epi32(INT32_MIN);
        for (ptrdiff_t tap = 0; tap < taps->weight_count; tap++) {
            const uint32_t *from = pairs + half + tap * taps->stride;
            UNROLL
            for (ptrdiff_t i = 0; i < 8; i++) {
                __m256i terms = _mm256_loadu_si256((const void *)(from + i % 2 * second + i / 2 * 8));
                __m256i weights = _mm256_set1_epi32((int)taps->weights[second ? 0 : i % 2][tap]);
                totals[i] = _mm256_add_epi32(totals[i], _mm256_madd_epi16(terms, weights));
            }
        }
        UNROLL
        for (ptrdiff_t i = 0; i < 8; i++)
            _mm256_store_si256((void *)(sums->runs[i % 2] + half + i / 2 * 8), totals[i]);
    }
}

AVX2_FN static void dot_avx2(const PairTaps *taps, const uint32_t *pairs, ptrdiff_t second, Sums *sums) {
    if (second)
        dot_avx2_at(taps, pairs, RUN, sums);
    else
        dot_avx2_at(taps, pairs, 0, sums);
}

AVX512_FN KERNEL_FN void dot_avx512_at(const PairTaps *taps, const uint32_t *pairs, ptrdiff_t second,
                                       Sums *sums) {
    __m512i totals[8];
    UNROLL
    for (size_t i = 0; i < 8; i++)
        totals[i] = _mm512_set1_epi32(INT32_MIN);
    for (ptrdiff_t tap = 0; tap < taps->weight_count; tap++, pairs += taps->stride) {
        UNROLL
        for (ptrdiff_t i = 0; i < 8; i++) {
            __m512i terms = _mm512_loadu_si512(pairs + i % 2 * second + i / 2 * 16);
            __m512i weights = _mm512_set1_epi32((int)taps->weights[second ? 0 : i % 2][tap]);
            totals[i] = _mm512_dpwssd_epi32(totals[i], terms, weights);
        }
    }
    UNROLL
    for (ptrdiff_t i = 0; i < 8; i++)
        _mm512_store_si512(sums->runs[i % 2] + i / 2 * 16, totals[i]);
}

AVX512_FN static void dot_avx512(const PairTaps *taps, const uint32_t *pairs, ptrdiff_t second, Sums *sums) {
    if (second)
        dot_avx512_at(taps, pairs, RUN, sums);
    else
        dot_avx512_at(taps, pairs, 0, sums);
}
#endif

typedef void Dot(const PairTaps *taps, const uint32_t *pairs, ptrdiff_t second, Sums *sums);

static Dot *best_dot(void) {
#ifdef __x86_64__
    if (isa_has_avx2())
        return isa_has_avx512() ? dot_avx512 : dot_avx2;
#endif
    return dot_portable;
}

typedef struct {
    BlurArgs blur;
    Surface input, target;
    Rows rows;
    Dot *dot;
    PairTaps taps;
    bool heavy_middle; /* its weight is 32768 or more, which reads as 65536 less */
    ptrdiff_t terms_per_pixel;
    uint32_t *pairs;
    uint8_t *padded;
    uint16_t *split; /* the terms of pixels with alpha */
} Pass;

KERNEL_FN void split_as(const uint8_t *restrict pixels, ptrdiff_t count, uint16_t *restrict terms,
                        Layout layout) {
    typedef uint32_t __attribute__((may_alias, aligned(2))) Product;
    Product *products = (Product *)terms;
    for (ptrdiff_t first = 0; layout.alpha && first < count * layout.channels; first += layout.channels) {
        uint32_t alpha = (uint32_t)sample_load(pixels, layout, first + layout.channels - 1);
        UNROLL
        for (ptrdiff_t channel = 0; channel < layout.channels; channel++)
            products[first + channel] =
                alpha *
                (channel < layout.channels - 1 ? (uint32_t)sample_load(pixels, layout, first + channel) : 1);
    }
}

KERNEL_FN void split_body(const uint8_t *pixels, ptrdiff_t count, Layout layout, uint16_t *terms) {
    WITH_CONSTANT_LAYOUT(layout, split_as, pixels, count, terms);
}

ISA_CLONES(split, (const uint8_t *pixels, ptrdiff_t count, Layout layout, uint16_t *terms),
           (pixels, count, layout, terms))

static const uint8_t *split_by_alpha(const uint8_t *pixels, ptrdiff_t count, Layout layout, uint16_t *terms) {
    split(pixels, count, layout, terms);
    return (const uint8_t *)terms;
}

KERNEL_FN void pair_up(const uint8_t *low, const uint8_t *high, Layout layout, ptrdiff_t count,
                       uint32_t *restrict pairs) {
    /* Stored by halves, which vectors interleave without widening them. */
    typedef uint16_t __attribute__((may_alias)) Half;
    Half *halves = (Half *)pairs;
    if (layout.sample == SAMPLE_U8 && !layout.alpha) {
        for (ptrdiff_t i = 0; i < count; i++) {
            halves[2 * i] = low[i] ^ SIGN_BIT;
            halves[2 * i + 1] = high[i] ^ SIGN_BIT;
        }
        return;
    }
    const uint16_t *wide_low = (const void *)low;
    const uint16_t *wide_high = (const void *)high;
    for (ptrdiff_t i = 0; i < count; i++) {
        halves[2 * i] = wide_low[i] ^ SIGN_BIT;
        halves[2 * i + 1] = wide_high[i] ^ SIGN_BIT;
    }
}

/* `tap` is the middle one's place among the terms that start at `pairs`. */
KERNEL_FN void add_middle(const Pass *pass, const uint32_t *pairs, int32_t tap, uint32_t *restrict sums) {
    pairs += tap / 2 * pass->taps.stride;
    for (size_t i = 0; i < RUN; i++)
        sums[i] += pairs[i] >> (tap % 2 * 16) << 16;
}

/* blur_mean of each pixel's terms. */
KERNEL_FN void store_by_alpha(const Pass *pass, const uint32_t *sums, ptrdiff_t count, uint8_t *pixels) {
    double joined[RUN / 2];
    for (ptrdiff_t i = 0; i < RUN / 2; i++)
        joined[i] = ((double)(int32_t)(sums[2 * i] ^ FIRST_SUM) + 0x1p31) +
                    65536 * ((double)(int32_t)(sums[2 * i + 1] ^ FIRST_SUM) + 0x1p31);
    Layout layout = pass->target.format.layout;
    double gain = pass->blur.gain;
    store_means_by_alpha(joined, layout.channels == 4 ? count / 8 : count / 4, OPAQUE,
                         pass->blur.vertical ? 1 / gain : gain, layout, pixels);
}

KERNEL_FN void store_sums(const Pass *pass, bool vertical, const uint32_t *restrict sums, ptrdiff_t first,
                          ptrdiff_t count, uint8_t *restrict row) {
    Layout layout = pass->target.format.layout;
    uint32_t gain = pass->blur.gain;
    float reciprocal = 0.5F / (float)gain;
    uint16_t *wide_row = (void *)row;
    if (layout.alpha)
        store_by_alpha(pass, sums, count, row + first / pass->terms_per_pixel * layout.pixel_nbytes);
    else if (!vertical)
        for (ptrdiff_t i = 0; i < count; i++)
            wide_row[first + i] = (uint16_t)round_along_rows(sums[i], gain);
    else if (layout.sample == SAMPLE_U8)
        for (ptrdiff_t i = 0; i < count; i++)
            row[first + i] = (uint8_t)round_down_columns(sums[i], gain, reciprocal);
    else
        for (ptrdiff_t i = 0; i < count; i++)
            wide_row[first + i] = (uint16_t)round_down_columns(sums[i], gain, reciprocal);
}

/* Stores a run of sums, or what of it lies before the term `end`, at the term `first` of a row. */
KERNEL_FN void store_run(const Pass *pass, bool vertical, const uint32_t *sums, ptrdiff_t first,
                         ptrdiff_t end, uint8_t *row) {
    if (end - first >= RUN)
        store_sums(pass, vertical, sums, first, RUN, row);
    else
        store_sums(pass, vertical, sums, first, end - first, row);
}

/* The pixels of a row from `left` up to `right`, with the edge pixels repeated outside the image. */
static const uint8_t *padded_row(const Pass *pass, int32_t left, int32_t right, int32_t y) {
    const Surface *input = &pass->input;
    int32_t first = MAX(left, 0);
    int32_t end = MIN(right, input->format.width);
    if (first == left && end == right)
        return surface_pixel(input, left, y);
    size_t nbytes = input->format.layout.pixel_nbytes;
    uint8_t *inside = pass->padded + (size_t)(first - left) * nbytes;
    uint8_t *after = pass->padded + (size_t)(end - left) * nbytes;
    memcpy(inside, surface_pixel(input, first, y), (size_t)(after - inside));
    for (; inside > pass->padded; inside--)
        inside[-1] = inside[nbytes - 1];
    for (; after < pass->padded + (size_t)(right - left) * nbytes; after++)
        *after = *(after - nbytes);
    return pass->padded;
}

KERNEL_FN void blur_along_row(const Pass *pass, int32_t left, int32_t right, int32_t y) {
    Layout layout = pass->input.format.layout;
    int32_t radius = pass->blur.radius;
    ptrdiff_t reach = right - left + 2 * radius;
    const uint8_t *terms = padded_row(pass, left - radius, right + radius + 1, y);
    if (layout.alpha)
        terms = split_by_alpha(terms, reach + 1, layout, pass->split);
    const uint8_t *next = terms + (layout.alpha ? 2 * pass->terms_per_pixel : layout.pixel_nbytes);
    pair_up(terms, next, layout, reach * pass->terms_per_pixel, pass->pairs);
    memset(pass->pairs + reach * pass->terms_per_pixel, 0, sizeof(Sums));
    uint8_t *out = surface_pixel(&pass->target, left, y);
    ptrdiff_t end = (right - left) * pass->terms_per_pixel;
    for (ptrdiff_t first = 0; first < end; first += (ptrdiff_t)2 * RUN) {
        Sums sums;
        pass->dot(&pass->taps, pass->pairs + first, RUN, &sums);
        for (ptrdiff_t run = 0; run < 2 && first + run * RUN < end; run++) {
            if (pass->heavy_middle)
                add_middle(pass, pass->pairs + first + run * RUN, radius, sums.runs[run]);
            store_run(pass, false, sums.runs[run], first + run * RUN, end, out);
        }
    }
}

KERNEL_FN const uint8_t *run_in_row(const Pass *pass, ptrdiff_t first, ptrdiff_t count, const uint8_t *row,
                                    uint16_t *room) {
    Layout layout = pass->input.format.layout;
    return layout.alpha ? split_by_alpha(row + first, count / pass->terms_per_pixel, layout, room)
                        : row + 2 * first;
}

/* Pairs rows y and y + 1 from the term `first` up to `end`. One run lies `stride` after the one before. */
KERNEL_FN void pair_rows(const Pass *pass, ptrdiff_t first, ptrdiff_t end, int32_t y, uint32_t *pairs,
                         ptrdiff_t stride) {
    const Surface *input = &pass->input;
    const uint8_t *upper = surface_row(input, CLAMP(y, input->rows.top, input->rows.bottom - 1));
    const uint8_t *lower = surface_row(input, CLAMP(y + 1, input->rows.top, input->rows.bottom - 1));
    /* A tile's rows are too short for the hardware to foresee. */
    const uint8_t *later =
        surface_row(input, CLAMP(y + 4, input->rows.top, MAX(input->rows.bottom - 2, input->rows.top)));
    ptrdiff_t pitch = input->rows.bottom - input->rows.top > 1 ? input->pitch : 0;
    for (; first < end; first += RUN, pairs += stride) {
        ptrdiff_t count = MIN(RUN, end - first);
        for (ptrdiff_t at = 2 * first; !input->format.layout.alpha && at < 2 * (first + count); at += 64) {
            __builtin_prefetch(later + at);
            __builtin_prefetch(later + pitch + at);
        }
        const uint8_t *low = run_in_row(pass, first, count, upper, pass->split);
        const uint8_t *high = run_in_row(pass, first, count, lower, pass->split + RUN);
        if (count == RUN) {
            pair_up(low, high, input->format.layout, RUN, pairs);
        } else {
            memset(pairs, 0, RUN * sizeof *pairs);
            pair_up(low, high, input->format.layout, count, pairs);
        }
    }
}

/* An even row starts at a pair's first term, and an odd one at its second, so the two share every load. */
KERNEL_FN void blur_down_run(const Pass *pass, const uint32_t *pairs, ptrdiff_t first, ptrdiff_t end,
                             Rows rows) {
    int32_t radius = pass->blur.radius;
    for (int32_t y = rows.top; y < rows.bottom; y += 2, pairs += RUN) {
        Sums sums;
        pass->dot(&pass->taps, pairs, 0, &sums);
        for (int32_t run = 0; run < 2 && y + run < rows.bottom; run++) {
            if (pass->heavy_middle)
                add_middle(pass, pairs, radius + run, sums.runs[run]);
            uint8_t *row = surface_row(&pass->target, y + run);
            if (!pass->target.format.layout.alpha)
                __builtin_prefetch(row + MIN(first + RUN, end - 1) *
                                             (pass->target.format.layout.sample == SAMPLE_U8 ? 1 : 2),
                                   1);
            store_run(pass, true, sums.runs[run], first, end, row);
        }
    }
}

/* Reading along the rows suits the memory, and summing down a run suits the cache. */
KERNEL_FN void blur_down_tile(const Pass *pass, ptrdiff_t first, ptrdiff_t end, Rows rows) {
    int32_t radius = pass->blur.radius;
    ptrdiff_t pair_count = (rows.bottom - rows.top + 1) / 2 + radius;
    ptrdiff_t stride = (pair_count | 1) * RUN;
    for (int32_t pair = 0; pair < pair_count; pair++)
        pair_rows(pass, first, end, rows.top - radius + 2 * pair, pass->pairs + (ptrdiff_t)pair * RUN,
                  stride);
    for (const uint32_t *pairs = pass->pairs; first < end; first += RUN, pairs += stride)
        blur_down_run(pass, pairs, first, end, rows);
}

KERNEL_FN void run_pass_body(const Pass *restrict pass) {
    int32_t width = pass->target.format.width;
    Rows rows = pass->rows;
    if (!pass->blur.vertical) {
        for (int32_t y = rows.top; y < rows.bottom; y++)
            for (int32_t left = 0; left < width; left += ROW_PIECE)
                blur_along_row(pass, left, MIN(left + ROW_PIECE, width), y);
        return;
    }
    ptrdiff_t end = width * pass->terms_per_pixel;
    ptrdiff_t step = (ptrdiff_t)TILE_RUNS * RUN;
    for (int32_t top = rows.top; top < rows.bottom; top += TILE_HEIGHT)
        for (ptrdiff_t first = 0; first < end; first += step)
            blur_down_tile(pass, first, MIN(first + step, end),
                           (Rows){top, MIN(top + TILE_HEIGHT, rows.bottom)});
}

ISA_CLONES(run_pass, (const Pass *pass), (pass))

/* `shift` is how many taps of no weight come first. */
static const uint32_t *pair_weights(const BlurArgs *blur, int32_t shift, uint32_t *pairs) {
    const uint32_t *weights = blur_weights(blur);
    for (int32_t tap = 0; tap <= 2 * blur->radius; tap++)
        pairs[(tap + shift) / 2] |= (weights[tap] & 0xffff) << ((tap + shift) % 2 * 16);
    return pairs;
}

bool blur_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows) {
    const BlurArgs *blur = args;
    Layout layout = inputs->format.layout;
    size_t terms_per_pixel = (size_t)layout.channels << layout.alpha;
    size_t weight_count = (size_t)blur->radius + 1;
    size_t row_terms = ((size_t)MIN(ROW_PIECE, target->format.width) + 2 * weight_count) * terms_per_pixel;
    size_t term_count = round_up(row_terms, RUN) + (size_t)2 * RUN;
    size_t pair_count = blur->vertical ? (weight_count + TILE_HEIGHT / 2) * TILE_RUNS * RUN : term_count;
    uint8_t *memory = malloc(4 * (pair_count + 2 * weight_count + term_count) + 64);
    if (!memory)
        return false;
    uint32_t *pairs = (void *)(memory + -(uintptr_t)memory % 64);
    uint32_t *weights = pairs + pair_count;
    memset(weights, 0, 2 * weight_count * sizeof *weights);
    uint16_t *terms = (void *)(weights + 2 * weight_count);
    PairTaps taps = {
        {pair_weights(blur, 0, weights), pair_weights(blur, blur->vertical, weights + weight_count)},
        (ptrdiff_t)weight_count,
        blur->vertical ? RUN : 2 * (ptrdiff_t)terms_per_pixel};
    run_pass(&(Pass){*blur, *inputs, *target, rows, best_dot(), taps,
                     blur_weights(blur)[blur->radius] > INT16_MAX, (ptrdiff_t)terms_per_pixel, pairs,
                     (uint8_t *)(terms + term_count), terms});
    free(memory);
    return true;
}
