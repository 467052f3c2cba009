/* The one working colour, and the typed loads and stores between it and memory. */
#pragma once

#include "pipeline/surface/layout.h"

/* In sample units. Gray and bit colours have equal r, g and b. Any `a` from the maxval up is solid. */
typedef struct {
    int32_t r, g, b, a;
} Color;

/* Solid at any maxval. */
KERNEL_FN Color color_make(int32_t r, int32_t g, int32_t b) {
    Color color = {r, g, b, MAX_MAXVAL};
    return color;
}

KERNEL_FN Color color_gray(int32_t level) {
    return color_make(level, level, level);
}

KERNEL_FN Color color_with_alpha(Color color, int32_t alpha) {
    color.a = alpha;
    return color;
}

KERNEL_FN int32_t color_alpha(Color color, uint32_t maxval) {
    return MIN(color.a, (int32_t)maxval);
}

KERNEL_FN bool same_color(Color a, Color b) {
    return a.r == b.r && a.g == b.g && a.b == b.b && a.a == b.a;
}

/* Rec. 601 weights, rounded to nearest. */
KERNEL_FN int32_t color_luma(Color color) {
    return (299 * color.r + 587 * color.g + 114 * color.b + 500) / 1000;
}

KERNEL_FN int32_t rescale_sample(int32_t sample, uint32_t from_maxval, uint32_t to_maxval) {
    return (int32_t)(((uint32_t)sample * to_maxval + from_maxval / 2) / from_maxval);
}

/* The nearest look in `layout` of an RGB colour whose white is `maxval`. */
KERNEL_FN Color color_convert(Color color, uint32_t maxval, Layout layout) {
    int32_t alpha = color.a >= (int32_t)maxval ? MAX_MAXVAL : rescale_sample(color.a, maxval, layout.maxval);
    if (layout.type == IMAGE_BIT)
        return color_with_alpha(color_gray(2 * (uint32_t)color_luma(color) < maxval), alpha);
    Color scaled = color_make(rescale_sample(color.r, maxval, layout.maxval),
                              rescale_sample(color.g, maxval, layout.maxval),
                              rescale_sample(color.b, maxval, layout.maxval));
    return color_with_alpha(layout.type == IMAGE_RGB ? scaled : color_gray(color_luma(scaled)), alpha);
}

/* The same for a pixel of another layout, whose ink is black if it is a bit. */
KERNEL_FN Color color_from_layout(Color color, Layout from, Layout to) {
    if (from.type == IMAGE_BIT)
        color = color_with_alpha(color_gray(1 - color.r), color.a);
    return color_convert(color, from.maxval, to);
}

KERNEL_FN int32_t flatten_sample(int32_t over, int32_t under, uint32_t alpha, uint32_t maxval) {
    return (int32_t)(((uint32_t)over * alpha + (uint32_t)under * (maxval - alpha) + maxval / 2) / maxval);
}

/* Lays a colour over a solid one. */
KERNEL_FN Color color_flatten(Color color, Color background, uint32_t maxval) {
    uint32_t alpha = (uint32_t)color_alpha(color, maxval);
    return color_make(flatten_sample(color.r, background.r, alpha, maxval),
                      flatten_sample(color.g, background.g, alpha, maxval),
                      flatten_sample(color.b, background.b, alpha, maxval));
}

KERNEL_FN int32_t sample_load(const uint8_t *samples, Layout layout, ptrdiff_t at) {
    return layout.sample == SAMPLE_U8 ? samples[at] : ((const uint16_t *)(const void *)samples)[at];
}

KERNEL_FN Color pixel_load(const uint8_t *pixel, Layout layout) {
    Color color = color_gray(sample_load(pixel, layout, 0));
    if (layout.type == IMAGE_RGB) {
        color.g = sample_load(pixel, layout, 1);
        color.b = sample_load(pixel, layout, 2);
    }
    if (layout.alpha)
        color.a = sample_load(pixel, layout, layout.channels - 1);
    return color;
}

KERNEL_FN void pixel_store(uint8_t *pixel, Layout layout, Color color) {
    if (layout.sample == SAMPLE_U8) {
        pixel[0] = (uint8_t)color.r;
        if (layout.type == IMAGE_RGB) {
            pixel[1] = (uint8_t)color.g;
            pixel[2] = (uint8_t)color.b;
        }
        if (layout.alpha)
            pixel[layout.channels - 1] = (uint8_t)color_alpha(color, layout.maxval);
        return;
    }
    uint16_t *wide = (uint16_t *)(void *)pixel;
    wide[0] = (uint16_t)color.r;
    if (layout.type == IMAGE_RGB) {
        wide[1] = (uint16_t)color.g;
        wide[2] = (uint16_t)color.b;
    }
    if (layout.alpha)
        wide[layout.channels - 1] = (uint16_t)color_alpha(color, layout.maxval);
}
