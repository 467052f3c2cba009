#pragma once

#include "pipeline/surface/surface.h"

typedef struct {
    Layout layout;
    Color background; /* in the input's samples, for alpha that is taken away */
} ConvertArgs;

KERNEL_FN Color convert_pixel(const void *args, const Surface *inputs, int32_t x, int32_t y) {
    const ConvertArgs *convert = (const ConvertArgs *)args;
    Layout from = inputs->format.layout;
    Color color = surface_load(inputs, x, y);
    if (from.alpha && !convert->layout.alpha)
        color = color_flatten(color, convert->background, from.maxval);
    return color_from_layout(color, from, convert->layout);
}
