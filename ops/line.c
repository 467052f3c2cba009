#include "ops/line.h"

#include "ops/core/contour.h"
#include "ops/core/registry.h"

enum { FROM, TO, ALGORITHM, WIDTH };
enum { MIDPOINT, SLOPE };

static const FieldSpec FIELDS[] = {
    [FROM] = {"from", FIELD_POINT, "One end.", ANYWHERE, .required = true},
    [TO] = {"to", FIELD_POINT, "The other end.", ANYWHERE, .required = true},
    [ALGORITHM] =
        {"algorithm", FIELD_CHOICE,
         "For thin lines: midpoint has no gaps; slope is the thread-per-column line of CUDA tutorials.",
         .fallback = "midpoint", CHOICES("midpoint", "slope")},
    [WIDTH] =
        {"width", FIELD_NUMBER,
         "Any other width than 1, or antialias, draws a rectangle that passes each end by half the width.",
         ANY_LENGTH, .fallback = "1"},
    {0},
};

static void set_steps(OpContext *context, LineArgs *line, double first, double end, int32_t side) {
    line->first = (int32_t)CLAMP(first, 0.0, (double)side);
    line->end = (int32_t)CLAMP(end, 0.0, (double)side);
    context->steps = line->end - line->first;
    context->mark->flags |= MARK_STEPWISE;
}

static Point rounded(Point point) {
    return (Point){round_half_up(point.x), round_half_up(point.y)};
}

static void prepare_midpoint(OpContext *context, LineArgs *line, Point from, Point to) {
    op_set_bounds(context, (Point){MIN(from.x, to.x), MIN(from.y, to.y)},
                  (Point){MAX(from.x, to.x), MAX(from.y, to.y)});
    bool along_x = fabs(to.x - from.x) >= fabs(to.y - from.y);
    Point a = along_x ? from : (Point){from.y, from.x};
    Point b = along_x ? to : (Point){to.y, to.x};
    Point start = a.x <= b.x ? a : b;
    Point end = a.x <= b.x ? b : a;
    line->form = along_x ? LINE_ALONG_X : LINE_ALONG_Y;
    line->m0 = (int32_t)start.x;
    line->n0 = (int32_t)start.y;
    line->dm = (int32_t)(end.x - start.x);
    line->dn = (int32_t)(end.y - start.y);
    set_steps(context, line, start.x, end.x + 1, along_x ? context->format.width : context->format.height);
}

static void prepare_slope(OpContext *context, LineArgs *line, Point from, Point to) {
    Point low = {ceil(MIN(from.x, to.x)), ceil(MIN(from.y, to.y))};
    Point high = {ceil(MAX(from.x, to.x)), ceil(MAX(from.y, to.y))};
    op_set_bounds(context, low, high);
    set_steps(context, line, low.x, high.x, context->format.width);
    line->form = LINE_SLOPE;
    if (from.x == to.x || from.y == to.y)
        context->warning = "a level or upright slope line paints nothing; use algorithm: midpoint";
    double a = (to.y - from.y) / (to.x - from.x);
    if (fabs(a) < 1e290) {
        line->a = a;
        line->b = from.y - a * from.x;
        line->low = (int32_t)low.y;
        line->high = (int32_t)high.y;
    }
}

static bool prepare_thick(OpContext *context, LineArgs *line, Point from, Point to) {
    Point axis = direction_between(from, to);
    double half = context->fields[WIDTH].number / 2;
    Point corners[] = {point_in_frame(from, axis, -half, -half), point_in_frame(to, axis, half, -half),
                       point_in_frame(to, axis, half, half), point_in_frame(from, axis, -half, half)};
    line->form = LINE_THICK;
    return contour_fill(context, corners, COUNT_OF(corners));
}

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    LineArgs *line = op_args(context, sizeof *line);
    if (!line)
        return false;
    bool thick = fields[WIDTH].number != 1 || (context->mark->flags & MARK_ANTIALIAS);
    if (thick && fields[ALGORITHM].choice == SLOPE)
        return op_fail(context, ALGORITHM, "a slope line is one pixel wide and has no antialias");
    if (thick)
        return prepare_thick(context, line, fields[FROM].point, fields[TO].point);
    if (fields[ALGORITHM].choice == SLOPE)
        prepare_slope(context, line, fields[FROM].point, fields[TO].point);
    else
        prepare_midpoint(context, line, rounded(fields[FROM].point), rounded(fields[TO].point));
    return true;
}

const OpSpec line_op = {
    .name = "line",
    .role = OP_SHAPE,
    .help = "Draws a straight line, ends included.",
    .example = "{op: line, size: [320, 200], from: [20, 180], to: [300, 20], width: 6, antialias: true}",
    .fields = FIELDS,
    .prepare = prepare,
};
