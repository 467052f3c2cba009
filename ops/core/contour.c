#include "ops/core/contour.h"

#include "ops/core/edge_bands.h"
#include "ops/core/edges.h"
#include "ops/core/kernel_numbers.h"
#include "pipeline/base/exact_math.h"

#include <stdlib.h>

/* A mitre longer than this many half-widths is cut off, as in SVG. */
#define MITRE_LIMIT 4.0

Contours contours_start(OpContext *context) {
    Contours contours = {context, context->args->size, 0, {HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
    buffer_append(context->args, &(EdgeList){0}, sizeof(EdgeList));
    return contours;
}

/* to_subpixels of both at once: adding 1.5 x 2^52 leaves the nearest whole number in a double's low bits. */
static FinePoint to_fine_point(Coordinates point) {
    const Coordinates rounder = {0x1.8p52, 0x1.8p52};
    Coordinates shifted = point * SUBPIXELS + 0.5;
    Coordinates nearest = shifted + rounder;
    return (FinePoint)nearest - (FinePoint)rounder + (FinePoint)(nearest - rounder > shifted);
}

/* Both sides are short. */
KERNEL_FN void note_turn(Course *shape, FinePoint side) {
    FinePoint last = shape->last_side;
    int64_t turn = last[0] * side[1] - last[1] * side[0];
    shape->turns_left |= turn < 0;
    shape->turns_right |= turn > 0;
    shape->ruled_out |= (turn == 0) & (last[0] * side[0] + last[1] * side[1] < 0);
    shape->last_side = side;
}

static void note_side(Course *shape, FinePoint from, FinePoint to) {
    FinePoint side = to - from;
    if (!(side[0] | side[1]))
        return;
    if (!shape->started)
        *shape = (Course){from, side, side, .started = true};
    FinePoint gap = from - shape->end;
    if ((gap[0] | gap[1]) || MAX(llabs(side[0]), llabs(side[1])) > SHORT_EDGE) {
        shape->ruled_out = true;
        return;
    }
    note_turn(shape, side);
    int heading = (side[1] > 0) - (side[1] < 0);
    shape->reversals += heading * shape->heading < 0;
    shape->heading = heading ? heading : shape->heading;
    shape->end = to;
}

static EdgesForm find_form(Course outer, const Course *hole) {
    if (!outer.ruled_out)
        note_turn(&outer, outer.first_side);
    if (outer.ruled_out || outer.reversals > 2 || hole->ruled_out || hole->reversals > 2)
        return EDGES_ANY;
    return !hole->started && outer.turns_left != outer.turns_right ? EDGES_CONVEX : EDGES_RING;
}

/* Turning all windings round changes no pixel. The sum is twice the area, less than 0 if 1 is on the left. */
static void put_winding_of_one_on_left(Edge *edges, int32_t count, EdgesForm form, const Course *outer) {
    double sum = 0;
    for (const Edge *edge = edges; form == EDGES_RING && edge < edges + count; edge++)
        sum += (double)(2 * edge->x + edge->dx) * (double)(edge->bottom - edge->top) * edge->winding;
    int32_t sign = (form == EDGES_RING ? sum > 0 : outer->turns_right) ? -1 : 1;
    for (Edge *edge = edges; edge < edges + count; edge++)
        edge->winding *= sign;
}

static Edge *edges_so_far(const Contours *contours) {
    return (Edge *)(void *)(contours->context->args->bytes + contours->list_offset + sizeof(EdgeList));
}

static bool cancel_recent_edge(Contours *contours, const Edge *edge) {
    enum { RECENT = 8 };
    if (contours->context->args->failed)
        return false;
    Edge *edges = edges_so_far(contours);
    for (int32_t i = MAX(contours->edge_count - RECENT, 0); i < contours->edge_count; i++) {
        if (edges[i].x == edge->x && edges[i].dx == edge->dx && edges[i].top == edge->top &&
            edges[i].bottom == edge->bottom && edges[i].winding == -edge->winding) {
            edges[i] = edges[--contours->edge_count];
            contours->context->args->size -= sizeof(Edge);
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
    Course *course = &contours->courses[winding < 0];
    if (!contours->courses[0].ruled_out && !course->ruled_out)
        note_side(course, start, end);
    FinePoint side = end - start;
    if (!side[1])
        return;
    int64_t rises = -(int64_t)(side[1] < 0);
    FinePoint top = start + (side & rises);
    FinePoint down = (side ^ rises) - rises;
    Edge edge = {top[0],
                 down[0],
                 top[1],
                 top[1] + down[1],
                 (double)side[0] / (double)side[1],
                 (int32_t)(1 | rises) * winding,
                 winding < 0};
    if (contours->cancels && cancel_recent_edge(contours, &edge))
        return;
    Edge *room = buffer_extend(contours->context->args, sizeof edge);
    if (room) {
        *room = edge;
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
    EdgesForm form = find_form(contours->courses[0], &contours->courses[1]);
    EdgeList list = {0, 0, contours->edge_count, rule == FILL_EVENODD ? 1 : -1, (int32_t)form};
    if (list.count) {
        list.top = to_subpixels(contours->low.y);
        list.bottom = to_subpixels(contours->high.y);
    }
    if (form != EDGES_ANY)
        put_winding_of_one_on_left(edges_so_far(contours), list.count, form, contours->courses);
    memcpy(context->args->bytes + contours->list_offset, &list, sizeof list);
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
    Point axis = {exact_cos(degrees), exact_sin(degrees)};
    Point corners[] = {
        point_in_frame(center, axis, -half.x, -half.y), point_in_frame(center, axis, half.x, -half.y),
        point_in_frame(center, axis, half.x, half.y), point_in_frame(center, axis, -half.x, half.y)};
    op_add_keypoints(context, corners, COUNT_OF(corners));
    return contour_draw(context, corners, COUNT_OF(corners), width);
}
