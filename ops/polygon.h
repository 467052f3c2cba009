#pragma once

#include "ops/core/contour_edges.h"
#include "pipeline/base/arithmetic.h"

enum { POLYGON_POINTS, POLYGON_CENTER, POLYGON_RADIUS, POLYGON_SIDES, POLYGON_ANGLE, POLYGON_WIDTH };

KERNEL_FN Point regular_corner(Point center, double radius, double angle, int32_t number, int32_t count) {
    double degrees = angle + 360.0 * number / count;
    Point axis = {sine_of(degrees, 1, true), sine_of(degrees, 0, true)};
    return point_in_frame(center, axis, 0, -radius);
}

/* A filled, regular one, from a mark tape. Returns its count of corners. */
KERNEL_FN int32_t polygon_corners(const Point *fields, Point *corners) {
    int32_t count = (int32_t)fields[POLYGON_SIDES].x;
    for (int32_t i = 0; i < count; i++)
        corners[i] = regular_corner(fields[POLYGON_CENTER], fields[POLYGON_RADIUS].x, fields[POLYGON_ANGLE].x,
                                    i, count);
    return count;
}
