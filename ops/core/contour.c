#include "ops/core/contour.h"

#include "ops/core/edges.h"
#include "ops/core/kernel_numbers.h"
#include "pipeline/base/exact_math.h"

/* A mitre longer than this many half-widths is cut off, as in SVG. */
#define MITRE_LIMIT 4.0

Point direction_between(Point from, Point to) {
    double dx = to.x - from.x;
    double dy = to.y - from.y;
    double length = sqrt(dx * dx + dy * dy);
    return length > 0 ? (Point){dx / length, dy / length} : (Point){1, 0};
}

Point point_in_frame(Point origin, Point axis, double along, double across) {
    return (Point){origin.x + (along * axis.x - across * axis.y),
                   origin.y + (along * axis.y + across * axis.x)};
}

Contours contours_start(OpContext *context) {
    Contours contours = {context, context->args->size, 0, {HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
    buffer_append(context->args, &(EdgeList){0}, sizeof(EdgeList));
    return contours;
}

Point contours_place(Contours *contours, Point point) {
    contours->failed = contours->failed || !op_place_point(contours->context, &point);
    return contours->failed ? (Point){0, 0} : point;
}

void contours_add_edge(Contours *contours, Point from, Point to, int winding) {
    contours->low = (Point){MIN(contours->low.x, from.x), MIN(contours->low.y, from.y)};
    contours->high = (Point){MAX(contours->high.x, from.x), MAX(contours->high.y, from.y)};
    bool down = from.y < to.y;
    Point top = down ? from : to;
    Point bottom = down ? to : from;
    Edge edge = {to_subpixels(top.x), to_subpixels(bottom.x) - to_subpixels(top.x), to_subpixels(top.y),
                 to_subpixels(bottom.y), down ? winding : -winding};
    if (edge.top < edge.bottom) {
        buffer_append(contours->context->args, &edge, sizeof edge);
        contours->edge_count++;
    }
}

void contours_add(Contours *contours, const Point *points, size_t count, int winding) {
    Point to = count ? contours_place(contours, points[0]) : (Point){0, 0};
    for (size_t i = 0; i < count; i++) {
        Point from = to;
        to = contours_place(contours, points[i + 1 < count ? i + 1 : 0]);
        contours_add_edge(contours, from, to, winding);
    }
}

bool contours_finish(const Contours *contours, FillRule rule) {
    OpContext *context = contours->context;
    if (contours->failed)
        return false;
    if (context->args->failed)
        return fail_memory(context->error);
    EdgeList list = {contours->edge_count, rule == FILL_EVENODD ? 1 : -1};
    memcpy(context->args->bytes + contours->list_offset, &list, sizeof list);
    context->mark->kernel = KERNEL_OF_edges;
    op_set_bounds(context, contours->low, contours->high);
    return true;
}

/* The side's ends are corners too, so that it shares exact edges with the joins. */
static void add_side(Contours *contours, Point from, Point to, Point axis, double half) {
    Point corners[] = {from, point_in_frame(from, axis, 0, -half), point_in_frame(to, axis, 0, -half),
                       to,   point_in_frame(to, axis, 0, half),    point_in_frame(from, axis, 0, half)};
    contours_add(contours, corners, COUNT_OF(corners), 1);
}

/* Fills the wedge on the outer side of a turn, wound like the sides so that the pieces form a union. */
static void add_join(Contours *contours, Point corner, Point in, Point out, double half) {
    double turn = in.x * out.y - in.y * out.x;
    double alignment = 1 + (in.x * out.x + in.y * out.y);
    double outward = turn > 0 ? -half : half;
    Point tip = point_in_frame(corner, in, 0, outward);
    if (alignment * MITRE_LIMIT * MITRE_LIMIT >= 2)
        tip = point_in_frame(corner, (Point){in.x + out.x, in.y + out.y}, 0, outward / alignment);
    Point corners[] = {corner, point_in_frame(corner, in, 0, outward), tip,
                       point_in_frame(corner, out, 0, outward)};
    contours_add(contours, corners, COUNT_OF(corners), turn > 0 ? 1 : -1);
}

void contours_add_stroke(Contours *contours, const Point *points, size_t count, double width, bool closed) {
    Point previous = {0, 0};
    /* The first lap only finds the direction in which the contour comes back to its start. */
    for (int lap = !closed; lap < 2; lap++) {
        for (size_t i = 0; i + !closed < count; i++) {
            Point from = points[i];
            Point to = points[i + 1 < count ? i + 1 : 0];
            if (from.x == to.x && from.y == to.y)
                continue;
            Point axis = direction_between(from, to);
            if (lap && (previous.x != 0 || previous.y != 0))
                add_join(contours, from, previous, axis, width / 2);
            if (lap)
                add_side(contours, from, to, axis, width / 2);
            previous = axis;
        }
    }
}

bool contour_draw(OpContext *context, const Point *points, size_t count, const FieldValue *width) {
    Contours contours = contours_start(context);
    if (width && width->given)
        contours_add_stroke(&contours, points, count, width->number, true);
    else
        contours_add(&contours, points, count, 1);
    return contours_finish(&contours, FILL_NONZERO);
}

bool contour_draw_rectangle(OpContext *context, Point center, Point half, double degrees,
                            const FieldValue *width) {
    Point axis = {exact_cos(degrees), exact_sin(degrees)};
    Point corners[] = {
        point_in_frame(center, axis, -half.x, -half.y), point_in_frame(center, axis, half.x, -half.y),
        point_in_frame(center, axis, half.x, half.y), point_in_frame(center, axis, -half.x, half.y)};
    op_add_keypoints(context, corners, COUNT_OF(corners));
    return contour_draw(context, corners, COUNT_OF(corners), width);
}
