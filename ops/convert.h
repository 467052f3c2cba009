#pragma once

#include "ops/core/image.h"

/* The arguments are the new Format. */
KERNEL_FN Color convert_pixel(const void *args, const Window *inputs, int32_t x, int32_t y) {
    Color color = window_load(inputs, x, y);
    if (inputs->format.type == IMAGE_BIT)
        color = color_gray(1 - color.r);
    return color_convert(color, inputs->format.maxval, *(const Format *)args);
}
