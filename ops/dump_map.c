/* The hidden op between an index-dump and an image sink. */
#include "ops/dump_map.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { COMFORTABLE_SIDE = 512, MAX_SCALE = 32 };

enum { FIELD, IDLE };

static const FieldSpec FIELDS[] = {
    [FIELD] = {"field", FIELD_WHOLE, "A DumpField.", .min = 0, .max = UINT8_MAX},
    [IDLE] = {"idle", FIELD_BOOLEAN, "The sink's."},
    {0},
};

/* A grid may be far larger than any picture, so blocks past twice those that are needed, and two, are left
 * off. */
static int32_t side_with_idle_threads(int32_t side, uint32_t block, uint32_t grid) {
    int64_t needed = ceil_div(side, block);
    return (int32_t)CLAMP(block * (grid ? MIN(grid, 2 * needed + 2) : needed), side, MAX_SIDE);
}

static bool prepare(OpContext *context) {
    DumpMapArgs *map = op_args(context, sizeof *map);
    if (!map)
        return false;
    const FieldValue *fields = context->fields;
    Launch launch = context->input_launch;
    *map = (DumpMapArgs){(int32_t)fields[FIELD].number, 1, launch, context->format.width,
                         context->format.height};
    /* The maps of the older fields keep their bytes. */
    if (fields[IDLE].given ? fields[IDLE].choice : map->field == DUMP_WARP) {
        map->width = side_with_idle_threads(map->width, launch.block_x, launch.grid_x);
        map->height = side_with_idle_threads(map->height, launch.block_y, launch.grid_y);
    }
    map->scale = CLAMP(COMFORTABLE_SIDE / MAX(map->width, map->height), 1, MAX_SCALE);
    map->dump_height = context->format.height;
    context->format = format_make(map->width * map->scale, map->height * map->scale, IMAGE_RGB, 255);
    return true;
}

static Rows input_rows(const void *args, Rows rows) {
    const DumpMapArgs *map = args;
    return (Rows){MIN(rows.top / map->scale, map->dump_height - 1), (rows.bottom - 1) / map->scale + 1};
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
