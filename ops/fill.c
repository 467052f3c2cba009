#include "ops/core/registry.h"

enum { COLOR };

static const FieldSpec FIELDS[] = {
    [COLOR] = {"color", FIELD_COLOR, "The colour of every pixel.", .fallback = "0"},
    {0},
};

static bool prepare(OpContext *context) {
    mark_set_color(context->mark, context->fields[COLOR].color);
    return true;
}

const OpSpec fill_op = {
    .name = "fill",
    .role = OP_PATTERN,
    .help = "Paints one colour everywhere.",
    .example = "{op: fill, size: [320, 200], color: teal}",
    .fields = FIELDS,
    .prepare = prepare,
};
