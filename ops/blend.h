#pragma once

#include "ops/core/brush.h"

typedef enum {
    BLEND_NORMAL,
    BLEND_ADD,
    BLEND_SUBTRACT,
    BLEND_MULTIPLY,
    BLEND_SCREEN,
    BLEND_DARKEN,
    BLEND_LIGHTEN,
    BLEND_DIFFERENCE,
    BLEND_INSTANCES, /* the second input's shape, where it has one */
} BlendMode;

typedef struct {
    int32_t mode, maxval;
    uint32_t opacity;
    int32_t topmost; /* the highest number that BLEND_INSTANCES takes from the second input */
} BlendArgs;

KERNEL_FN int32_t blend_sample(const BlendArgs *blend, int32_t a, int32_t b) {
    int32_t maxval = blend->maxval;
    switch (blend->mode) {
    case BLEND_ADD:
        return MIN(a + b, maxval);
    case BLEND_SUBTRACT:
        return MAX(a - b, 0);
    case BLEND_MULTIPLY:
        return rescale_sample(a, (uint32_t)maxval, (uint32_t)b);
    case BLEND_SCREEN:
        return maxval - rescale_sample(maxval - a, (uint32_t)maxval, (uint32_t)(maxval - b));
    case BLEND_DARKEN:
        return MIN(a, b);
    case BLEND_LIGHTEN:
        return MAX(a, b);
    case BLEND_DIFFERENCE:
        return MAX(a, b) - MIN(a, b);
    case BLEND_INSTANCES:
        return b && b <= blend->topmost ? b : a;
    default:
        return b;
    }
}

KERNEL_FN Color blend_pixel(const void *args, const Surface *inputs, int32_t x, int32_t y) {
    const BlendArgs *blend = (const BlendArgs *)args;
    Color a = surface_load(&inputs[0], x, y);
    Color b = surface_load(&inputs[1], x, y);
    Color blended = color_make(blend_sample(blend, a.r, b.r), blend_sample(blend, a.g, b.g),
                               blend_sample(blend, a.b, b.b));
    /* Where the first input is clear there is nothing to combine with, and the second shows as it is. */
    blended = mix_color(b, blended, color_opacity(a, (uint32_t)blend->maxval));
    uint32_t alpha = multiply_alphas(blend->opacity, color_opacity(b, (uint32_t)blend->maxval));
    return alpha ? compose_color(a, blended, alpha, inputs->format.layout) : a;
}

bool blend_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows);
