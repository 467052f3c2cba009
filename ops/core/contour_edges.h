/* From a contour's corners to edges, and to the form of their list. */
#pragma once

#include "ops/core/bounds.h"
#include "ops/core/edges.h"
#include "ops/core/kernel_numbers.h"
#include "pipeline/base/exact_math.h"

/* A list of up to this many edges has no index. */
enum { FEW_EDGES = 12 };

/* In 1/256 pixel. */
typedef struct {
    int64_t x, y;
} FinePoint;

/* How the edges so far run, if they follow each other round one contour. */
typedef struct {
    FinePoint end, first_side, last_side;
    int heading, reversals; /* `heading` is 1 for down the image, and -1 for up */
    bool started, turns_left, turns_right, ruled_out;
} Course;

/* Both sides are short. */
KERNEL_FN void note_turn(Course *shape, FinePoint side) {
    FinePoint last = shape->last_side;
    int64_t turn = last.x * side.y - last.y * side.x;
    shape->turns_left |= turn < 0;
    shape->turns_right |= turn > 0;
    shape->ruled_out |= (turn == 0) & (last.x * side.x + last.y * side.y < 0);
    shape->last_side = side;
}

KERNEL_FN void note_side(Course *shape, FinePoint from, FinePoint to) {
    FinePoint side = {to.x - from.x, to.y - from.y};
    if (shape->ruled_out || !(side.x | side.y))
        return;
    if (!shape->started) {
        shape->end = from;
        shape->first_side = shape->last_side = side;
        shape->started = true;
    }
    uint64_t longer = MAX((uint64_t)(side.x + SHORT_EDGE), (uint64_t)(side.y + SHORT_EDGE));
    if (((from.x ^ shape->end.x) | (from.y ^ shape->end.y)) || longer > (uint64_t)2 * SHORT_EDGE) {
        shape->ruled_out = true;
        return;
    }
    note_turn(shape, side);
    int heading = (side.y > 0) - (side.y < 0);
    shape->reversals += heading * shape->heading < 0;
    shape->heading = heading ? heading : shape->heading;
    shape->end = to;
}

KERNEL_FN EdgesForm find_form(Course outer, const Course *hole) {
    if (!outer.ruled_out)
        note_turn(&outer, outer.first_side);
    if (outer.ruled_out || outer.reversals > 2 || hole->ruled_out || hole->reversals > 2)
        return EDGES_ANY;
    return !hole->started && outer.turns_left != outer.turns_right ? EDGES_CONVEX : EDGES_RING;
}

/* Turning all windings round changes no pixel. The sum is twice the area, less than 0 if 1 is on the left. */
KERNEL_FN void put_winding_of_one_on_left(Edge *edges, int32_t count, EdgesForm form, const Course *outer) {
    double sum = 0;
    for (const Edge *edge = edges; form == EDGES_RING && edge < edges + count; edge++)
        sum += (double)(2 * edge->x + edge->dx) * (double)(edge->bottom - edge->top) * edge->winding;
    int32_t sign = (form == EDGES_RING ? sum > 0 : outer->turns_right) ? -1 : 1;
    for (Edge *edge = edges; edge < edges + count; edge++)
        edge->winding *= sign;
}

/* It is not level. A branch on which way it runs would be a guess. */
KERNEL_FN Edge edge_between(FinePoint start, FinePoint end, int winding) {
    FinePoint side = {end.x - start.x, end.y - start.y};
    int64_t rises = -(int64_t)(side.y < 0);
    Edge edge = {start.x + (side.x & rises),
                 (side.x ^ rises) - rises,
                 start.y + (side.y & rises),
                 end.y - (side.y & rises),
                 (double)side.x / (double)side.y,
                 (int32_t)(1 | rises) * winding,
                 winding < 0};
    return edge;
}

/* The head of a list without an index. `courses` are those of the windings 1 and -1. */
KERNEL_FN void close_edge_list(EdgeList *list, int32_t count, bool is_even_odd, const Course *courses,
                               Point low, Point high) {
    EdgesForm form = find_form(courses[0], &courses[1]);
    EdgeList head = {count ? to_subpixels(low.y) : 0,
                     count ? to_subpixels(high.y) : 0,
                     count,
                     is_even_odd ? 1 : -1,
                     (int32_t)form,
                     0,
                     0,
                     0};
    *list = head;
    if (form != EDGES_ANY)
        put_winding_of_one_on_left((Edge *)(void *)(list + 1), count, form, courses);
}

KERNEL_FN uint32_t edge_list_words(uint32_t count) {
    return (uint32_t)(sizeof(EdgeList) + count * sizeof(Edge)) / 8;
}

/* One filled contour of up to FEW_EDGES corners, from a mark tape. */
KERNEL_FN void place_corners(const Point *corners, int32_t count, Format format, Mark *mark, void *args) {
    EdgeList *list = (EdgeList *)args;
    Course courses[2];
    memset(courses, 0, sizeof courses);
    Point low = corners[0];
    Point high = corners[0];
    FinePoint from = {to_subpixels(low.x), to_subpixels(low.y)};
    int32_t edge_count = 0;
    for (int32_t i = 1; i <= count; i++) {
        Point corner = corners[i < count ? i : 0];
        FinePoint to = {to_subpixels(corner.x), to_subpixels(corner.y)};
        low.x = MIN(low.x, corner.x);
        low.y = MIN(low.y, corner.y);
        high.x = MAX(high.x, corner.x);
        high.y = MAX(high.y, corner.y);
        note_side(courses, from, to);
        if (from.y != to.y)
            ((Edge *)(void *)(list + 1))[edge_count++] = edge_between(from, to, 1);
        from = to;
    }
    close_edge_list(list, edge_count, false, courses, low, high);
    mark->kernel = KERNEL_OF_edges;
    mark->bounds = bounds_between(low, high, format);
}

/* The unit vector from `from` to `to`; along x if they are equal. */
KERNEL_FN Point direction_between(Point from, Point to) {
    double dx = to.x - from.x;
    double dy = to.y - from.y;
    double length = sqrt(dx * dx + dy * dy);
    Point direction = {length > 0 ? dx / length : 1, length > 0 ? dy / length : 0};
    return direction;
}

/* `origin` plus (along, across) in the frame whose x axis is `axis`. */
KERNEL_FN Point point_in_frame(Point origin, Point axis, double along, double across) {
    Point point = {origin.x + (along * axis.x - across * axis.y),
                   origin.y + (along * axis.y + across * axis.x)};
    return point;
}

/* Of one with these half-sides, turned about its centre. */
KERNEL_FN void find_rectangle_corners(Point center, Point half, double degrees, Point *corners) {
    Point axis = {exact_cos(degrees), exact_sin(degrees)};
    corners[0] = point_in_frame(center, axis, -half.x, -half.y);
    corners[1] = point_in_frame(center, axis, half.x, -half.y);
    corners[2] = point_in_frame(center, axis, half.x, half.y);
    corners[3] = point_in_frame(center, axis, -half.x, half.y);
}
