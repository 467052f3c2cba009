#include "ops/ellipse.h"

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

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    bool ring = fields[WIDTH].given;
    EllipseArgs *ellipse =
        ring ? op_args(context, sizeof *ellipse + sizeof(Oval)) : op_args(context, sizeof *ellipse);
    if (!ellipse)
        return false;
    Point center = fields[CENTER].point;
    double half = ring ? fields[WIDTH].number / 2 : 0;
    Point extent;
    ellipse->center_x = to_subpixels(center.x);
    ellipse->center_y = to_subpixels(center.y);
    ellipse->has_hole = ring;
    if (ring)
        *(Oval *)(ellipse + 1) = make_oval(fields[RADIUS].point, -half, fields[ANGLE].number, &extent);
    ellipse->outer = make_oval(fields[RADIUS].point, half, fields[ANGLE].number, &extent);
    op_set_bounds(context, (Point){center.x - extent.x, center.y - extent.y},
                  (Point){center.x + extent.x, center.y + extent.y});
    return true;
}

const OpSpec ellipse_op = {
    .name = "ellipse",
    .role = OP_SHAPE,
    .help = "Draws a disc, an ellipse or a ring.",
    .example =
        "{op: ellipse, size: [320, 200], center: [160, 100], radius: [120, 50], angle: -15, antialias: true}",
    .fields = FIELDS,
    .prepare = prepare,
};
