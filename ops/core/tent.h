/* A picture's colour between its pixels, or over several, through a tent filter. */
#pragma once

#include "pipeline/surface/surface.h"

#include <math.h>

/* A pixel that shrinks more than this many pixels of the picture skips some, to bound its time. */
enum { MAX_TENT_TAPS = 64 };

/* The taps of a tent filter along one axis: `count` pixels, `stride` apart. With the least reach that is
 * bilinear interpolation. */
typedef struct {
    int64_t first;
    int32_t count, stride;
    int32_t reach, start; /* in 1/256 pixel; `start` is from the tent's peak to the first tap */
    uint32_t shift;       /* keeps a weight below 512 */
} Tent;

KERNEL_FN Tent tent_at(double position, int32_t reach) {
    double scaled = floor(position * 256 + 0.5);
    int64_t peak = scaled > -0x1p50 ? (int64_t)MIN(scaled, 0x1p50) : -(INT64_C(1) << 50);
    Tent tent;
    tent.first = ((peak - reach) >> 8) + 1;
    tent.count = (int32_t)(((peak + reach - 1) >> 8) - tent.first + 1);
    /* Odd, so that a pattern of two pixels still averages out. */
    tent.stride = reach / (256 * MAX_TENT_TAPS) * 2 + 1;
    if (tent.stride > 1)
        tent.count = (tent.count - 1) / tent.stride + 1;
    tent.reach = reach;
    tent.start = (int32_t)(tent.first * 256 - peak);
    tent.shift = highest_bit((uint32_t)reach) - 8;
    return tent;
}

KERNEL_FN uint32_t tent_weight(const Tent *tent, int32_t tap) {
    int32_t offset = tent->start + 256 * tent->stride * tap;
    return (uint32_t)(tent->reach - MAX(offset, -offset)) >> tent->shift;
}

KERNEL_FN int32_t picture_place(int64_t at, int32_t side, bool tiles) {
    if ((uint64_t)at < (uint64_t)side)
        return (int32_t)at;
    if (!tiles)
        return at < 0 ? 0 : side - 1;
    return (int32_t)(at - floor_div(at, side) * side);
}

KERNEL_FN int32_t tent_place(const Tent *tent, int32_t tap, int32_t side, bool tiles) {
    return picture_place(tent->first + (int64_t)tap * tent->stride, side, tiles);
}

/* `share` is 1 over the weights' total. */
KERNEL_FN int32_t weighted_mean(double sum, double share) {
    const double half = 0.5; /* no sum is negative, so the cast rounds halves up */
    return (int32_t)(sum * share + half);
}

/* Whole numbers, so their order does not matter. Colours are weighed by alpha. */
typedef struct {
    uint64_t r, g, b, seen, total;
} TapSums;

KERNEL_FN TapSums sum_any_taps(const Surface *picture, Layout layout, const Tent *across, const Tent *down,
                               bool tiles) {
    TapSums sums = {0, 0, 0, 0, 0};
    for (int32_t row_tap = 0; row_tap < down->count; row_tap++) {
        const uint8_t *row = surface_row(picture, tent_place(down, row_tap, picture->format.height, tiles));
        uint32_t row_weight = tent_weight(down, row_tap);
        for (int32_t tap = 0; tap < across->count; tap++) {
            ptrdiff_t x = tent_place(across, tap, picture->format.width, tiles);
            Color color = pixel_load(row + x * layout.pixel_nbytes, layout);
            uint32_t area = row_weight * tent_weight(across, tap);
            uint64_t weight = (uint64_t)area * (layout.alpha ? (uint32_t)color.a : 1);
            sums.total += area;
            sums.r += weight * (uint32_t)color.r;
            sums.g += weight * (uint32_t)color.g;
            sums.b += weight * (uint32_t)color.b;
            sums.seen += weight;
        }
    }
    return sums;
}

#ifdef __CUDACC__
/* In one load; a picture in a GPU's memory starts on a word. */
KERNEL_FN Color cut_out_load(const uint8_t *pixel) {
    uint32_t word = *(const uint32_t *)pixel;
    Color color = {(int32_t)(word & 255), (int32_t)(word >> 8 & 255), (int32_t)(word >> 16 & 255),
                   (int32_t)(word >> 24)};
    return color;
}

/* The same for 8-bit samples, and tents that skip no pixel. A few columns go at a time, so that their weights
 * and places serve all the rows, and a row's sums fit in 32 bits. A tap past the tent weighs 0. */
KERNEL_FN TapSums sum_byte_taps(const Surface *picture, Layout layout, const Tent *across, const Tent *down) {
    enum { COLUMNS = 4 };
    TapSums sums = {0, 0, 0, 0, 0};
    const int64_t far = INT32_MAX / 2;
    int32_t left = (int32_t)CLAMP(across->first, -far, far);
    int32_t top = (int32_t)CLAMP(down->first, -far, far);
    for (int32_t tap = 0; tap < across->count; tap += COLUMNS) {
        uint32_t weights[COLUMNS];
        uint32_t places[COLUMNS];
        uint32_t total = 0;
        UNROLL
        for (int i = 0; i < COLUMNS; i++) {
            total += weights[i] = tap + i < across->count ? tent_weight(across, tap + i) : 0;
            places[i] = (uint32_t)CLAMP(left + tap + i, 0, picture->format.width - 1) * layout.pixel_nbytes;
        }
        for (int32_t row_tap = 0; row_tap < down->count; row_tap++) {
            const uint8_t *row = surface_row(picture, CLAMP(top + row_tap, 0, picture->format.height - 1));
            uint32_t part[4] = {0, 0, 0, 0};
            UNROLL
            for (int i = 0; i < COLUMNS; i++) {
                Color color = layout.pixel_nbytes == 4 ? cut_out_load(row + places[i])
                                                       : pixel_load(row + places[i], layout);
                uint32_t weight = weights[i] * (layout.alpha ? (uint32_t)color.a : 1);
                part[0] += weight * (uint32_t)color.r;
                part[1] += weight * (uint32_t)color.g;
                part[2] += weight * (uint32_t)color.b;
                part[3] += weight;
            }
            uint64_t row_weight = tent_weight(down, row_tap);
            sums = {sums.r + row_weight * part[0], sums.g + row_weight * part[1],
                    sums.b + row_weight * part[2], sums.seen + row_weight * part[3],
                    sums.total + row_weight * total};
        }
    }
    return sums;
}
#endif

KERNEL_FN TapSums sum_tent(const Surface *picture, Layout layout, const Tent *across, const Tent *down,
                           bool tiles) {
#ifdef __CUDACC__
    if (layout.sample == SAMPLE_U8 && !tiles && across->stride == 1 && down->stride == 1)
        return sum_byte_taps(picture, layout, across, down);
#endif
    return sum_any_taps(picture, layout, across, down, tiles);
}

KERNEL_FN Color tent_mean(const Surface *picture, Layout layout, const Tent *across, const Tent *down,
                          bool tiles) {
    TapSums sums = sum_tent(picture, layout, across, down, tiles);
    if (!sums.seen)
        return color_with_alpha(color_gray(0), 0);
    double share = 1 / (double)(int64_t)sums.seen;
    Color mean = color_make(weighted_mean((double)(int64_t)sums.r, share),
                            weighted_mean((double)(int64_t)sums.g, share),
                            weighted_mean((double)(int64_t)sums.b, share));
    if (layout.alpha)
        mean.a = weighted_mean((double)(int64_t)sums.seen, 1 / (double)(int64_t)sums.total);
    return mean;
}
