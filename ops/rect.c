#include "ops/core/contour.h"
#include "ops/core/registry.h"

enum { CENTER, EXTENT, ANGLE, WIDTH };

static const FieldSpec FIELDS[] = {
    [CENTER] = {"center", FIELD_POINT, "The middle.", ANYWHERE, .required = true},
    [EXTENT] = {"extent", FIELD_PAIR, "The whole width and height.", ANY_LENGTH, .required = true},
    [ANGLE] = ANGLE_FIELD,
    [WIDTH] = OUTLINE_FIELD,
    {0},
};

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    Point half = {fields[EXTENT].point.x / 2, fields[EXTENT].point.y / 2};
    return contour_draw_rectangle(context, fields[CENTER].point, half, fields[ANGLE].number, &fields[WIDTH]);
}

const OpSpec rect_op = {
    .name = "rect",
    .role = OP_SHAPE,
    .help = "Draws a rectangle.",
    .example =
        "{op: rect, size: [320, 200], center: [160, 100], extent: [180, 90], angle: 20, color: tomato}",
    .fields = FIELDS,
    .prepare = prepare,
};
