/* Ellipses as straight edges, for what has no closed form: an even outline, and any ellipse in perspective.
 */
#pragma once

#include "ops/core/op.h"

/* The points at `offset` outside an ellipse, or inside it if that is negative. */
typedef struct {
    Point radius;
    double offset;
} ParallelCurve;

/* Draws what lies inside `outer` and not inside `hole`, to within 1/50 pixel. A hole that its offset or a
 * radius of 0 closes is none. Both are in the op's coordinates, and go through the context's transform. */
bool ellipse_contour_draw(OpContext *context, Point center, double degrees, ParallelCurve outer,
                          ParallelCurve hole);
