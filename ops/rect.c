#include "ops/rect.h"

#include "ops/core/contour.h"
#include "ops/core/registry.h"

static const FieldSpec FIELDS[] = {
    [RECT_CENTER] = {"center", FIELD_POINT, "The middle.", ANYWHERE, .required = true},
    [RECT_EXTENT] = {"extent", FIELD_PAIR, "The whole width and height.", ANY_LENGTH, .required = true},
    [RECT_ANGLE] = ANGLE_FIELD,
    [RECT_WIDTH] = OUTLINE_FIELD,
    {0},
};

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    Point half = {fields[RECT_EXTENT].point.x / 2, fields[RECT_EXTENT].point.y / 2};
    return contour_draw_rectangle(context, fields[RECT_CENTER].point, half, fields[RECT_ANGLE].number,
                                  &fields[RECT_WIDTH]);
}

static uint32_t taped_words(const TapedField *fields, bool antialias) {
    (void)antialias;
    return fields[RECT_WIDTH].given ? 0 : edge_list_words(4);
}

const OpSpec rect_op = {
    .name = "rect",
    .role = OP_SHAPE,
    .help = "Draws a rectangle.",
    .example =
        "{op: rect, size: [320, 200], center: [160, 100], extent: [180, 90], angle: 20, color: tomato}",
    .fields = FIELDS,
    .prepare = prepare,
    .taped_words = taped_words,
};
