/* Turns points into the edge list that edges.h fills. Points are in the op's own coordinates, and go through
 * the context's transform. */
#pragma once

#include "ops/core/contour_edges.h"
#include "ops/core/op.h"

typedef enum { FILL_NONZERO, FILL_EVENODD } FillRule;

/* x and y, in pixels. */
typedef double Coordinates __attribute__((vector_size(16)));

/* A shape of several closed contours, under way. Nothing else may add arguments until it is finished. */
typedef struct {
    OpContext *context;
    size_t list_offset;
    int32_t edge_count;
    Point low, high;
    Course courses[2]; /* of the edges that were added with a winding of 1, and of -1 */
    bool cancels;      /* an edge that undoes a recent one removes it */
    bool failed;
} Contours;

Contours contours_start(OpContext *context);
/* `winding` is 1, or -1 to count the contour as if it ran the other way. */
void contours_add(Contours *contours, const Point *points, size_t count, int winding);
/* The same an edge at a time, between points that contours_place has taken into the image. The edges must
 * close up by the end. */
static inline Point contours_place(Contours *contours, Point point) {
    contours->failed = contours->failed || !op_place_point(contours->context, &point);
    return contours->failed ? (Point){0, 0} : point;
}

void contours_add_between(Contours *contours, Coordinates from, Coordinates to, int winding);

/* A Point is passed in two registers, which the callee would join through memory, and wait for. */
static inline void contours_add_edge(Contours *contours, Point from, Point to, int winding) {
    contours_add_between(contours, (Coordinates){from.x, from.y}, (Coordinates){to.x, to.y}, winding);
}

typedef struct {
    double width;
    bool is_closed;
    /* Leaves out the edges inside a slight turn, which are most of a curve's. Other corners are rounded to
     * subpixels then, so a polygon's outline must keep them. */
    bool merges_sides;
} Stroke;

/* A band centred on the points, with mitred corners and, if it is open, flat ends. It is a union of pieces,
 * so it needs FILL_NONZERO. */
void contours_add_stroke(Contours *contours, const Point *points, size_t count, Stroke stroke);
/* Makes the edges the mark's coverage, and sets its bounds. */
bool contours_finish(const Contours *contours, FillRule rule);

/* All three steps, for one contour: an outline if `width` is there and given, else filled. */
bool contour_draw(OpContext *context, const Point *points, size_t count, const FieldValue *width);

/* The same for a rectangle with these half-sides, turned about its centre. Its corners are its keypoints. */
bool contour_draw_rectangle(OpContext *context, Point center, Point half, double degrees,
                            const FieldValue *width);
