#pragma once

#include "ops/core/compose.h"

typedef enum { RESIZE_NEAREST, RESIZE_BOX, RESIZE_BILINEAR } ResizeFilter;

/* The ratio of the lengths in its lowest terms, which keeps the weights small, and the input's length. */
typedef struct {
    int32_t from, to, length;
} ResizeAxis;

typedef struct {
    int32_t filter;
    ResizeAxis x, y;
} ResizeArgs;

/* The input pixels that one output pixel takes along one axis, with whole weights. */
typedef struct {
    int32_t first, last;
    uint32_t first_weight, inner_weight, last_weight, total;
} Taps;

KERNEL_FN Taps resize_taps(int filter, ResizeAxis axis, int64_t at) {
    int64_t from = axis.from;
    int64_t to = axis.to;
    Taps taps = {0, 0, 1, 0, 0, 1};
    if (filter == RESIZE_NEAREST) {
        taps.first = taps.last = (int32_t)((2 * at + 1) * from / (2 * to));
    } else if (filter == RESIZE_BOX) {
        /* In units that make an input pixel `to` long and an output pixel `from`. */
        taps.first = (int32_t)(at * from / to);
        taps.last = (int32_t)(((at + 1) * from - 1) / to);
        taps.first_weight = (uint32_t)MIN((taps.first + 1) * to - at * from, from);
        taps.inner_weight = (uint32_t)to;
        taps.last_weight = (uint32_t)((at + 1) * from - taps.last * to);
        taps.total = (uint32_t)from;
    } else {
        int64_t centre = CLAMP((2 * at + 1) * from - to, (int64_t)0, (axis.length - 1) * (2 * to));
        taps.first = (int32_t)(centre / (2 * to));
        taps.last_weight = (uint32_t)(centre % (2 * to));
        taps.last = taps.first + (taps.last_weight != 0);
        taps.total = (uint32_t)(2 * to);
        taps.first_weight = taps.total - taps.last_weight;
    }
    return taps;
}

/* Along a row. */
KERNEL_FN int32_t resize_most_taps(const ResizeArgs *resize) {
    ResizeAxis axis = resize->x;
    return resize->filter == RESIZE_BILINEAR ? 2 : (axis.from + axis.to - 2) / axis.to + 1;
}

KERNEL_FN uint64_t tap_weight(const Taps *taps, int32_t at) {
    if (at == taps->first)
        return taps->first_weight;
    return at == taps->last ? taps->last_weight : taps->inner_weight;
}

KERNEL_FN Color mean_by_alpha(const Surface *input, const Taps *across, const Taps *down) {
    ColorSum sum = {0, 0, 0, 0};
    for (int32_t row = down->first; row <= down->last; row++) {
        for (int32_t column = across->first; column <= across->last; column++) {
            Color color = surface_load(input, column, row);
            color_sum_add(&sum, color,
                          (double)(tap_weight(down, row) * tap_weight(across, column)) * color.a);
        }
    }
    return color_sum_mean(&sum, (double)across->total * down->total, 1);
}

/* From a pixel of the result to the input's pixel under its centre. */
KERNEL_FN bool resize_source(const void *args, int32_t *x, int32_t *y) {
    const ResizeArgs *resize = (const ResizeArgs *)args;
    *x = resize_taps(RESIZE_NEAREST, resize->x, *x).first;
    *y = resize_taps(RESIZE_NEAREST, resize->y, *y).first;
    return true;
}

KERNEL_FN Color resize_pixel(const void *args, const Surface *inputs, int32_t x, int32_t y) {
    const ResizeArgs *resize = (const ResizeArgs *)args;
    Taps across = resize_taps(resize->filter, resize->x, x);
    Taps down = resize_taps(resize->filter, resize->y, y);
    uint64_t total = (uint64_t)across.total * down.total;
    if (inputs->format.layout.alpha && resize->filter != RESIZE_NEAREST)
        return mean_by_alpha(inputs, &across, &down);
    if (resize->filter == RESIZE_NEAREST)
        return surface_load(inputs, across.first, down.first);
    uint64_t r = total / 2;
    uint64_t g = total / 2;
    uint64_t b = total / 2;
    for (int32_t row = down.first; row <= down.last; row++) {
        for (int32_t column = across.first; column <= across.last; column++) {
            uint64_t weight = tap_weight(&down, row) * tap_weight(&across, column);
            Color color = surface_load(inputs, column, row);
            r += weight * (uint32_t)color.r;
            g += weight * (uint32_t)color.g;
            b += weight * (uint32_t)color.b;
        }
    }
    return color_make((int32_t)(r / total), (int32_t)(g / total), (int32_t)(b / total));
}

bool resize_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows);
