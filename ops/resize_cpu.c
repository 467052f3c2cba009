/* One axis at a time, in doubles, which hold the whole-number sums exactly. The axis that goes first is the
 * one that keeps the work in proportion to the pixels read and written. */
#include "ops/resize.h"

#include "ops/core/constant_layout.h"
#include "ops/core/cpu_kernel.h"
#include "ops/core/plane_compose.h"
#include "ops/resize_cpu_avx512.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The target goes in slabs of columns, so that the sums stay in the cache. */
enum { SLAB_WIDTH = 256, WIDEST_SLAB = 65536, SLAB_INPUT_WIDTH = 512 };

typedef struct {
    ResizeArgs resize;
    Surface input, target;
    Rows rows;
    double total;
    int32_t left, width;             /* of the slab, in the target */
    int32_t input_left, input_width; /* of what it reads */
    ptrdiff_t tap_count;             /* every column has so many, the last ones maybe of no weight */
    int32_t *firsts;                 /* each column's first sample, from input_left */
    double *weights, *line;          /* a line is a row of input_width sums */
    int32_t *whole_line;             /* in place of `line` where its sums fit, as is usual; or NULL */
    double *across[2];               /* rows of `width` sums */
} Slab;

static void aim_slab(Slab *slab) {
    const ResizeArgs *resize = &slab->resize;
    slab->input_left = resize_taps(resize->filter, resize->x, slab->left).first;
    for (int32_t x = 0; x < slab->width; x++) {
        Taps taps = resize_taps(resize->filter, resize->x, slab->left + x);
        slab->firsts[x] = (taps.first - slab->input_left) * slab->input.format.layout.channels;
        slab->input_width = taps.last + 1 - slab->input_left;
        for (int32_t tap = 0; tap < slab->tap_count; tap++)
            slab->weights[x * slab->tap_count + tap] =
                taps.first + tap <= taps.last ? (double)tap_weight(&taps, taps.first + tap) : 0;
    }
}

/* Adds two rows to the whole-number line, or starts it with them. */
KERNEL_FN void add_whole_rows_as(int32_t *restrict line, ptrdiff_t width, const uint8_t *const *rows,
                                 const double *weights, bool starts, Layout layout) {
    const uint8_t *upper = rows[0];
    const uint8_t *lower = rows[1];
    int16_t upper_weight = (int16_t)weights[0];
    int16_t lower_weight = (int16_t)weights[1];
    ptrdiff_t count = layout.alpha ? 0 : width * layout.channels;
    for (ptrdiff_t i = 0; starts && i < count; i++)
        line[i] = upper_weight * sample_load(upper, layout, i) + lower_weight * sample_load(lower, layout, i);
    for (ptrdiff_t i = 0; !starts && i < count; i++)
        line[i] +=
            upper_weight * sample_load(upper, layout, i) + lower_weight * sample_load(lower, layout, i);
}

/* The same in doubles. Colours are multiplied by their alpha. */
KERNEL_FN void add_rows_as(double *restrict line, ptrdiff_t width, const uint8_t *const *rows,
                           const double *weights, bool starts, Layout layout) {
    const uint8_t *upper = rows[0];
    const uint8_t *lower = rows[1];
    double upper_weight = weights[0];
    double lower_weight = weights[1];
    ptrdiff_t count = width * layout.channels;
    if (layout.alpha) {
        for (ptrdiff_t first = 0, last = layout.channels - 1; first < count; first += layout.channels) {
            double above = upper_weight * sample_load(upper, layout, first + last);
            double below = lower_weight * sample_load(lower, layout, first + last);
            UNROLL
            for (ptrdiff_t i = first; i < first + last; i++)
                line[i] = (starts ? 0 : line[i]) + above * sample_load(upper, layout, i) +
                          below * sample_load(lower, layout, i);
            line[first + last] = (starts ? 0 : line[first + last]) + above + below;
        }
    } else {
        for (ptrdiff_t i = 0; i < count; i++)
            line[i] = (starts ? 0 : line[i]) + upper_weight * sample_load(upper, layout, i) +
                      lower_weight * sample_load(lower, layout, i);
    }
}

