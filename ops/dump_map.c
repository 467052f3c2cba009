/* The hidden op between an index-dump and an image sink. */
#include "ops/dump_map.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { COMFORTABLE_SIDE = 512, MAX_SCALE = 32 };

static const FieldSpec FIELDS[] = {{"field", FIELD_WHOLE, "A DumpField.", .min = 0, .max = UINT8_MAX}, {0}};

static bool prepare(OpContext *context) {
    DumpMapArgs *map = op_args(context, sizeof *map);
    if (!map)
        return false;
    Format dump = context->inputs[0];
    int32_t scale = CLAMP(COMFORTABLE_SIDE / MAX(dump.width, dump.height), 1, MAX_SCALE);
    *map = (DumpMapArgs){(int32_t)context->fields[0].number, scale, (int32_t)context->input_launch.block_x,
                         (int32_t)context->input_launch.block_y};
    context->format = format_make(dump.width * scale, dump.height * scale, IMAGE_RGB, 255);
    return true;
}

static Rows input_rows(const void *args, Rows rows) {
    const DumpMapArgs *map = args;
    return (Rows){rows.top / map->scale, (rows.bottom - 1) / map->scale + 1};
}

CPU_FILTER(dump_map)

const OpSpec dump_map_op = {
    .name = "colour map",
    .role = OP_FILTER,
    .fields = FIELDS,
    .prepare = prepare,
    .filter = dump_map_filter,
    .input_rows = input_rows,
};
