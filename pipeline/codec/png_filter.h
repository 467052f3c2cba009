/* PNG's row filters, and the rules that choose among them. */
#pragma once

#include "pipeline/codec/byte_runs.h"
#include "pipeline/codec/raster.h"

typedef enum {
    PNG_FILTER_NONE,
    PNG_FILTER_SUB,
    PNG_FILTER_UP,
    PNG_FILTER_AVERAGE,
    PNG_FILTER_PAETH,
    PNG_FILTER_COUNT,
    PNG_FILTER_BY_ROW = PNG_FILTER_COUNT, /* a chunk's, in encoder 1 */
} PngFilter;

KERNEL_FN uint8_t byte_distance(uint8_t a, uint8_t b) {
    return (uint8_t)(MAX(a, b) - MIN(a, b));
}

/* PNG's rule, in arithmetic that stays within a byte, so that vectors hold more. The corner can only be
 * nearest to left + above - corner if it lies between the two, and that distance is then the other two's
 * difference. */
KERNEL_FN uint8_t paeth_predict(uint8_t left, uint8_t above, uint8_t corner) {
    uint8_t to_left = byte_distance(above, corner);
    uint8_t to_above = byte_distance(left, corner);
    uint8_t to_corner = (left < corner) == (above < corner) ? 255 : byte_distance(to_left, to_above);
    uint8_t other = to_above <= to_corner ? above : corner;
    return to_left <= MIN(to_above, to_corner) ? left : other;
}

KERNEL_FN uint8_t png_predict(PngFilter filter, uint8_t left, uint8_t above, uint8_t corner) {
    if (filter == PNG_FILTER_PAETH)
        return paeth_predict(left, above, corner);
    if (filter == PNG_FILTER_AVERAGE)
        return (uint8_t)((left + above) / 2);
    return filter == PNG_FILTER_SUB ? left : above;
}

/* Encoder 1 chooses for each row, from this many of its pixels. */
enum { PNG_PROBE_COUNT = 16 };

KERNEL_FN bool same_bytes(const uint8_t *a, const uint8_t *b, ptrdiff_t nbytes) {
    uint8_t difference = 0;
    for (ptrdiff_t i = 0; i < nbytes; i++)
        difference |= a[i] ^ b[i];
    return !difference;
}

KERNEL_FN int32_t png_probe_column(int32_t width, int32_t probe) {
    return (int32_t)((uint32_t)((2 * probe + 1) * width) / (2 * PNG_PROBE_COUNT));
}

/* Whether one of PNG_PROBE_COUNT pixels spread over a row repeats a neighbour. */
KERNEL_FN bool png_probe_repeats(const Surface *source, int32_t y, int32_t probe) {
    ptrdiff_t step = source->format.layout.pixel_nbytes;
    int32_t x = png_probe_column(source->format.width, probe);
    const uint8_t *pixel = surface_pixel(source, x, y);
    if (y > 0) {
        const uint8_t *above = pixel - source->pitch;
        if (same_bytes(pixel, above, step) ||
            (x + 1 < source->format.width && same_bytes(pixel, above + step, step)) ||
            (x > 0 && same_bytes(pixel, above - step, step)))
            return true;
    }
    return x > 0 && same_bytes(pixel, pixel - step, step);
}

/* Drawn images repeat their pixels, and a filter would only break those matches. Smooth ones need it. */
KERNEL_FN PngFilter png_row_filter(const Raster *raster, uint32_t repeat_count) {
    return raster->sample_bits == 1 || repeat_count >= PNG_PROBE_COUNT / 2 ? PNG_FILTER_NONE
                                                                           : PNG_FILTER_PAETH;
}

/* Encoder 2 chooses for each chunk, since rows match only rows with the same filter. It adds up what each
 * filter would cost at some pixels, in 16ths of a bit. The weights were fitted to drawn images and photos. */
typedef struct {
    uint32_t sums[PNG_FILTER_COUNT];
    uint32_t matched_sum;            /* of a filter, if its rows match as the pixels' do */
    uint32_t first_row_sum;          /* of PNG_FILTER_NONE, in a row that has none above it to match */
    uint32_t soft_count, hard_count; /* of the short repeats, by the step that ends them */
} FilterCosts;

