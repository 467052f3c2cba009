#pragma once

#include "ops/core/bounds.h"
#include "ops/core/scan.h"
#include "pipeline/base/exact_math.h"

enum { ELLIPSE_CENTER, ELLIPSE_RADIUS, ELLIPSE_ANGLE, ELLIPSE_WIDTH };

/* An ellipse about the origin, by its level chords, in 1/256 pixel. The chord at dy has its middle at
 * shear * dy, and reaches area * sqrt(reach - dy * dy) / divisor to either side. So `reach` is the square of
 * the half-height, and a circle of radius r is {0, 1, r * r, 1}. */
typedef struct {
    double shear, area, reach, divisor;
} Oval;

/* Discs come by the million, so they are kept small. Any other ellipse starts with one whose reach is below
 * 0. */
typedef struct {
    int64_t center_x, center_y;
    double reach;
} DiscArgs;

typedef struct {
    DiscArgs disc;
    Oval outer, hole;
} EllipseArgs;

KERNEL_FN double disc_reach(double radius) {
    double snapped = (double)to_subpixels(radius);
    return snapped * snapped;
}

KERNEL_FN DiscArgs disc_at(Point center, double reach) {
    DiscArgs disc = {to_subpixels(center.x), to_subpixels(center.y), reach};
    return disc;
}

/* `extent` gets the half-width and half-height in pixels. */
KERNEL_FN Oval make_oval(Point radius, double growth, double degrees, Point *extent) {
    double a = (double)to_subpixels(radius.x + growth);
    double b = radius.x == radius.y ? a : (double)to_subpixels(radius.y + growth);
    extent->x = a / SUBPIXELS;
    extent->y = b / SUBPIXELS;
    const Oval nothing = {0, 0, 0, 0};
    const Oval circle = {0, 1, a * a, 1};
    if (a <= 0 || b <= 0)
        return nothing;
    if (a == b)
        return circle;
    double sine = exact_sin(degrees);
    double cosine = exact_cos(degrees);
    double reach = a * a * (sine * sine) + b * b * (cosine * cosine);
    extent->x = sqrt(a * a * (cosine * cosine) + b * b * (sine * sine)) / SUBPIXELS;
    extent->y = sqrt(reach) / SUBPIXELS;
    Oval oval = {(a * a - b * b) * (sine * cosine) / reach, a * b, reach, reach};
    return oval;
}

/* A filled one, from a mark tape. */
KERNEL_FN void ellipse_place(const Point *fields, Format format, Mark *mark, void *args) {
    Point center = fields[ELLIPSE_CENTER];
    Point extent = fields[ELLIPSE_RADIUS];
    if (extent.x == extent.y) {
        *(DiscArgs *)args = disc_at(center, disc_reach(extent.x));
    } else {
        EllipseArgs ellipse = {disc_at(center, -1),
                               make_oval(fields[ELLIPSE_RADIUS], 0, fields[ELLIPSE_ANGLE].x, &extent),
                               {0, 0, 0, 0}};
        *(EllipseArgs *)args = ellipse;
    }
    Point low = {center.x - extent.x, center.y - extent.y};
    Point high = {center.x + extent.x, center.y + extent.y};
    mark->bounds = bounds_between(low, high, format);
}

KERNEL_FN int64_t ceiling(double value) {
    int64_t whole = (int64_t)value;
    return whole + ((double)whole < value);
}

KERNEL_FN Interval oval_chord(const Oval *oval, int64_t center_x, double dy) {
    double room = oval->reach - dy * dy;
    if (room <= 0)
        return interval_make(0, 0);
    double half = sqrt(room);
    if (oval->area != oval->divisor)
        half = oval->area * half / oval->divisor;
    double middle = oval->shear * dy;
    return interval_make(center_x + ceiling(middle - half), center_x + ceiling(middle + half));
}

KERNEL_FN Interval disc_chord(const DiscArgs *disc, int64_t y) {
    double dy = (double)(y - disc->center_y);
    double room = disc->reach - dy * dy;
    if (room <= 0)
        return interval_make(0, 0);
    double half = sqrt(room);
    return interval_make(disc->center_x - (int64_t)half, disc->center_x + ceiling(half));
}

KERNEL_FN Interval ellipse_next_inside(const void *args, int64_t y, Interval within) {
    const DiscArgs *disc = (const DiscArgs *)args;
    if (disc->reach >= 0)
        return interval_clip(disc_chord(disc, y), within);
    const EllipseArgs *ellipse = (const EllipseArgs *)args;
    double dy = (double)(y - disc->center_y);
    Interval inside = interval_clip(oval_chord(&ellipse->outer, disc->center_x, dy), within);
    Interval hole = oval_chord(&ellipse->hole, disc->center_x, dy);
    if (hole.start < hole.end && inside.start < hole.start)
        inside.end = MIN(inside.end, hole.start);
    else if (hole.start < hole.end)
        inside.start = MAX(inside.start, hole.end);
    return inside;
}

KERNEL_FN void ellipse_crossings(const void *args, int64_t top, Interval window, int32_t *cells) {
    const DiscArgs *disc = (const DiscArgs *)args;
    if (disc->reach < 0) {
        add_stretches(ellipse_next_inside, args, top, window, cells);
        return;
    }
    Tally left = {0, 0};
    Tally right = {0, 0};
    for (int64_t y = top; y < top + SUBPIXELS; y += SUBROW_STEP) {
        Interval chord = disc_chord(disc, y);
        tally_add(&left, cells, place_within(chord.start, window), 1);
        tally_add(&right, cells, place_within(chord.end, window), -1);
    }
    tally_flush(left, cells, 1);
    tally_flush(right, cells, -1);
}

KERNEL_FN void ellipse_row(const void *args, const Brush *brush) {
    const DiscArgs *disc = (const DiscArgs *)args;
    if (brush->flags & MARK_ANTIALIAS) {
        scan_coverage(brush, ellipse_crossings, NULL, args);
    } else if (disc->reach < 0) {
        scan_centres(brush, ellipse_next_inside, args);
    } else {
        Interval chord = disc_chord(disc, (int64_t)brush->y * SUBPIXELS);
        brush_span(brush, first_pixel_from(chord.start), first_pixel_from(chord.end), brush->opacity);
    }
}
