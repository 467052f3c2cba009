#pragma once

#include "ops/core/scan.h"

/* One of two passes. 2 * radius + 1 uint32_t weights follow, which add up to 65536.
 * Between the passes samples are multiplied by `gain`, which keeps their fractions. */
typedef struct {
    int32_t radius, vertical;
    uint32_t gain;
} BlurArgs;

KERNEL_FN int32_t blur_round(const BlurArgs *blur, uint32_t sum) {
    return (int32_t)(blur->vertical ? ((sum >> 15) / blur->gain + 1) >> 1 : (sum * blur->gain + 32768) >> 16);
}

KERNEL_FN Color blur_pixel(const void *args, const Window *inputs, int32_t x, int32_t y) {
    const BlurArgs *blur = (const BlurArgs *)args;
    const uint32_t *weights = (const uint32_t *)(const void *)(blur + 1) + blur->radius;
    Format format = inputs->format;
    int32_t middle = blur->vertical ? y : x;
    int32_t last = (blur->vertical ? format.height : format.width) - 1;
    ptrdiff_t stride = blur->vertical ? (ptrdiff_t)format_row_nbytes(format) : format.pixel_nbytes;
    const uint8_t *center = window_pixel(inputs, x, y);
    uint32_t r = 0;
    uint32_t g = 0;
    uint32_t b = 0;
    for (int32_t offset = -blur->radius; offset <= blur->radius; offset++) {
        Color color =
            pixel_load(center + CLAMP(offset, -middle, last - middle) * stride, format.pixel_nbytes);
        r += weights[offset] * (uint32_t)color.r;
        g += weights[offset] * (uint32_t)color.g;
        b += weights[offset] * (uint32_t)color.b;
    }
    return color_make(blur_round(blur, r), blur_round(blur, g), blur_round(blur, b));
}

#ifndef __CUDACC__
enum { BLUR_BLOCK_SAMPLES = 1024 };

KERNEL_FN void blur_add_tap(uint32_t *restrict sums, const uint8_t *samples, bool wide, ptrdiff_t count,
                            uint32_t weight) {
    if (wide)
        for (ptrdiff_t i = 0; i < count; i++)
            sums[i] += weight * ((const uint16_t *)(const void *)samples)[i];
    else
        for (ptrdiff_t i = 0; i < count; i++)
            sums[i] += weight * samples[i];
}

KERNEL_FN void blur_store(BlurArgs blur, const uint32_t *restrict sums, ptrdiff_t count, uint8_t *out,
                          bool wide) {
    if (wide)
        for (ptrdiff_t i = 0; i < count; i++)
            ((uint16_t *)(void *)out)[i] = (uint16_t)blur_round(&blur, sums[i]);
    else
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = (uint8_t)blur_round(&blur, sums[i]);
}

/* Away from the left and right edges every sample takes the same taps, whatever its channel. */
KERNEL_FN Interval blur_span(const void *args, const Window *inputs, const Window *target, int32_t y) {
    const BlurArgs *blur = args;
    const uint32_t *weights = (const uint32_t *)(const void *)(blur + 1) + blur->radius;
    Format format = inputs->format;
    int32_t margin = blur->vertical ? 0 : blur->radius;
    if (format.width <= 2 * margin)
        return interval_make(0, 0);
    bool reads_wide = format.maxval > 255;
    bool writes_wide = target->format.maxval > 255;
    ptrdiff_t total = (ptrdiff_t)(format.width - 2 * margin) * format_channels(format);
    for (ptrdiff_t first = 0; first < total; first += BLUR_BLOCK_SAMPLES) {
        ptrdiff_t count = MIN(total - first, BLUR_BLOCK_SAMPLES);
        uint32_t sums[BLUR_BLOCK_SAMPLES];
        memset(sums, 0, (size_t)count * sizeof sums[0]);
        for (int32_t offset = -blur->radius; offset <= blur->radius; offset++) {
            const uint8_t *start = blur->vertical
                                       ? window_row(inputs, CLAMP(y + offset, 0, format.height - 1))
                                       : window_pixel(inputs, margin + offset, y);
            blur_add_tap(sums, start + (first << reads_wide), reads_wide, count, weights[offset]);
        }
        blur_store(*blur, sums, count, window_pixel(target, margin, y) + (first << writes_wide), writes_wide);
    }
    return interval_make(margin, format.width - margin);
}
#endif
