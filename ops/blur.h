#pragma once

#include "ops/core/compose.h"

enum { BLUR_TAP_GROUP = 8 };

/* One of two passes. 2 * radius + 1 uint32_t weights follow, which add up to 65536, and then a group of
 * zeros. Between the passes samples are multiplied by `gain`, which keeps their fractions. */
typedef struct {
    int32_t radius, vertical;
    uint32_t gain;
} BlurArgs;

KERNEL_FN const uint32_t *blur_weights(const BlurArgs *blur) {
    return (const uint32_t *)(const void *)(blur + 1);
}

KERNEL_FN Color blur_mean(const BlurArgs *blur, const ColorSum *sum) {
    return color_sum_mean(sum, OPAQUE, blur->vertical ? 1.0 / blur->gain : blur->gain);
}

KERNEL_FN int32_t round_along_rows(uint32_t sum, uint32_t gain) {
    return (int32_t)((sum * gain + 32768) >> 16);
}

KERNEL_FN int32_t blur_round(const BlurArgs *blur, uint32_t sum) {
    return blur->vertical ? (int32_t)(((sum >> 15) / blur->gain + 1) >> 1)
                          : round_along_rows(sum, blur->gain);
}

/* blur_round with 0.5 / gain in place of its division; floats are exact enough for a dividend of 18 bits. */
KERNEL_FN int32_t round_down_columns(uint32_t sum, uint32_t gain, float reciprocal) {
    return (int32_t)(((float)(int32_t)((sum >> 15) + gain) + 0.5F) * reciprocal);
}

KERNEL_FN Color blur_pixel(const void *args, const Surface *inputs, int32_t x, int32_t y) {
    const BlurArgs *blur = (const BlurArgs *)args;
    const uint32_t *weights = blur_weights(blur) + blur->radius;
    Format format = inputs->format;
    int32_t middle = blur->vertical ? y : x;
    int32_t last = (blur->vertical ? format.height : format.width) - 1;
    ptrdiff_t stride = blur->vertical ? inputs->pitch : format.layout.pixel_nbytes;
    const uint8_t *center = surface_pixel(inputs, x, y);
    if (format.layout.alpha) {
        ColorSum sum = {0, 0, 0, 0};
        for (int32_t offset = -blur->radius; offset <= blur->radius; offset++) {
            Color color = pixel_load(center + CLAMP(offset, -middle, last - middle) * stride, format.layout);
            color_sum_add(&sum, color, (double)weights[offset] * color.a);
        }
        return blur_mean(blur, &sum);
    }
    uint32_t r = 0;
    uint32_t g = 0;
    uint32_t b = 0;
    for (int32_t offset = -blur->radius; offset <= blur->radius; offset++) {
        Color color = pixel_load(center + CLAMP(offset, -middle, last - middle) * stride, format.layout);
        r += weights[offset] * (uint32_t)color.r;
        g += weights[offset] * (uint32_t)color.g;
        b += weights[offset] * (uint32_t)color.b;
    }
    return color_make(blur_round(blur, r), blur_round(blur, g), blur_round(blur, b));
}

bool blur_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows);