enum { MAX_FILTER_SAMPLES = 256, ONE_BIT = 16, LONG_REPEAT = 16, LARGEST_SOFT_STEP = 3 };

/* `fraction` counts in 2^-32. */
KERNEL_FN uint32_t scale_fraction(uint32_t fraction, uint32_t whole) {
    return (uint32_t)((uint64_t)fraction * whole >> 32);
}

KERNEL_FN uint32_t png_sample_count(const ChunkTask *task) {
    uint32_t nbytes = (uint32_t)(task->rows.bottom - task->rows.top) * task->raster.row_length;
    return task->raster.sample_bits == 1 ? 0 : CLAMP(nbytes / 256, 64U, (uint32_t)MAX_FILTER_SAMPLES);
}

KERNEL_FN uint32_t residual_cost(int32_t residual) {
    uint32_t size = (uint32_t)MIN(residual & 255, -residual & 255);
    return size ? ONE_BIT * (3 + 2 * highest_bit(size | 1)) : 0;
}

/* How many pixels from here on, up to LONG_REPEAT, repeat those to the left or in the row above. */
KERNEL_FN uint32_t repeat_length(const Surface *source, int32_t x, int32_t y) {
    uint32_t step = source->format.layout.pixel_nbytes;
    const uint8_t *pixel = surface_pixel(source, x, y);
    int32_t ahead = source->format.width - x;
    uint32_t most = (uint32_t)MIN(ahead, (int32_t)LONG_REPEAT) * step;
    uint32_t longest = x > 0 ? common_nbytes(pixel, pixel - step, most) : 0;
    for (ptrdiff_t side = x > 0 ? -1 : 0; y > 0 && side <= (ahead > 1) && longest < most; side++) {
        uint32_t inside = MIN(most, (uint32_t)(ahead - (side > 0)) * step);
        uint32_t nbytes = common_nbytes(pixel, pixel - source->pitch + side * step, inside);
        longest = nbytes == inside ? most : MAX(longest, nbytes);
    }
    return longest == most ? (uint32_t)LONG_REPEAT : longest / MAX(step, 1U);
}

/* Returns how many of the pixel's bytes differ from those to their left. */
KERNEL_FN uint32_t add_residual_costs(const ChunkTask *task, int32_t x, int32_t y, FilterCosts *costs) {
    const Raster *raster = &task->raster;
    Format format = task->source.format;
    const uint8_t *row = surface_row(&task->source, y);
    const uint8_t *row_above = surface_row(&task->source, MAX(y - 1, 0));
    uint32_t step = raster_pixel_nbytes(raster);
    uint32_t new_nbytes = 0;
    for (uint32_t at = (uint32_t)x * step, end = at + step; at < end; at++) {
        uint8_t own = (uint8_t)raster_byte(raster, format, row, at);
        uint8_t left = x > 0 ? (uint8_t)raster_byte(raster, format, row, at - step) : 0;
        uint8_t above = y > 0 ? (uint8_t)raster_byte(raster, format, row_above, at) : 0;
        uint8_t corner = x > 0 && y > 0 ? (uint8_t)raster_byte(raster, format, row_above, at - step) : 0;
        if (own == left && own == above && own == corner)
            continue;
        new_nbytes += own != left;
        UNROLL
        for (int filter = PNG_FILTER_SUB; filter < PNG_FILTER_COUNT; filter++)
            costs->sums[filter] += residual_cost(own - png_predict((PngFilter)filter, left, above, corner));
    }
    return new_nbytes;
}

KERNEL_FN void count_step(const Surface *source, int32_t x, int32_t y, FilterCosts *costs) {
    uint32_t nbytes = source->format.layout.pixel_nbytes;
    const uint8_t *pixel = surface_pixel(source, x, y);
    const uint8_t *left = pixel - nbytes;
    bool is_soft = true;
    for (uint32_t i = 0; i < nbytes; i++)
        is_soft &= byte_distance(pixel[i], left[i]) <= LARGEST_SOFT_STEP;
    costs->soft_count += is_soft;
    costs->hard_count += !is_soft;
}