KERNEL_FN void sum_down_body(const Slab *slab, Taps down) {
    const Surface *input = &slab->input;
    ptrdiff_t nbytes = (ptrdiff_t)slab->input_width * input->format.layout.pixel_nbytes;
    for (int32_t y = down.first; y <= down.last; y += 2) {
        /* A slab's rows are too short for the hardware to foresee. */
        for (int32_t later = y + 4; later < MIN(y + 6, input->rows.bottom); later++)
            for (ptrdiff_t at = 0; at < nbytes; at += 64)
                __builtin_prefetch(surface_pixel(input, slab->input_left, later) + at);
        const uint8_t *rows[] = {surface_pixel(&slab->input, slab->input_left, y),
                                 surface_pixel(&slab->input, slab->input_left, MIN(y + 1, down.last))};
        double weights[] = {(double)tap_weight(&down, y),
                            y < down.last ? (double)tap_weight(&down, y + 1) : 0};
        if (slab->whole_line) {
            WITH_CONSTANT_LAYOUT(input->format.layout, add_whole_rows_as, slab->whole_line, slab->input_width,
                                 rows, weights, y == down.first)
        } else {
            WITH_CONSTANT_LAYOUT(input->format.layout, add_rows_as, slab->line, slab->input_width, rows,
                                 weights, y == down.first)
        }
    }
}

ISA_CLONES(sum_down, (const Slab *slab, Taps down), (slab, down))

KERNEL_FN void add_pixel(const Slab *slab, bool is_whole, ptrdiff_t at, double weight, bool starts,
                         Quad *sum) {
    Quad pixel;
    if (is_whole) {
        const int32_t *whole = slab->whole_line + at;
        pixel = (Quad){whole[0], whole[1], whole[2], whole[3]};
    } else {
        memcpy(&pixel, slab->line + at, sizeof pixel);
    }
    *sum = starts ? pixel * weight : *sum + pixel * weight;
}

/* A pixel's channels go side by side in a Quad. What spills over is overwritten by the next pixel. */
KERNEL_FN void sum_across_by(const Slab *given, bool is_whole, ptrdiff_t tap_count, double *restrict sums) {
    const Slab slab = *given;
    ptrdiff_t channels = slab.input.format.layout.channels;
    const double *weights = slab.weights;
    for (ptrdiff_t x = 0; channels == 1 && x < slab.width; x++, weights += tap_count) {
        double sum = 0;
        for (ptrdiff_t tap = 0, at = slab.firsts[x]; tap < tap_count; tap++, at++)
            sum += (is_whole ? slab.whole_line[at] : slab.line[at]) * weights[tap];
        sums[x] = sum;
    }
    for (ptrdiff_t x = 0; channels > 1 && x < slab.width; x++, weights += tap_count) {
        Quad sum = {0};
        add_pixel(&slab, is_whole, slab.firsts[x], weights[0], true, &sum);
        for (ptrdiff_t tap = 1; tap < tap_count; tap++)
            add_pixel(&slab, is_whole, slab.firsts[x] + tap * channels, weights[tap], false, &sum);
        memcpy(sums + x * channels, &sum, sizeof sum);
    }
}

KERNEL_FN void sum_across_from(const Slab *slab, bool is_whole, double *sums) {
    if (slab->tap_count == 2)
        sum_across_by(slab, is_whole, 2, sums);
    else if (slab->tap_count == 3)
        sum_across_by(slab, is_whole, 3, sums);
    else if (slab->tap_count == 4)
        sum_across_by(slab, is_whole, 4, sums);
    else
        sum_across_by(slab, is_whole, slab->tap_count, sums);
}

