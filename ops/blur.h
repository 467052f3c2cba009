#pragma once

#include "ops/core/compose.h"

/* One of two passes. 2 * radius + 1 uint32_t weights follow, which add up to 65536.
 * Between the passes samples are multiplied by `gain`, which keeps their fractions. */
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

KERNEL_FN int32_t blur_round(const BlurArgs *blur, uint32_t sum) {
    return (int32_t)(blur->vertical ? ((sum >> 15) / blur->gain + 1) >> 1 : (sum * blur->gain + 32768) >> 16);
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
