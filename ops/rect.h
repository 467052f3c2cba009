#pragma once

#include "ops/core/contour_edges.h"

enum { RECT_CENTER, RECT_EXTENT, RECT_ANGLE, RECT_WIDTH };

/* A filled one, from a mark tape. Returns its count of corners. */
KERNEL_FN int32_t rect_corners(const Point *fields, Point *corners) {
    Point half = {fields[RECT_EXTENT].x / 2, fields[RECT_EXTENT].y / 2};
    find_rectangle_corners(fields[RECT_CENTER], half, fields[RECT_ANGLE].x, corners);
    return 4;
}
