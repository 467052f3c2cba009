/* Closed shapes. A shape only says where a level line runs inside it; this turns that into pixels.
 * Coordinates are in 1/256 pixel, with pixel centres on multiples of 256. */
#pragma once

#include "ops/core/brush.h"

#include <string.h>

enum { SUBPIXELS = 256, SUBROWS = 32, FULL_COVERAGE = SUBPIXELS * SUBROWS };
#ifdef __CUDACC__
enum { COVERAGE_WINDOW = 64 };
#else
enum { COVERAGE_WINDOW = 1024 };
#endif

/* Holds its start and not its end. */
typedef struct {
    int64_t start, end;
} Interval;

/* The first stretch of the level line `y` that is inside both the shape and `within`; empty if there is none.
 */
typedef Interval NextInside(const void *args, int64_t y, Interval within);

KERNEL_FN Interval interval_make(int64_t start, int64_t end) {
    Interval interval = {start, end};
    return interval;
}

KERNEL_FN Interval interval_clip(Interval interval, Interval within) {
    return interval_make(MAX(interval.start, within.start), MIN(interval.end, within.end));
}

KERNEL_FN int64_t first_pixel_from(int64_t x) {
    return (x + SUBPIXELS - 1) >> 8;
}

KERNEL_FN void scan_centres(const Brush *brush, NextInside *next_inside, const void *args) {
    Interval rest =
        interval_make((int64_t)brush->left * SUBPIXELS, (int64_t)(brush->right - 1) * SUBPIXELS + 1);
    while (rest.start < rest.end) {
        Interval inside = next_inside(args, (int64_t)brush->y * SUBPIXELS, rest);
        if (inside.start >= inside.end)
            return;
        brush_span(brush, first_pixel_from(inside.start), first_pixel_from(inside.end), brush->opacity);
        rest.start = inside.end;
    }
}

KERNEL_FN uint32_t coverage_alpha(const Brush *brush, int32_t coverage) {
    if (brush->flags & MARK_INSTANCE)
        return 2 * coverage >= FULL_COVERAGE ? brush->opacity : 0;
    return ((uint32_t)coverage * brush->opacity + FULL_COVERAGE / 2) / FULL_COVERAGE;
}

/* `steps` holds each pixel's coverage less its left neighbour's, so an edge costs two additions. */
KERNEL_FN void add_edge(int32_t *steps, int64_t x, int32_t sign) {
    int32_t left_of_edge = (int32_t)(x % SUBPIXELS);
    steps[x / SUBPIXELS] += sign * (SUBPIXELS - left_of_edge);
    steps[x / SUBPIXELS + 1] += sign * left_of_edge;
}

KERNEL_FN void scan_coverage(const Brush *brush, NextInside *next_inside, const void *args, int32_t left) {
    int32_t count = MIN(COVERAGE_WINDOW, brush->right - left);
    int32_t steps[COVERAGE_WINDOW + 2];
    memset(steps, 0, (size_t)(count + 2) * sizeof steps[0]);
    int64_t origin = (int64_t)left * SUBPIXELS - SUBPIXELS / 2;
    for (int32_t subrow = 0; subrow < SUBROWS; subrow++) {
        int64_t y =
            (int64_t)brush->y * SUBPIXELS + ((int64_t)(2 * subrow + 1 - SUBROWS) * (SUBPIXELS / SUBROWS / 2));
        Interval rest = interval_make(origin, origin + (int64_t)count * SUBPIXELS);
        while (rest.start < rest.end) {
            Interval inside = next_inside(args, y, rest);
            if (inside.start >= inside.end)
                break;
            add_edge(steps, inside.start - origin, 1);
            add_edge(steps, inside.end - origin, -1);
            rest.start = inside.end;
        }
    }
    int32_t coverage = 0;
    for (int32_t start = 0, end = 0; start < count; start = end) {
        coverage += steps[start];
        for (end = start + 1; end < count && steps[end] == 0;)
            end++;
        brush_span(brush, left + start, left + end, coverage_alpha(brush, coverage));
    }
}

KERNEL_FN void scan_shape(const Brush *brush, NextInside *next_inside, const void *args) {
    if (!(brush->flags & MARK_ANTIALIAS)) {
        scan_centres(brush, next_inside, args);
        return;
    }
    for (int32_t left = brush->left; left < brush->right; left += COVERAGE_WINDOW)
        scan_coverage(brush, next_inside, args, left);
}
