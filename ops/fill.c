#include "ops/fill.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { COLOR };

static const FieldSpec FIELDS[] = {
    [COLOR] = {"color", FIELD_COLOR, "The colour of every pixel.", .fallback = "0"},
    {0},
};

static bool prepare(OpContext *context) {
    mark_set_color(context->mark, context->fields[COLOR].color);
    context->mark->opacity = color_opacity(context->fields[COLOR].color, context->format.layout.maxval);
    context->mark->flags |= context->mark->opacity == OPAQUE ? MARK_COVERS : 0;
    return true;
}

CPU_PAINTER(fill)

const OpSpec fill_op = {
    .name = "fill",
    .role = OP_PATTERN,
    .help = "Paints one colour everywhere.",
    .example = "{op: fill, size: [320, 200], color: teal}",
    .fields = FIELDS,
    .prepare = prepare,
    .paint = fill_paint,
};
