#include "ops/checker.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { CELL, COLORS };

static const FieldSpec FIELDS[] = {
    [CELL] = {"cell", FIELD_SIZE, "The size of a cell.", .min = 1, .max = MAX_SIDE, .fallback = "8"},
    [COLORS] = {"colors", FIELD_COLORS, "Taken in turn along each row and column, from the top left.",
                .fallback = "[black, white]"},
    {0},
};

static bool prepare(OpContext *context) {
    const FieldValue *colors = &context->fields[COLORS];
    Point cell = context->fields[CELL].point;
    CheckerArgs *checker = op_args(context, sizeof *checker + colors->count * sizeof(Color));
    if (!checker)
        return false;
    *checker = (CheckerArgs){(int32_t)cell.x, (int32_t)cell.y, (int32_t)colors->count};
    checker->translucent = any_translucent(colors->colors, colors->count, context->format.layout.maxval);
    context->mark->flags |= checker->translucent ? 0 : MARK_COVERS;
    memcpy(checker + 1, colors->colors, colors->count * sizeof(Color));
    return true;
}

CPU_PAINTER_BY_HAND(checker)

const OpSpec checker_op = {
    .name = "checker",
    .role = OP_PATTERN,
    .help = "Paints a chequerboard.",
    .example = "{op: checker, size: [320, 200], cell: 40, colors: [black, gold]}",
    .fields = FIELDS,
    .prepare = prepare,
    .paint = checker_paint,
};