KERNEL_FN void sum_across_body(const Slab *slab, double *sums) {
    if (slab->whole_line)
        sum_across_from(slab, true, sums);
    else
        sum_across_from(slab, false, sums);
}

ISA_CLONES(sum_across, (const Slab *slab, double *sums), (slab, sums))

/* Two rows of sums, with their weights. */
typedef struct {
    const double *upper, *lower;
    double upper_weight, lower_weight;
} Mix;

KERNEL_FN double mixed(const Mix *mix, ptrdiff_t at) {
    return mix->upper[at] * mix->upper_weight + mix->lower[at] * mix->lower_weight;
}

/* With a further half on a whole dividend, a product with the reciprocal has the quotient's floor. */
KERNEL_FN void store_means_body(const Slab *slab, Mix mix, uint8_t *restrict pixels) {
    Layout layout = slab->target.format.layout;
    ptrdiff_t count = (ptrdiff_t)slab->width * layout.channels;
    double half = floor(slab->total / 2) + 0.5;
    double reciprocal = 1 / slab->total;
    if (layout.alpha) {
        for (ptrdiff_t first = 0; first < count; first += PLANE_LENGTH) {
            double sums[PLANE_LENGTH];
            ptrdiff_t length = MIN(count - first, PLANE_LENGTH);
            for (ptrdiff_t i = 0; i < length; i++)
                sums[i] = mixed(&mix, first + i);
            store_means_by_alpha(sums, length / layout.channels, slab->total, 1, layout,
                                 pixels + first / layout.channels * layout.pixel_nbytes);
        }
    } else if (layout.sample == SAMPLE_U8) {
        for (ptrdiff_t i = 0; i < count; i++)
            pixels[i] = (uint8_t)(int32_t)((mixed(&mix, i) + half) * reciprocal);
    } else {
        for (ptrdiff_t i = 0; i < count; i++)
            ((uint16_t *)(void *)pixels)[i] = (uint16_t)(int32_t)((mixed(&mix, i) + half) * reciprocal);
    }
}

ISA_CLONES(store_means, (const Slab *slab, Mix mix, uint8_t *pixels), (slab, mix, pixels))

static void shrink_rows(const Slab *slab) {
    for (int32_t y = slab->rows.top; y < slab->rows.bottom; y++) {
        sum_down(slab, resize_taps(slab->resize.filter, slab->resize.y, y));
        sum_across(slab, slab->across[0]);
        store_means(slab, (Mix){slab->across[0], slab->across[0], 1, 0},
                    surface_pixel(&slab->target, slab->left, y));
    }
}

/* A row of the target lies on one or two of the input's, and the next ones reuse their sums. */
static void stretch_rows(const Slab *slab) {
    int32_t summed[2] = {-1, -1};
    for (int32_t y = slab->rows.top; y < slab->rows.bottom; y++) {
        Taps down = resize_taps(slab->resize.filter, slab->resize.y, y);
        for (int32_t row = down.first; row <= down.last; row++) {
            if (summed[row % 2] == row)
                continue;
            summed[row % 2] = row;
            sum_down(slab, (Taps){row, row, 1, 0, 0, 1});
            sum_across(slab, slab->across[row % 2]);
        }
        Mix mix = {slab->across[down.first % 2], slab->across[down.last % 2], down.first_weight,
                   down.last > down.first ? down.last_weight : 0};
        store_means(slab, mix, surface_pixel(&slab->target, slab->left, y));
    }
}

KERNEL_FN void copy_pixels_as(const int32_t *columns, ptrdiff_t count, const uint8_t *from,
                              uint8_t *restrict to, Layout layout) {
    for (ptrdiff_t x = 0; x < count; x++)
        memcpy(to + x * layout.pixel_nbytes, from + (ptrdiff_t)columns[x] * layout.pixel_nbytes,
               layout.pixel_nbytes);
}