/* The samples step by the two irrationals that fill a square most evenly, so no period hides from them. */
KERNEL_FN void png_add_sample(const ChunkTask *task, uint32_t sample, FilterCosts *costs) {
    uint32_t row_count = (uint32_t)(task->rows.bottom - task->rows.top);
    int32_t x = (int32_t)scale_fraction((sample + 1) * 0xc13fa9a9U, (uint32_t)task->source.format.width);
    int32_t y = task->rows.top + (int32_t)scale_fraction((sample + 1) * 0x91e10da5U, row_count);
    uint32_t repeats = repeat_length(&task->source, x, y);
    if (repeats < LONG_REPEAT && x > 0)
        count_step(&task->source, x + (int32_t)repeats, y, costs);
    uint32_t paeth_before = costs->sums[PNG_FILTER_PAETH];
    uint32_t new_nbytes = add_residual_costs(task, x, y, costs);
    /* A new pixel is literals, and any other has its share of a match. A filter smears both over the pixels
     * beside and below. */
    uint32_t literals = ONE_BIT * (8 * new_nbytes + 8);
    uint32_t share = repeats < LONG_REPEAT ? 4 * ONE_BIT / (repeats + 1) : 0;
    costs->sums[PNG_FILTER_NONE] += repeats ? share : literals;
    costs->matched_sum += 2 * (repeats ? share : costs->sums[PNG_FILTER_PAETH] - paeth_before + share);
    costs->first_row_sum += new_nbytes ? literals : 0;
}

KERNEL_FN PngFilter png_chunk_filter(const ChunkTask *task, const FilterCosts *costs) {
    uint32_t sampled_nbytes = png_sample_count(task) * raster_pixel_nbytes(&task->raster);
    if (!sampled_nbytes)
        return PNG_FILTER_NONE;
    /* Paeth is the safe choice where the samples saw little. Sub and Up keep a 16-bit ramp's residuals
     * periodic, which their sizes do not show. */
    bool favours_ramps = task->raster.sample_bits == 16;
    PngFilter best = PNG_FILTER_PAETH;
    uint32_t least = costs->sums[best];
    UNROLL
    for (int filter = PNG_FILTER_SUB; filter < PNG_FILTER_PAETH; filter++) {
        uint32_t cost = costs->sums[filter] -
                        (favours_ramps && filter != PNG_FILTER_AVERAGE ? costs->sums[filter] / 10 : 0) +
                        16 * ONE_BIT;
        best = cost < least ? (PngFilter)filter : best;
        least = MIN(cost, least);
    }
    if (least > 11 * ONE_BIT * sampled_nbytes) /* as good as noise, so a filter could only hide repeats */
        return PNG_FILTER_NONE;
    /* Repeats that end in small steps are a ramp's, whose residuals repeat far better than its pixels. */
    if (!favours_ramps && costs->soft_count >= png_sample_count(task) / 8 + 8 * costs->hard_count)
        return best;
    uint32_t row_count = (uint32_t)(task->rows.bottom - task->rows.top);
    least = MIN(least, costs->matched_sum + least / row_count);
    /* Close calls on a drawn image go to no filter, as it then needs no search; a 16-bit ramp would pay too
     * dearly. But a long match in the row above costs a bit per 16 bytes more than a run of zeros. */
    uint32_t unfiltered = costs->sums[PNG_FILTER_NONE];
    unfiltered -= favours_ramps ? 0 : MIN(unfiltered / 2, sampled_nbytes * ONE_BIT / 4);
    unfiltered += sampled_nbytes * ONE_BIT / 16 + 2 * costs->first_row_sum / row_count;
    return unfiltered < least ? PNG_FILTER_NONE : best;
}

/* The image's first row has nothing above it, and there Paeth predicts from the left. */
KERNEL_FN PngFilter png_filter_at(PngFilter chunk_filter, int32_t y) {
    return y == 0 && chunk_filter != PNG_FILTER_NONE ? PNG_FILTER_PAETH : chunk_filter;
}
