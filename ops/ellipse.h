#pragma once

#include "ops/core/scan.h"

#include <math.h>

/* At dy below the centre, the chord is shear * dy +- area * sqrt(reach - dy * dy) / divisor, in 1/256 pixel.
 */
typedef struct {
    double shear, area, reach, divisor;
} Oval;

/* An outline has a second Oval, the hole, after the first. */
typedef struct {
    int64_t center_x, center_y;
    int64_t has_hole;
    Oval outer;
} EllipseArgs;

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

KERNEL_FN Interval ellipse_next_inside(const void *args, int64_t y, Interval within) {
    const EllipseArgs *ellipse = (const EllipseArgs *)args;
    double dy = (double)(y - ellipse->center_y);
    Interval inside = interval_clip(oval_chord(&ellipse->outer, ellipse->center_x, dy), within);
    if (!ellipse->has_hole)
        return inside;
    Interval hole = oval_chord((const Oval *)(const void *)(ellipse + 1), ellipse->center_x, dy);
    if (hole.start < hole.end && inside.start < hole.start)
        inside.end = MIN(inside.end, hole.start);
    else if (hole.start < hole.end)
        inside.start = MAX(inside.start, hole.end);
    return inside;
}

KERNEL_FN void ellipse_row(const void *args, const Brush *brush) {
    const EllipseArgs *ellipse = (const EllipseArgs *)args;
    if (ellipse->has_hole || (brush->flags & MARK_ANTIALIAS)) {
        scan_shape(brush, ellipse_next_inside, args);
        return;
    }
    /* One chord is all there is, so scan_shape's search for a second is spared. */
    Interval chord = oval_chord(&ellipse->outer, ellipse->center_x,
                                (double)((int64_t)brush->y * SUBPIXELS - ellipse->center_y));
    brush_span(brush, first_pixel_from(chord.start), first_pixel_from(chord.end), brush->opacity);
}
