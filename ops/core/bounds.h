/* From a shape's coordinates to subpixels, and to the pixels that it may touch. */
#pragma once

#include "ops/core/transform.h"
#include "pipeline/surface/surface.h"

/* A pixel reaches half a unit from its centre, and snapping to 1/256 moves an edge a little more. */
#define BOUNDS_START 0.48
#define BOUNDS_END 1.52

KERNEL_FN int32_t pixel_within(double coordinate, int32_t side) {
    return (int32_t)CLAMP(coordinate, 0.0, (double)side);
}

KERNEL_FN Box bounds_between(Point low, Point high, Format format) {
    Box bounds = {
        pixel_within(low.x + BOUNDS_START, format.width), pixel_within(low.y + BOUNDS_START, format.height),
        pixel_within(high.x + BOUNDS_END, format.width), pixel_within(high.y + BOUNDS_END, format.height)};
    return bounds;
}

/* To the nearest 1/256 pixel, halves up. */
KERNEL_FN int64_t to_subpixels(double pixels) {
    double shifted = pixels * 256 + 0.5;
    int64_t whole = (int64_t)shifted;
    return whole - ((double)whole > shifted);
}
