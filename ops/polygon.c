#include "ops/core/contour.h"
#include "ops/core/registry.h"
#include "pipeline/base/arithmetic.h"
#include "pipeline/base/isa.h"

enum { POINTS, CENTER, RADIUS, SIDES, ANGLE, WIDTH };

static const FieldSpec FIELDS[] = {
    [POINTS] = {"points", FIELD_POINTS, "The corners; or give center, radius and sides.", ANYWHERE},
    [CENTER] = {"center", FIELD_POINT, "The middle of a regular polygon.", ANYWHERE},
    [RADIUS] = {"radius", FIELD_NUMBER, "From the middle to each corner.", ANY_LENGTH},
    [SIDES] = {"sides", FIELD_WHOLE, "How many corners.", .min = 3, .max = MAX_FIELD_LIST},
    [ANGLE] = {"angle", FIELD_NUMBER, "Clockwise turn in degrees; at 0, the default, a corner points up.",
               ANYWHERE},
    [WIDTH] = OUTLINE_FIELD,
    {0},
};

static bool prepare_listed(OpContext *context) {
    const FieldValue *fields = context->fields;
    for (int field = CENTER; field <= ANGLE; field++)
        if (fields[field].given)
            return op_fail(context, field, "%s is for a regular polygon, so it cannot go with points",
                           FIELDS[field].name);
    if (fields[POINTS].count < 3)
        return op_fail(context, POINTS, "a polygon needs at least 3 points");
    op_add_keypoints(context, fields[POINTS].points, fields[POINTS].count);
    return contour_draw(context, fields[POINTS].points, fields[POINTS].count, &fields[WIDTH]);
}

enum { CORNER_BLOCK = 8 };
_Static_assert(MAX_FIELD_LIST % CORNER_BLOCK == 0, "the last block may run past the corners in use");

KERNEL_FN void find_corners_body(Point center, double radius, double angle, int32_t count, Point *corners) {
    for (int32_t first = 0; first < count; first += CORNER_BLOCK) {
        LANE_LOOP
        for (int32_t i = 0; i < CORNER_BLOCK; i++) {
            double degrees = angle + 360.0 * (first + i) / count;
            Point axis = {sine_of(degrees, 1, true), sine_of(degrees, 0, true)};
            corners[first + i] = point_in_frame(center, axis, 0, -radius);
        }
    }
}

ISA_CLONES(find_corners, (Point center, double radius, double angle, int32_t count, Point *corners),
           (center, radius, angle, count, corners))

static bool prepare(OpContext *context) {
    FieldValue *fields = context->fields;
    if (fields[POINTS].given)
        return prepare_listed(context);
    for (int field = CENTER; field <= SIDES; field++)
        if (!fields[field].given)
            return op_fail(context, field,
                           "a polygon needs points, or center, radius and sides; %s is missing",
                           FIELDS[field].name);
    if (!fields[ANGLE].given)
        fields[ANGLE] = (FieldValue){.number = 0, .given = true};
    Point corners[MAX_FIELD_LIST];
    size_t count = (size_t)fields[SIDES].number;
    find_corners(fields[CENTER].point, fields[RADIUS].number, fields[ANGLE].number, (int32_t)count, corners);
    op_add_keypoints(context, corners, count);
    return contour_draw(context, corners, count, &fields[WIDTH]);
}

const OpSpec polygon_op = {
    .name = "polygon",
    .role = OP_SHAPE,
    .help = "Draws a polygon, filled by the non-zero winding rule.",
    .example =
        "{op: polygon, size: [320, 200], center: [160, 105], radius: 80, sides: 5, width: 8, color: gold}",
    .fields = FIELDS,
    .prepare = prepare,
};
