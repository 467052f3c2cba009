/* Laying one colour over another. An `alpha` here runs from 0 to OPAQUE, whatever the image's maxval. */
#pragma once

#include "ops/core/mark.h"

KERNEL_FN uint32_t color_opacity(Color color, uint32_t maxval) {
    return color.a >= (int32_t)maxval ? (uint32_t)OPAQUE : ((uint32_t)color.a * OPAQUE + maxval / 2) / maxval;
}

KERNEL_FN bool any_translucent(const Color *colors, size_t count, uint32_t maxval) {
    for (size_t i = 0; i < count; i++)
        if (colors[i].a < (int32_t)maxval)
            return true;
    return false;
}

KERNEL_FN uint32_t multiply_alphas(uint32_t a, uint32_t b) {
    return (uint32_t)(((uint64_t)a * b + OPAQUE / 2) >> 16);
}

KERNEL_FN int32_t mix_sample(int32_t under, int32_t over, uint32_t alpha) {
    return (int32_t)(((uint32_t)under * (OPAQUE - alpha) + (uint32_t)over * alpha + OPAQUE / 2) >> 16);
}

/* Over a solid colour. */
KERNEL_FN Color mix_color(Color under, Color over, uint32_t alpha) {
    return color_make(mix_sample(under.r, over.r, alpha), mix_sample(under.g, over.g, alpha),
                      mix_sample(under.b, over.b, alpha));
}

/* A sum of colours, each weighed by its alpha, so that the colour of a clear pixel never shows. Doubles
 * hold the sums of any filter, and exactly below 2^53. */
typedef struct {
    double r, g, b, a;
} ColorSum;

KERNEL_FN void color_sum_add(ColorSum *sum, Color color, double weight_times_alpha) {
    sum->r += weight_times_alpha * color.r;
    sum->g += weight_times_alpha * color.g;
    sum->b += weight_times_alpha * color.b;
    sum->a += weight_times_alpha;
}

/* The mean, with its colour times `scale` and the weights' total in `total`. A clear result is black. */
KERNEL_FN Color color_sum_mean(const ColorSum *sum, double total, double scale) {
    const double half = 0.5; /* no sum is negative, so the casts round halves up */
    Color mean = {0, 0, 0, (int32_t)(sum->a * scale / total + half)};
    if (mean.a) {
        mean.r = (int32_t)(sum->r * scale / sum->a + half);
        mean.g = (int32_t)(sum->g * scale / sum->a + half);
        mean.b = (int32_t)(sum->b * scale / sum->a + half);
    }
    return mean;
}

/* Porter and Duff's "over" with straight alpha. The alpha of `over` itself is in `alpha` already. */
KERNEL_FN Color compose_color(Color under, Color over, uint32_t alpha, Layout layout) {
    if (!layout.alpha || under.a >= layout.maxval)
        return mix_color(under, over, alpha);
    ColorSum sum = {0, 0, 0, 0};
    color_sum_add(&sum, over, (double)alpha * layout.maxval);
    color_sum_add(&sum, under, (double)(OPAQUE - alpha) * under.a);
    return color_sum_mean(&sum, OPAQUE, 1);
}
