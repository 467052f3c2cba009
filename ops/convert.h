#pragma once

#include "pipeline/base/exact_math.h"
#include "pipeline/surface/surface.h"

typedef enum { TRANSFER_SRGB, TRANSFER_LINEAR, TRANSFER_NONE } Transfer;

/* With `has_table`, a uint16_t follows for each of the input's levels: what the transfer makes of it. */
typedef struct {
    Layout layout;
    Color background; /* in the input's samples, for alpha that is taken away */
    int32_t transfer;
    uint32_t transfer_maxval; /* of the samples that the transfer gives */
    bool has_table;
} ConvertArgs;

/* The curves of IEC 61966-2-1. */
KERNEL_FN int32_t apply_transfer(const ConvertArgs *convert, int32_t sample, uint32_t maxval) {
    const double half = 0.5; /* no level is negative, so the cast rounds halves up */
    double level = (double)sample / maxval;
    if (convert->transfer == TRANSFER_SRGB)
        level = level <= 0.0031308 ? 12.92 * level : 1.055 * exact_pow(level, 1 / 2.4) - 0.055;
    else
        level = level <= 0.04045 ? level / 12.92 : exact_pow((level + 0.055) / 1.055, 2.4);
    return (int32_t)(level * convert->transfer_maxval + half);
}

KERNEL_FN int32_t transferred_sample(const ConvertArgs *convert, int32_t sample, uint32_t maxval) {
    return convert->has_table ? ((const uint16_t *)(const void *)(convert + 1))[sample]
                              : apply_transfer(convert, sample, maxval);
}

KERNEL_FN Color convert_pixel(const void *args, const Surface *inputs, int32_t x, int32_t y) {
    const ConvertArgs *convert = (const ConvertArgs *)args;
    Layout from = inputs->format.layout;
    Color color = surface_load(inputs, x, y);
    if (from.alpha && !convert->layout.alpha)
        color = color_flatten(color, convert->background, from.maxval);
    if (convert->transfer == TRANSFER_NONE)
        return color_from_layout(color, from, convert->layout);
    color.r = transferred_sample(convert, color.r, from.maxval);
    color.g = from.type == IMAGE_RGB ? transferred_sample(convert, color.g, from.maxval) : color.r;
    color.b = from.type == IMAGE_RGB ? transferred_sample(convert, color.b, from.maxval) : color.r;
    color.a = rescale_sample(color_alpha(color, from.maxval), from.maxval, convert->transfer_maxval);
    return color_convert(color, convert->transfer_maxval, convert->layout);
}

bool convert_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows);
