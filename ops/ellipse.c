#include "ops/ellipse.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { CENTER, RADIUS, ANGLE, WIDTH };

static const FieldSpec FIELDS[] = {
    [CENTER] = {"center", FIELD_POINT, "The middle.", ANYWHERE, .required = true},
    [RADIUS] = {"radius", FIELD_PAIR, "One for a circle, or one along x and one along y.", ANY_LENGTH,
                .required = true},
    [ANGLE] = ANGLE_FIELD,
    [WIDTH] = {"width", FIELD_NUMBER, "Draws a ring between the radii less and plus half of this.",
               ANY_LENGTH},
    {0},
};

/* `extent` gets the half-width and half-height in pixels. */
KERNEL_FN Oval make_oval(Point radius, double growth, double degrees, Point *extent) {
    double a = (double)to_subpixels(radius.x + growth);
    double b = radius.x == radius.y ? a : (double)to_subpixels(radius.y + growth);
    *extent = (Point){a / SUBPIXELS, b / SUBPIXELS};
    if (a <= 0 || b <= 0)
        return (Oval){0};
    if (a == b)
        return (Oval){0, 1, a * a, 1};
    double sine = exact_sin(degrees);
    double cosine = exact_cos(degrees);
    double reach = a * a * (sine * sine) + b * b * (cosine * cosine);
    *extent =
        (Point){sqrt(a * a * (cosine * cosine) + b * b * (sine * sine)) / SUBPIXELS, sqrt(reach) / SUBPIXELS};
    return (Oval){(a * a - b * b) * (sine * cosine) / reach, a * b, reach, reach};
}

KERNEL_FN DiscArgs place(OpContext *context, Point extent, double reach) {
    Point center = context->fields[CENTER].point;
    op_set_bounds(context, (Point){center.x - extent.x, center.y - extent.y},
                  (Point){center.x + extent.x, center.y + extent.y});
    return (DiscArgs){to_subpixels(center.x), to_subpixels(center.y), reach};
}

__attribute__((noinline)) static bool prepare_ellipse(OpContext *context) {
    const FieldValue *fields = context->fields;
    EllipseArgs *ellipse = op_args(context, sizeof *ellipse);
    if (!ellipse)
        return false;
    double half = fields[WIDTH].given ? fields[WIDTH].number / 2 : 0;
    Point extent;
    if (fields[WIDTH].given)
        ellipse->hole = make_oval(fields[RADIUS].point, -half, fields[ANGLE].number, &extent);
    ellipse->outer = make_oval(fields[RADIUS].point, half, fields[ANGLE].number, &extent);
    ellipse->disc = place(context, extent, -1);
    return true;
}

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    if (fields[WIDTH].given || fields[RADIUS].point.x != fields[RADIUS].point.y)
        return prepare_ellipse(context);
    DiscArgs *disc = op_args(context, sizeof *disc);
    if (!disc)
        return false;
    double radius = (double)to_subpixels(fields[RADIUS].point.x);
    *disc = place(context, fields[RADIUS].point, radius * radius);
    return true;
}

CPU_PAINTER(ellipse)

const OpSpec ellipse_op = {
    .name = "ellipse",
    .role = OP_SHAPE,
    .help = "Draws a disc, an ellipse or a ring.",
    .example =
        "{op: ellipse, size: [320, 200], center: [160, 100], radius: [120, 50], angle: -15, antialias: true}",
    .fields = FIELDS,
    .prepare = prepare,
    .paint = ellipse_paint,
};
