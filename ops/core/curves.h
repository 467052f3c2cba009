/* Paths of lines and cubic Bezier curves, and cutting them into straight edges. */
#pragma once

#include "ops/core/contour.h"

enum { MAX_PATH_POINTS = 1 << 20 };

typedef enum { PATH_MOVE, PATH_LINE, PATH_CURVE, PATH_CLOSE } PathVerb;

/* A step starts where the one before it ends, and each subpath starts with a move. PATH_CLOSE is a line back
 * to there, and the subpath's last step. So "M0 0 H4 V4 Z" is a move to (0, 0), lines to (4, 0) and (4, 4),
 * and a close to (0, 0). */
typedef struct {
    PathVerb verb;
    Point to;
    Point controls[2]; /* of a curve */
} PathStep;

/* The cubic that equals a quadratic curve. */
PathStep path_quadratic(Point from, Point control, Point to);

/* The least box round the path itself, not its control points. */
void path_box(const PathStep *steps, size_t count, Point *low, Point *high);

typedef struct {
    FillRule rule;
    const FieldValue *width; /* strokes the path if it is there and given */
    double tolerance;        /* how far an edge may stray from its curve, in the image's pixels */
    int field;               /* takes the blame for a path of too many edges */
} PathStyle;

/* Makes the path the mark's coverage. */
bool path_draw(OpContext *context, const PathStep *steps, size_t count, PathStyle style);
