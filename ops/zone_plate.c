#include "ops/zone_plate.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { FREQUENCY, CENTER };

static const FieldSpec FIELDS[] = {
    [FREQUENCY] = {"frequency", FIELD_NUMBER,
                   "Cycles per pixel at half the longer side from the centre; 0.5 is the Nyquist limit.",
                   .min = 0, .max = 4, .fallback = "0.5"},
    [CENTER] = {"center", FIELD_POINT, "The image's centre by default.", .min = -MAX_SIDE, .max = MAX_SIDE},
    {0},
};

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    Format format = context->format;
    ZonePlateArgs *plate = op_args(context, sizeof *plate);
    if (!plate)
        return false;
    Point middle = {(format.width - 1) / 2.0, (format.height - 1) / 2.0};
    Point center = fields[CENTER].given ? fields[CENTER].point : middle;
    double half = format.layout.maxval / 2.0;
    *plate =
        (ZonePlateArgs){center.x, center.y, 360 * fields[FREQUENCY].number / MAX(format.width, format.height),
                        half, format.layout.type == IMAGE_BIT ? -half : half};
    context->mark->flags |= MARK_COVERS;
    return true;
}

CPU_PAINTER_BY_HAND(zone_plate)

const OpSpec zone_plate_op = {
    .name = "zone-plate",
    .role = OP_PATTERN,
    .help = "Paints gray rings, white in the middle, whose frequency grows with the distance from it.",
    .example = "{op: zone-plate, size: [256, 256], type: gray, frequency: 0.25}",
    .fields = FIELDS,
    .prepare = prepare,
    .paint = zone_plate_paint,
    .traits = OP_DENSE,
};
