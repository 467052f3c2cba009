#include "ops/core/registry.h"

static const FieldSpec FIELDS[] = {{0}};

const OpSpec group_op = {
    .name = "group",
    .role = OP_GROUP,
    .help = "Paints its ops in order, once per repetition. Its let names and transform reach them, and its "
            "paint, "
            "opacity and antialias are their defaults.",
    .example =
        "{op: group, size: [320, 200], repeat: 6, color: gold, transform: {angle: 60 * i, move: [160, 100]}, "
        "ops: [{op: rect, center: [40, 0], extent: [60, 4]}, {op: ellipse, center: [75, 0], radius: 12}]}",
    .fields = FIELDS,
};
