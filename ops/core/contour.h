/* Turns points into the edge list that edges.h fills. */
#pragma once

#include "ops/core/op.h"

/* These append the EdgeList to the op's arguments and set the mark's bounds. */
bool contour_fill(OpContext *context, const Point *points, size_t count);
/* A closed outline centred on the contour, with mitred corners. */
bool contour_outline(OpContext *context, const Point *points, size_t count, double width);
/* An outline if the `width` field is given, else filled. */
bool contour_draw(OpContext *context, const Point *points, size_t count, const FieldValue *width);

/* The unit vector from `from` to `to`; along x if they are equal. */
Point direction_between(Point from, Point to);
/* `origin` plus (along, across) in the frame whose x axis is `axis`. */
Point point_in_frame(Point origin, Point axis, double along, double across);
