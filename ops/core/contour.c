#include "ops/core/contour.h"

#include "ops/core/edge_bands.h"

/* A mitre longer than this many half-widths is cut off, as in SVG. */
#define MITRE_LIMIT 4.0

Contours contours_start(OpContext *context) {
    Contours contours = {context, context->args->size, 0, {HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
    buffer_append(context->args, &(EdgeList){0}, sizeof(EdgeList));
    return contours;
}

/* to_subpixels of both at once: adding 1.5 x 2^52 leaves the nearest whole number in a double's low bits. */
static FinePoint to_fine_point(Coordinates point) {
    typedef int64_t Wholes __attribute__((vector_size(16)));
    const Coordinates rounder = {0x1.8p52, 0x1.8p52};
    Coordinates shifted = point * SUBPIXELS + 0.5;
    Coordinates nearest = shifted + rounder;
    Wholes both = (Wholes)nearest - (Wholes)rounder + (Wholes)(nearest - rounder > shifted);
    return (FinePoint){both[0], both[1]};
}

static Edge *edges_so_far(const Contours *contours) {
    return (Edge *)(void *)(contours->context->args->bytes + contours->list_offset + sizeof(EdgeList));
}

/* `edge` has room, but is not counted yet. */
static bool cancel_recent_edge(Contours *contours, const Edge *edge) {
    enum { RECENT = 8 };
    if (contours->context->args->failed)
        return false;
    Edge *edges = edges_so_far(contours);
    for (int32_t i = MAX(contours->edge_count - RECENT, 0); i < contours->edge_count; i++) {
        if (edges[i].x == edge->x && edges[i].dx == edge->dx && edges[i].top == edge->top &&
            edges[i].bottom == edge->bottom && edges[i].winding == -edge->winding) {
            edges[i] = edges[--contours->edge_count];
            contours->context->args->size -= 2 * sizeof(Edge);
            return true;
        }
    }
    return false;
}

void contours_add_between(Contours *contours, Coordinates from, Coordinates to, int winding) {
    contours->low = (Point){MIN(contours->low.x, from[0]), MIN(contours->low.y, from[1])};
    contours->high = (Point){MAX(contours->high.x, from[0]), MAX(contours->high.y, from[1])};
    FinePoint start = to_fine_point(from);
    FinePoint end = to_fine_point(to);
    if (!contours->courses[0].ruled_out)
        note_side(&contours->courses[winding < 0], start, end);
    if (start.y == end.y)
        return;
    Edge *edge = buffer_extend(contours->context->args, sizeof *edge);
    if (!edge)
        return;
    *edge = edge_between(start, end, winding);
    if (!(contours->cancels && cancel_recent_edge(contours, edge)))
        contours->edge_count++;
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
    close_edge_list((EdgeList *)(void *)(context->args->bytes + contours->list_offset), contours->edge_count,
                    rule == FILL_EVENODD, contours->courses, contours->low, contours->high);
    context->mark->kernel = KERNEL_OF_edges;
    op_set_bounds(context, contours->low, contours->high);
    return edge_bands_add(context->args, contours->list_offset, context->mark->bounds) ||
           fail_memory(context->error);
}

/* The straight part of a stroke between two points. */
typedef struct {
    Point from, to, axis;
    Point start[2]; /* the corners to its left and right */
    bool continues; /* the side before it, with no edges between them */
} Side;

/* The side's ends are corners too, so that it shares exact edges with the joins. `mitre` has the corners that
 * the next side starts at, if that continues this one. */
static void add_side(Contours *contours, const Side *side, const Point *mitre, double half) {
    Point corners[] = {side->from,
                       side->start[0],
                       mitre ? mitre[0] : point_in_frame(side->to, side->axis, 0, -half),
                       side->to,
                       mitre ? mitre[1] : point_in_frame(side->to, side->axis, 0, half),
                       side->start[1]};
    bool is_left_out[] = {side->continues, false, mitre, mitre, false, side->continues};
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        corners[i] = contours_place(contours, corners[i]);
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        if (!is_left_out[i])
            contours_add_edge(contours, corners[i], corners[(i + 1) % COUNT_OF(corners)], 1);
}

static double side_length(const Side *side) {
    return (side->to.x - side->from.x) * side->axis.x + (side->to.y - side->from.y) * side->axis.y;
}

/* Where the turn is so slight that each side holds the other's inner corner, they can meet along the mitre.
 */
static Side side_after(const Side *last, Point from, Point to, double half) {
    Side side = {from, to, direction_between(from, to)};
    Point normal = side.axis;
    if (last) {
        double turn = last->axis.x * side.axis.y - last->axis.y * side.axis.x;
        double alignment = 1 + (last->axis.x * side.axis.x + last->axis.y * side.axis.y);
        side.continues =
            alignment > 1.5 && 2 * half * fabs(turn) <= MIN(side_length(last), side_length(&side));
        if (side.continues)
            normal =
                (Point){(last->axis.x + side.axis.x) / alignment, (last->axis.y + side.axis.y) / alignment};
    }
    side.start[0] = point_in_frame(from, normal, 0, -half);
    side.start[1] = point_in_frame(from, normal, 0, half);
    return side;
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

void contours_add_stroke(Contours *contours, const Point *points, size_t count, Stroke stroke) {
    double half = stroke.width / 2;
    Side last = {0};
    Point first_axis = {0, 0};
    bool has_last = false;
    contours->cancels = contours->courses[0].ruled_out = true;
    for (size_t i = 0; i + !stroke.is_closed < count; i++) {
        Point from = points[i];
        Point to = points[i + 1 < count ? i + 1 : 0];
        if (from.x == to.x && from.y == to.y)
            continue;
        Side side = side_after(has_last && stroke.merges_sides ? &last : NULL, from, to, half);
        if (has_last)
            add_side(contours, &last, side.continues ? side.start : NULL, half);
        if (has_last && !side.continues)
            add_join(contours, from, last.axis, side.axis, half);
        first_axis = has_last ? first_axis : side.axis;
        last = side;
        has_last = true;
    }
    if (has_last)
        add_side(contours, &last, NULL, half);
    if (has_last && stroke.is_closed)
        add_join(contours, last.to, last.axis, first_axis, half);
}

bool contour_draw(OpContext *context, const Point *points, size_t count, const FieldValue *width) {
    Contours contours = contours_start(context);
    if (width && width->given)
        contours_add_stroke(&contours, points, count, (Stroke){width->number, .is_closed = true});
    else
        contours_add(&contours, points, count, 1);
    return contours_finish(&contours, FILL_NONZERO);
}

bool contour_draw_rectangle(OpContext *context, Point center, Point half, double degrees,
                            const FieldValue *width) {
    Point corners[4];
    find_rectangle_corners(center, half, degrees, corners);
    op_add_keypoints(context, corners, COUNT_OF(corners));
    return contour_draw(context, corners, COUNT_OF(corners), width);
}
