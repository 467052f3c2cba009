#include "ops/blend.h"

#include "ops/core/registry.h"

enum { MODE, OPACITY };

static const FieldSpec FIELDS[] = {
    [MODE] = {"mode", FIELD_CHOICE, "How each sample of the second input combines with the first's.",
              .fallback = "normal",
              CHOICES("normal", "add", "subtract", "multiply", "screen", "darken", "lighten", "difference")},
    [OPACITY] = {"opacity", FIELD_NUMBER, "From 0, the first input, to 1, the combination.", .min = 0,
                 .max = 1, .fallback = "1"},
    {0},
};

static bool prepare(OpContext *context) {
    Format a = context->inputs[0];
    Format b = context->inputs[1];
    if (a.width != b.width || a.height != b.height)
        return op_fail(context, MODE, "blend needs inputs of one size, not %d x %d and %d x %d; use resize",
                       a.width, a.height, b.width, b.height);
    if (a.layout.type != b.layout.type || a.layout.maxval != b.layout.maxval)
        return op_fail(context, MODE,
                       "blend needs inputs of one type and maxval, not %s %d and %s %d; use convert",
                       IMAGE_TYPE_NAMES[a.layout.type], a.layout.maxval, IMAGE_TYPE_NAMES[b.layout.type],
                       b.layout.maxval);
    BlendArgs *blend = op_args(context, sizeof *blend);
    if (!blend)
        return false;
    *blend =
        (BlendArgs){context->fields[MODE].choice, a.layout.maxval, to_alpha(context->fields[OPACITY].number)};
    bool hides = blend->mode == BLEND_NORMAL && blend->opacity >= OPAQUE / 2;
    if (context->for_instances)
        *blend = (BlendArgs){BLEND_INSTANCES, a.layout.maxval, blend->opacity ? OPAQUE : 0,
                             hides ? MAX_MAXVAL : context->last_object};
    return true;
}

const OpSpec blend_op = {
    .name = "blend",
    .role = OP_FILTER,
    .help = "Lays its second input over its first; they have one size, type and maxval.",
    .example =
        "{id: sky, op: gradient, size: [320, 200]}\n{id: grid, op: checker, size: [320, 200], cell: 20}\n"
        "{op: blend, inputs: [sky, grid], mode: multiply, opacity: 0.5}",
    .fields = FIELDS,
    .prepare = prepare,
    .filter = blend_filter,
    .extra_inputs = 1,
    .traits = OP_MOVES_PIXELS,
};
