/* Where one axis shrinks a great deal, a thread per pixel would leave the GPU idle and, if the other axis
 * grows, add up the same taps over and over. So a warp shares the taps of the long axis, and keeps their sums
 * as it walks along the other. */
#pragma once

#include "ops/core/gpu_filter.cuh"
#include "ops/resize.h"

enum { RESIZE_WARP = 32, LONG_AXIS_TAPS = 64 };

/* Colours are multiplied by their alpha, if they have one. */
typedef struct {
    uint64_t r, g, b, a;
} WholeSum;

KERNEL_FN void whole_sum_add(WholeSum *sum, WholeSum more, uint64_t weight) {
    sum->r += weight * more.r;
    sum->g += weight * more.g;
    sum->b += weight * more.b;
    sum->a += weight * more.a;
}

KERNEL_FN uint64_t warp_total(uint64_t part) {
    for (int flipped = 1; flipped < RESIZE_WARP; flipped *= 2)
        part += __shfl_xor_sync(~0U, (unsigned long long)part, flipped);
    return part;
}

/* Along one row or one column of the input. Every lane gets the sum. */
KERNEL_FN WholeSum sum_long_taps(const Surface *input, bool along_row, int32_t line, const Taps *taps,
                                 int32_t lane) {
    WholeSum sum = {0, 0, 0, 0};
    for (int32_t at = taps->first + lane; at <= taps->last; at += RESIZE_WARP) {
        Color color = surface_load(input, along_row ? at : line, along_row ? line : at);
        WholeSum samples = {(uint32_t)color.r, (uint32_t)color.g, (uint32_t)color.b, 1};
        whole_sum_add(&sum, samples,
                      tap_weight(taps, at) * (input->format.layout.alpha ? (uint32_t)color.a : 1));
    }
    WholeSum total = {warp_total(sum.r), warp_total(sum.g), warp_total(sum.b), warp_total(sum.a)};
    return total;
}

KERNEL_FN Color whole_sum_mean(WholeSum sum, uint64_t total, Layout layout) {
    if (!layout.alpha)
        return color_make((int32_t)((sum.r + total / 2) / total), (int32_t)((sum.g + total / 2) / total),
                          (int32_t)((sum.b + total / 2) / total));
    ColorSum weighed = {(double)sum.r, (double)sum.g, (double)sum.b, (double)sum.a};
    return color_sum_mean(&weighed, (double)total, 1);
}

/* The pixels at `place` on the long axis, from `first` up to `end` on the other. */
KERNEL_FN void resize_walk(const ResizeArgs *resize, const Surface *input, const Surface *target,
                           bool along_row, int32_t place, int32_t first, int32_t end, int32_t lane) {
    Taps taps = resize_taps(RESIZE_BOX, along_row ? resize->x : resize->y, place);
    WholeSum line_sum = {0, 0, 0, 0};
    for (int32_t at = first, summed = -1; at < end; at++) {
        Taps lines = resize_taps(RESIZE_BOX, along_row ? resize->y : resize->x, at);
        WholeSum sum = {0, 0, 0, 0};
        for (int32_t line = lines.first; line <= lines.last; summed = line++) {
            if (line != summed)
                line_sum = sum_long_taps(input, along_row, line, &taps, lane);
            whole_sum_add(&sum, line_sum, tap_weight(&lines, line));
        }
        if (lane == 0)
            surface_store(target, along_row ? place : at, along_row ? at : place,
                          whole_sum_mean(sum, (uint64_t)taps.total * lines.total, target->format.layout));
    }
}

KERNEL_FN bool resize_share(const void *args, const Surface *inputs, const Surface *target, Share share) {
    const ResizeArgs *resize = (const ResizeArgs *)args;
    Layout layout = target->format.layout;
    bool along_row = resize->x.from >= LONG_AXIS_TAPS * resize->x.to;
    if (resize->filter != RESIZE_BOX || (!along_row && resize->y.from < LONG_AXIS_TAPS * resize->y.to))
        return false;
    /* Past that the kernel body's doubles round, in an order of their own. */
    if (layout.alpha && (double)resize->x.from * resize->y.from * layout.maxval * layout.maxval >= 0x1p53)
        return false;
    Rows columns = {0, target->format.width};
    Rows places = along_row ? columns : target->rows;
    Rows others = along_row ? target->rows : columns;
    ResizeAxis other = along_row ? resize->y : resize->x;
    int32_t walk_length = (other.to + other.from - 1) / other.from;
    uint32_t place_count = (uint32_t)(places.bottom - places.top);
    uint64_t walk_count =
        (uint64_t)place_count * (uint32_t)((others.bottom - others.top - 1) / walk_length + 1);
    for (uint64_t walk = share.number / RESIZE_WARP; walk < walk_count; walk += share.count / RESIZE_WARP) {
        int32_t first = others.top + (int32_t)(walk / place_count) * walk_length;
        resize_walk(resize, inputs, target, along_row, places.top + (int32_t)(walk % place_count), first,
                    MIN(first + walk_length, others.bottom), (int32_t)(share.number % RESIZE_WARP));
    }
    return true;
}

GPU_FILTER(resize)
