#include "ops/core/contour.h"

#include "ops/core/edges.h"

/* A mitre longer than this many half-widths is cut off, as in SVG. */
#define MITRE_LIMIT 4.0

typedef struct {
    OpContext *context;
    size_t list_offset;
    int64_t edge_count;
    Point low, high;
} Builder;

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

static Builder start(OpContext *context) {
    Builder builder = {context, context->args->size, 0, {HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
    buffer_append(context->args, &(EdgeList){0}, sizeof(EdgeList));
    return builder;
}

static void add_contour(Builder *builder, const Point *points, size_t count, int winding) {
    for (size_t i = 0; i < count; i++) {
        Point from = points[i];
        Point to = points[(i + 1) % count];
        builder->low = (Point){MIN(builder->low.x, from.x), MIN(builder->low.y, from.y)};
        builder->high = (Point){MAX(builder->high.x, from.x), MAX(builder->high.y, from.y)};
        bool down = from.y < to.y;
        Point top = down ? from : to;
        Point bottom = down ? to : from;
        Edge edge = {to_subpixels(top.x), to_subpixels(bottom.x) - to_subpixels(top.x), to_subpixels(top.y),
                     to_subpixels(bottom.y), down ? winding : -winding};
        if (edge.top < edge.bottom) {
            buffer_append(builder->context->args, &edge, sizeof edge);
            builder->edge_count++;
        }
    }
}

static bool finish(const Builder *builder) {
    OpContext *context = builder->context;
    if (context->args->failed)
        return fail_memory(context->error);
    memcpy(context->args->bytes + builder->list_offset, &(EdgeList){builder->edge_count}, sizeof(EdgeList));
    op_set_bounds(context, builder->low, builder->high);
    return true;
}

bool contour_fill(OpContext *context, const Point *points, size_t count) {
    Builder builder = start(context);
    add_contour(&builder, points, count, 1);
    return finish(&builder);
}

/* The side's ends are corners too, so that it shares exact edges with the joins. */
static void add_side(Builder *builder, Point from, Point to, Point axis, double half) {
    Point corners[] = {from, point_in_frame(from, axis, 0, -half), point_in_frame(to, axis, 0, -half),
                       to,   point_in_frame(to, axis, 0, half),    point_in_frame(from, axis, 0, half)};
    add_contour(builder, corners, COUNT_OF(corners), 1);
}

/* Fills the wedge on the outer side of a turn, wound like the sides so that the pieces form a union. */
static void add_join(Builder *builder, Point corner, Point in, Point out, double half) {
    double turn = in.x * out.y - in.y * out.x;
    double alignment = 1 + (in.x * out.x + in.y * out.y);
    double outward = turn > 0 ? -half : half;
    Point tip = point_in_frame(corner, in, 0, outward);
    if (alignment * MITRE_LIMIT * MITRE_LIMIT >= 2)
        tip = point_in_frame(corner, (Point){in.x + out.x, in.y + out.y}, 0, outward / alignment);
    Point corners[] = {corner, point_in_frame(corner, in, 0, outward), tip,
                       point_in_frame(corner, out, 0, outward)};
    add_contour(builder, corners, COUNT_OF(corners), turn > 0 ? 1 : -1);
}

bool contour_outline(OpContext *context, const Point *points, size_t count, double width) {
    Builder builder = start(context);
    Point previous = {0, 0};
    /* The first lap only finds the direction in which the contour comes back to its start. */
    for (int lap = 0; lap < 2; lap++) {
        for (size_t i = 0; i < count; i++) {
            Point from = points[i];
            Point to = points[i + 1 < count ? i + 1 : 0];
            if (from.x == to.x && from.y == to.y)
                continue;
            Point axis = direction_between(from, to);
            if (lap) {
                add_join(&builder, from, previous, axis, width / 2);
                add_side(&builder, from, to, axis, width / 2);
            }
            previous = axis;
        }
    }
    return finish(&builder);
}

bool contour_draw(OpContext *context, const Point *points, size_t count, const FieldValue *width) {
    return width->given ? contour_outline(context, points, count, width->number)
                        : contour_fill(context, points, count);
}
