#include "ops/polygon.h"

#include "ops/core/contour.h"
#include "ops/core/registry.h"
#include "pipeline/base/isa.h"

static const FieldSpec FIELDS[] = {
    [POLYGON_POINTS] = {"points", FIELD_POINTS, "The corners; or give center, radius and sides.", ANYWHERE},
    [POLYGON_CENTER] = {"center", FIELD_POINT, "The middle of a regular polygon.", ANYWHERE},
    [POLYGON_RADIUS] = {"radius", FIELD_NUMBER, "From the middle to each corner.", ANY_LENGTH},
    [POLYGON_SIDES] = {"sides", FIELD_WHOLE, "How many corners.", .min = 3, .max = MAX_FIELD_LIST},
    [POLYGON_ANGLE] = {"angle", FIELD_NUMBER,
                       "Clockwise turn in degrees; at 0, the default, a corner points up.", ANYWHERE},
    [POLYGON_WIDTH] = OUTLINE_FIELD,
    {0},
};

static bool prepare_listed(OpContext *context) {
    const FieldValue *fields = context->fields;
    for (int field = POLYGON_CENTER; field <= POLYGON_ANGLE; field++)
        if (fields[field].given)
            return op_fail(context, field, "%s is for a regular polygon, so it cannot go with points",
                           FIELDS[field].name);
    if (fields[POLYGON_POINTS].count < 3)
        return op_fail(context, POLYGON_POINTS, "a polygon needs at least 3 points");
    op_add_keypoints(context, fields[POLYGON_POINTS].points, fields[POLYGON_POINTS].count);
    return contour_draw(context, fields[POLYGON_POINTS].points, fields[POLYGON_POINTS].count,
                        &fields[POLYGON_WIDTH]);
}

enum { CORNER_BLOCK = 8 };
_Static_assert(MAX_FIELD_LIST % CORNER_BLOCK == 0, "the last block may run past the corners in use");

KERNEL_FN void find_corners_body(Point center, double radius, double angle, int32_t count, Point *corners) {
    for (int32_t first = 0; first < count; first += CORNER_BLOCK) {
        LANE_LOOP
        for (int32_t i = 0; i < CORNER_BLOCK; i++)
            corners[first + i] = regular_corner(center, radius, angle, first + i, count);
    }
}

ISA_CLONES(find_corners, (Point center, double radius, double angle, int32_t count, Point *corners),
           (center, radius, angle, count, corners))

static bool prepare(OpContext *context) {
    FieldValue *fields = context->fields;
    if (fields[POLYGON_POINTS].given)
        return prepare_listed(context);
    for (int field = POLYGON_CENTER; field <= POLYGON_SIDES; field++)
        if (!fields[field].given)
            return op_fail(context, field,
                           "a polygon needs points, or center, radius and sides; %s is missing",
                           FIELDS[field].name);
    if (!fields[POLYGON_ANGLE].given)
        fields[POLYGON_ANGLE] = (FieldValue){.number = 0, .given = true};
    Point corners[MAX_FIELD_LIST];
    size_t count = (size_t)fields[POLYGON_SIDES].number;
    find_corners(fields[POLYGON_CENTER].point, fields[POLYGON_RADIUS].number, fields[POLYGON_ANGLE].number,
                 (int32_t)count, corners);
    op_add_keypoints(context, corners, count);
    return contour_draw(context, corners, count, &fields[POLYGON_WIDTH]);
}

static uint32_t taped_words(const TapedField *fields, bool antialias) {
    (void)antialias;
    bool is_regular = !fields[POLYGON_POINTS].given && fields[POLYGON_CENTER].given &&
                      fields[POLYGON_RADIUS].given && fields[POLYGON_SIDES].given;
    return is_regular && !fields[POLYGON_WIDTH].given && fields[POLYGON_SIDES].most <= FEW_EDGES
               ? edge_list_words((uint32_t)fields[POLYGON_SIDES].most)
               : 0;
}

const OpSpec polygon_op = {
    .name = "polygon",
    .role = OP_SHAPE,
    .help = "Draws a polygon, filled by the non-zero winding rule.",
    .example =
        "{op: polygon, size: [320, 200], center: [160, 105], radius: 80, sides: 5, width: 8, color: gold}",
    .fields = FIELDS,
    .prepare = prepare,
    .taped_words = taped_words,
};