static void take_nearest(const ResizeArgs *resize, const Surface *input, const Surface *target, Box slab) {
    Layout layout = target->format.layout;
    int32_t columns[SLAB_WIDTH];
    int32_t width = slab.right - slab.left;
    for (int32_t x = 0; x < width; x++)
        columns[x] = resize_taps(RESIZE_NEAREST, resize->x, slab.left + x).first;
    for (int32_t y = slab.top, previous = -1; y < slab.bottom; y++) {
        int32_t row = resize_taps(RESIZE_NEAREST, resize->y, y).first;
        uint8_t *to = surface_pixel(target, slab.left, y);
        if (row == previous)
            memcpy(to, to - target->pitch, (size_t)width * layout.pixel_nbytes);
        else
            WITH_CONSTANT_LAYOUT(layout, copy_pixels_as, columns, width, surface_row(input, row), to)
        previous = row;
    }
}

static bool resize_by_slabs(Slab *slab) {
    ResizeAxis axis = slab->resize.x;
    int32_t width = slab->target.format.width;
    /* Stretched columns share their sums down the input, so tall sums are spread over as many of them. */
    int32_t widest = CLAMP(slab->resize.y.from / slab->resize.y.to, SLAB_WIDTH, WIDEST_SLAB);
    size_t step = (size_t)CLAMP((int64_t)SLAB_INPUT_WIDTH * axis.to / axis.from, 1, MIN(widest, width));
    step = step > 64 ? step / 64 * 64 : step;
    size_t tap_count = (size_t)(slab->tap_count = resize_most_taps(&slab->resize));
    size_t channels = slab->input.format.layout.channels;
    size_t line_width = (step - 1) * (size_t)axis.from / (size_t)axis.to + 1 + tap_count;
    size_t line_length = round_up(line_width * channels + QUAD_LENGTH, 8);
    size_t row_length = round_up(step * channels + QUAD_LENGTH, 8);
    double *memory = calloc(line_length + 2 * row_length + step * (tap_count + 1) + 8, sizeof(double));
    if (!memory)
        return false;
    slab->line = memory + -(uintptr_t)memory % 64 / sizeof(double);
    bool fits = !slab->input.format.layout.alpha &&
                resize_taps(slab->resize.filter, slab->resize.y, 0).total <= INT16_MAX;
    slab->whole_line = fits ? (void *)slab->line : NULL;
    slab->across[0] = slab->line + line_length;
    slab->across[1] = slab->across[0] + row_length;
    slab->weights = slab->across[1] + row_length;
    slab->firsts = (void *)(slab->weights + step * tap_count);
    for (; slab->left < width; slab->left += slab->width) {
        slab->width = MIN((int32_t)step, width - slab->left);
        aim_slab(slab);
        (slab->resize.y.to > slab->resize.y.from ? stretch_rows : shrink_rows)(slab);
    }
    free(memory);
    return true;
}

bool resize_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows) {
    const ResizeArgs *resize = args;
    Format format = target->format;
    if (resize->filter == RESIZE_NEAREST) {
        for (int32_t left = 0; left < format.width; left += SLAB_WIDTH)
            take_nearest(resize, inputs, target,
                         (Box){left, rows.top, MIN(left + SLAB_WIDTH, format.width), rows.bottom});
        return true;
    }
    double total = (double)resize_taps(resize->filter, resize->x, 0).total *
                   resize_taps(resize->filter, resize->y, 0).total;
#ifdef __x86_64__
    if (resize_suits_avx512(resize, format.layout, total))
        return resize_by_avx512(resize, inputs, target, rows);
#endif
    double largest_sum = total * format.layout.maxval * (format.layout.alpha ? format.layout.maxval : 1);
    if (largest_sum < (format.layout.alpha ? 0x1p53 : 0x1p50))
        return resize_by_slabs(&(Slab){*resize, *inputs, *target, rows, total});
    filter_pixels(resize_pixel, args, inputs, target, (Box){0, rows.top, format.width, rows.bottom});
    return true;
}
