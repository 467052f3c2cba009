/* Closed shapes. A shape only says where a level line runs inside it; this turns that into pixels.
 * Coordinates are in 1/256 pixel, with pixel centres on multiples of 256. */
#pragma once

#include "ops/core/brush.h"

#include <string.h>

enum {
    SUBPIXELS = 256,
    SUBROWS = 32,
    SUBROW_STEP = SUBPIXELS / SUBROWS,
    FULL_COVERAGE = SUBPIXELS * SUBROWS
};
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

/* From the window's start, and no further than its ends. */
KERNEL_FN int32_t place_within(int64_t x, Interval window) {
    return (int32_t)(CLAMP(x, window.start, window.end) - window.start);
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

/* One pixel of the brush's stretch. */
KERNEL_FN void brush_dot(const Brush *brush, int32_t x, uint32_t alpha) {
    if (alpha)
        pixel_store(brush_pixel(brush, x), brush->layout,
                    compose_color(brush_load(brush, x), brush->color, alpha, brush->layout));
}

/* The highest of a row's level lines. The others follow SUBROW_STEP apart. */
KERNEL_FN int64_t first_subrow(int32_t y) {
    return (int64_t)y * SUBPIXELS - (SUBPIXELS - SUBROW_STEP) / 2;
}

/* The left side of a pixel. */
KERNEL_FN int64_t pixel_start(int32_t x) {
    return (int64_t)x * SUBPIXELS - SUBPIXELS / 2;
}

/* A pixel's cell sums the places where the row's lines enter the shape, less those where they leave it: their
 * count times ONE_CROSSING, plus their distances from the pixel's left side. So one line that enters at 64
 * adds 256 - 64 to this pixel's coverage, and 256 to each later one's. */
enum { ONE_CROSSING = 65536 };

/* `x` is measured from the left side of the first cell's pixel. */
KERNEL_FN void add_crossing(int32_t *cells, int32_t x, int32_t sign) {
    cells[x >> 8] += sign * (ONE_CROSSING + (x & (SUBPIXELS - 1)));
}

/* Crossings in one pixel, on their way to its cell. On a GPU the cells are far slower than registers. */
typedef struct {
    int32_t pixel, sum;
} Tally;

KERNEL_FN void tally_flush(Tally tally, int32_t *cells, int32_t sign) {
    if (tally.sum)
        cells[tally.pixel] += sign * tally.sum;
}

KERNEL_FN void tally_add(Tally *tally, int32_t *cells, int32_t x, int32_t sign) {
    if (x >> 8 != tally->pixel) {
        tally_flush(*tally, cells, sign);
        tally->pixel = x >> 8;
        tally->sum = 0;
    }
    tally->sum += ONE_CROSSING + (x & (SUBPIXELS - 1));
}

/* Paints `count` pixels from `left` on, where `lines` of the row's lines are inside the shape at first. */
KERNEL_FN void paint_cells(const Brush *brush, const int32_t *cells, int32_t left, int32_t count,
                           int32_t lines) {
    for (int32_t start = 0, end = 0; start < count; start = end) {
        int32_t distances = (int16_t)cells[start];
        lines += (cells[start] - distances) >> 16;
        end = start + 1;
        /* A warp's rows stay in step only if each takes a pixel at a time. */
#ifndef BRUSH_PIXEL_BY_PIXEL
        while (!distances && end < count && !cells[end])
            end++;
#endif
        uint32_t alpha = coverage_alpha(brush, lines * SUBPIXELS - distances);
        if (end > start + 1)
            brush_span(brush, left + start, left + end, alpha);
        else
            brush_dot(brush, left + start, alpha);
    }
}

/* Adds the crossings of the lines from `top` down to `cells`, as if the shape ended at the sides of `window`.
 */
typedef void AddCrossings(const void *args, int64_t top, Interval window, int32_t *cells);

KERNEL_FN void add_stretches(NextInside *next_inside, const void *args, int64_t top, Interval window,
                             int32_t *cells) {
    for (int64_t y = top; y < top + SUBPIXELS; y += SUBROW_STEP) {
        for (Interval rest = window; rest.start < rest.end;) {
            Interval inside = next_inside(args, y, rest);
            if (inside.start >= inside.end)
                break;
            add_crossing(cells, (int32_t)(inside.start - window.start), 1);
            add_crossing(cells, (int32_t)(inside.end - window.start), -1);
            rest.start = inside.end;
        }
    }
}

/* An antialiased row, by one of the two functions. */
KERNEL_FN void scan_coverage(const Brush *brush, AddCrossings *add_crossings, NextInside *next_inside,
                             const void *args) {
    for (int32_t left = brush->left; left < brush->right; left += COVERAGE_WINDOW) {
        int32_t count = MIN(COVERAGE_WINDOW, brush->right - left);
        int32_t cells[COVERAGE_WINDOW + 1];
        cells[0] = 0;
        for (int32_t i = 1; i <= count; i++)
            cells[i] = 0;
        Interval window = interval_make(pixel_start(left), pixel_start(left + count));
        if (add_crossings)
            add_crossings(args, first_subrow(brush->y), window, cells);
        else
            add_stretches(next_inside, args, first_subrow(brush->y), window, cells);
        paint_cells(brush, cells, left, count, 0);
    }
}

KERNEL_FN void scan_shape(const Brush *brush, NextInside *next_inside, const void *args) {
    if (brush->flags & MARK_ANTIALIAS)
        scan_coverage(brush, NULL, next_inside, args);
    else
        scan_centres(brush, next_inside, args);
}
