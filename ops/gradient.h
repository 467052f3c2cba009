#pragma once

#include "ops/core/brush.h"

#include <math.h>

typedef enum { GRADIENT_AXES, GRADIENT_LINEAR, GRADIENT_RADIAL, GRADIENT_CORNERS } GradientKind;

/* The colour at position p, from `start` on, is base + slope * (p - start). In a translucent gradient
 * red, green and blue are multiplied by alpha, so that a clear colour's hue never shows. */
typedef struct {
    double start;
    double base[4], slope[4];
} GradientSegment;

/* The segments follow; for corners, the top and the bottom row's. */
typedef struct {
    Format format;
    int32_t kind, segment_count;
    double origin_x, origin_y, axis_x, axis_y;
    double first, last; /* positions are clamped to these */
    double half;        /* 1/2, and a hair more so that rounding errors cannot take an exact half down */
    bool translucent;
} GradientArgs;

KERNEL_FN const GradientSegment *gradient_segments(const GradientArgs *gradient) {
    return (const GradientSegment *)(const void *)(gradient + 1);
}

KERNEL_FN double segment_sample(const GradientSegment *segment, int channel, double position) {
    return segment->base[channel] + segment->slope[channel] * (position - segment->start);
}

KERNEL_FN Color segment_color(const GradientSegment *segment, double position, double half) {
    return color_make((int32_t)(segment_sample(segment, 0, position) + half),
                      (int32_t)(segment_sample(segment, 1, position) + half),
                      (int32_t)(segment_sample(segment, 2, position) + half));
}

KERNEL_FN double axes_maxval(const GradientArgs *gradient) {
    return gradient->format.layout.type == IMAGE_BIT ? 255 : gradient->format.layout.maxval;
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
    int32_t luma = color_luma(axes_color(gradient, axes_maxval(gradient), x, brush->y));
    return color_gray(gradient->format.layout.type == IMAGE_BIT ? luma < 128 : luma);
}

KERNEL_FN double clamp_position(const GradientArgs *gradient, double position) {
    double first = gradient->first;
    double last = gradient->last;
    position = position > first ? position : first;
    return position < last ? position : last;
}

KERNEL_FN double ramp_position(const GradientArgs *gradient, int kind, int32_t x, int32_t y) {
    double dx = x - gradient->origin_x;
    double dy = y - gradient->origin_y;
    return kind == GRADIENT_RADIAL ? sqrt(dx * dx + dy * dy) : dx * gradient->axis_x + dy * gradient->axis_y;
}

/* The last that starts at or before the position, or else the first. */
KERNEL_FN const GradientSegment *segment_at(const GradientArgs *gradient, double position) {
    const GradientSegment *segment = gradient_segments(gradient);
    for (int32_t count = gradient->segment_count; count > 1; count -= count / 2)
        segment += position >= segment[count / 2].start ? count / 2 : 0;
    return segment;
}

KERNEL_FN Color shade_two_colors(const void *args, const Brush *brush, int32_t x) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    double position = clamp_position(gradient, ramp_position(gradient, GRADIENT_LINEAR, x, brush->y));
    return segment_color(gradient_segments(gradient), position, gradient->half);
}

KERNEL_FN Color shade_ramp(const void *args, const Brush *brush, int32_t x) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    double position = ramp_position(gradient, gradient->kind, x, brush->y);
    return segment_color(segment_at(gradient, position), clamp_position(gradient, position), gradient->half);
}

KERNEL_FN double corner_level(const GradientArgs *gradient, int channel, int32_t x, int32_t y) {
    const GradientSegment *rows = gradient_segments(gradient);
    double top = rows[0].base[channel] + rows[0].slope[channel] * x;
    double bottom = rows[1].base[channel] + rows[1].slope[channel] * x;
    return top + (bottom - top) * (y * gradient->axis_y);
}

KERNEL_FN int32_t corner_sample(const GradientArgs *gradient, int channel, int32_t x, int32_t y) {
    return (int32_t)(corner_level(gradient, channel, x, y) + gradient->half);
}

KERNEL_FN Color shade_corners(const void *args, const Brush *brush, int32_t x) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    return color_make(corner_sample(gradient, 0, x, brush->y), corner_sample(gradient, 1, x, brush->y),
                      corner_sample(gradient, 2, x, brush->y));
}

KERNEL_FN Color translucent_color(const GradientArgs *gradient, int32_t x, int32_t y) {
    double position = ramp_position(gradient, gradient->kind, x, y);
    const GradientSegment *segment = segment_at(gradient, position);
    double levels[4];
    UNROLL
    for (int channel = 0; channel < 4; channel++)
        levels[channel] = gradient->kind == GRADIENT_CORNERS
                              ? corner_level(gradient, channel, x, y)
                              : segment_sample(segment, channel, clamp_position(gradient, position));
    Color color = {0, 0, 0, (int32_t)(levels[3] + gradient->half)};
    if (color.a) {
        color.r = (int32_t)(levels[0] / levels[3] + gradient->half);
        color.g = (int32_t)(levels[1] / levels[3] + gradient->half);
        color.b = (int32_t)(levels[2] / levels[3] + gradient->half);
    }
    return color;
}

KERNEL_FN Color shade_translucent(const void *args, const Brush *brush, int32_t x) {
    Color color = translucent_color((const GradientArgs *)args, x, brush->y);
    Color under = brush_load(brush, x);
    return color.a ? compose_color(under, color, color_opacity(color, brush->layout.maxval), brush->layout)
                   : under;
}

KERNEL_FN void gradient_row(const void *args, const Brush *brush) {
    const GradientArgs *gradient = (const GradientArgs *)args;
    if (gradient->translucent)
        brush_shade(brush, shade_translucent, args);
    else if (gradient->kind == GRADIENT_AXES && gradient->format.layout.type == IMAGE_RGB)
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

void gradient_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch);
