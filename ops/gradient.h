#pragma once

#include "ops/core/brush.h"

#include <math.h>

typedef enum { GRADIENT_AXES, GRADIENT_LINEAR, GRADIENT_RADIAL, GRADIENT_CORNERS } GradientKind;

/* The colour at position p, from `start` on, is base + slope * (p - start). */
typedef struct {
    double start;
    double base[3], slope[3];
} GradientSegment;

/* The segments follow; for corners, the top and the bottom row's. */
typedef struct {
    Format format;
    int32_t kind, segment_count;
    double origin_x, origin_y, axis_x, axis_y;
    double first, last; /* positions are clamped to these */
    double half;        /* 1/2, and a hair more so that rounding errors cannot take an exact half down */
} GradientArgs;

KERNEL_FN const GradientSegment *gradient_segments(const GradientArgs *gradient) {
    return (const GradientSegment *)(const void *)(gradient + 1);
}

KERNEL_FN Color segment_color(const GradientSegment *segment, double position, double half) {
    double along = position - segment->start;
    return color_make((int32_t)(segment->base[0] + segment->slope[0] * along + half),
                      (int32_t)(segment->base[1] + segment->slope[1] * along + half),
                      (int32_t)(segment->base[2] + segment->slope[2] * along + half));
}

/* axis_x and axis_y are 1/w and 1/h; adding 1/2 to a whole dividend keeps the product's floor exact. */
KERNEL_FN Color axes_color(const GradientArgs *gradient, double maxval, int32_t x, int32_t y) {
    return color_make((int32_t)((y * maxval + 0.5) * gradient->axis_y),
                      (int32_t)(((gradient->format.height - y) * maxval + 0.5) * gradient->axis_y),
                      (int32_t)((x * maxval + 0.5) * gradient->axis_x));
}

KERNEL_FN Color shade_axes(const void *args, const Brush *brush, int32_t x) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    return axes_color(gradient, gradient->format.layout.maxval, x, brush->y);
}

KERNEL_FN Color shade_gray_axes(const void *args, const Brush *brush, int32_t x) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    uint32_t maxval = gradient->format.layout.type == IMAGE_BIT ? 255 : gradient->format.layout.maxval;
    return color_convert(axes_color(gradient, maxval, x, brush->y), maxval, gradient->format.layout);
}

KERNEL_FN double clamp_position(const GradientArgs *gradient, double position) {
    double first = gradient->first;
    double last = gradient->last;
    position = position > first ? position : first;
    return position < last ? position : last;
}

KERNEL_FN double linear_position(const GradientArgs *gradient, int32_t x, int32_t y) {
    return (x - gradient->origin_x) * gradient->axis_x + (y - gradient->origin_y) * gradient->axis_y;
}

KERNEL_FN Color shade_two_colors(const void *args, const Brush *brush, int32_t x) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    double position = clamp_position(gradient, linear_position(gradient, x, brush->y));
    return segment_color(gradient_segments(gradient), position, gradient->half);
}

KERNEL_FN Color shade_ramp(const void *args, const Brush *brush, int32_t x) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    double dx = x - gradient->origin_x;
    double dy = brush->y - gradient->origin_y;
    double position =
        gradient->kind == GRADIENT_RADIAL ? sqrt(dx * dx + dy * dy) : linear_position(gradient, x, brush->y);
    const GradientSegment *segment = gradient_segments(gradient);
    const GradientSegment *last = segment + gradient->segment_count - 1;
    while (segment < last && position >= segment[1].start)
        segment++;
    return segment_color(segment, clamp_position(gradient, position), gradient->half);
}

KERNEL_FN int32_t corner_sample(const GradientArgs *gradient, int channel, int32_t x, int32_t y) {
    const GradientSegment *rows = gradient_segments(gradient);
    double top = rows[0].base[channel] + rows[0].slope[channel] * x;
    double bottom = rows[1].base[channel] + rows[1].slope[channel] * x;
    return (int32_t)(top + (bottom - top) * (y * gradient->axis_y) + gradient->half);
}

KERNEL_FN Color shade_corners(const void *args, const Brush *brush, int32_t x) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    return color_make(corner_sample(gradient, 0, x, brush->y), corner_sample(gradient, 1, x, brush->y),
                      corner_sample(gradient, 2, x, brush->y));
}

KERNEL_FN void gradient_row(const void *args, const Brush *brush) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    if (gradient->kind == GRADIENT_AXES && gradient->format.layout.type == IMAGE_RGB)
        brush_shade(brush, shade_axes, args);
    else if (gradient->kind == GRADIENT_AXES)
        brush_shade(brush, shade_gray_axes, args);
    else if (gradient->kind == GRADIENT_CORNERS)
        brush_shade(brush, shade_corners, args);
    else if (gradient->kind == GRADIENT_LINEAR && gradient->segment_count == 1)
        brush_shade(brush, shade_two_colors, args);
    else
        brush_shade(brush, shade_ramp, args);
}
