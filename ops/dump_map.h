#pragma once

#include "ops/core/launch.h"
#include "pipeline/surface/surface.h"

/* Places among the choices of a sink's `field`. */
typedef enum { DUMP_BLOCK, DUMP_THREAD, DUMP_XY, DUMP_WARP = 6 } DumpField;

typedef struct {
    int32_t field, scale;
    Launch launch;
    int32_t width, height; /* of the map, in cells; past the dump's own are those of idle threads */
    int32_t dump_height;
} DumpMapArgs;

/* Red grows to the right and green downwards. */
KERNEL_FN Color ramp_color(uint32_t x, int32_t width, uint32_t y, int32_t height) {
    return color_make(48 + rescale_sample((int32_t)x, (uint32_t)MAX(width - 1, 1), 207),
                      48 + rescale_sample((int32_t)y, (uint32_t)MAX(height - 1, 1), 207), 160);
}

/* Strides near the golden section keep neighbouring blocks far apart. */
KERNEL_FN Color block_color(uint32_t x, uint32_t y) {
    return color_make((int32_t)(80 + (109 * x + 31 * y) % 176), (int32_t)(80 + (90 + 41 * x + 109 * y) % 176),
                      (int32_t)(80 + (170 + 67 * x + 73 * y) % 176));
}

KERNEL_FN Color cell_color(const DumpMapArgs *map, const DumpCell *cell) {
    Launch launch = map->launch;
    if (map->field == DUMP_BLOCK)
        return block_color(cell->block_x, cell->block_y);
    if (map->field == DUMP_THREAD)
        return ramp_color(cell->thread_x, (int32_t)launch.block_x, cell->thread_y, (int32_t)launch.block_y);
    if (map->field == DUMP_WARP)
        return block_color(cell_thread_number(cell, launch.block_x) / WARP_SIZE, 0);
    return ramp_color(cell->x, map->width, cell->y, map->height);
}

/* What a thread that finds no pixel would have recorded. A grid of 0 is just large enough. */
KERNEL_FN DumpCell idle_cell(Launch launch, Format dump, uint32_t x, uint32_t y) {
    uint32_t across = launch.grid_x ? launch.grid_x : ((uint32_t)dump.width - 1) / launch.block_x + 1;
    uint32_t down = launch.grid_x ? launch.grid_y : ((uint32_t)dump.height - 1) / launch.block_y + 1;
    DumpCell cell = {x / launch.block_x,
                     y / launch.block_y,
                     x,
                     y,
                     (uint16_t)(x % launch.block_x),
                     (uint16_t)(y % launch.block_y),
                     0};
    cell.reached = cell.block_x < across && cell.block_y < down;
    return cell;
}

KERNEL_FN Color dump_map_pixel(const void *args, const Surface *inputs, int32_t x, int32_t y) {
    const DumpMapArgs *map = (const DumpMapArgs *)args;
    int32_t column = x / map->scale;
    int32_t row = y / map->scale;
    bool idle = column >= inputs->format.width || row >= inputs->format.height;
    DumpCell cell = idle ? idle_cell(map->launch, inputs->format, (uint32_t)column, (uint32_t)row)
                         : *(const DumpCell *)(const void *)surface_pixel(inputs, column, row);
    if (!cell.reached)
        return !idle && (x + y) % 8 < 2 ? color_make(255, 0, 0) : color_gray(24);
    int32_t across = (int32_t)map->launch.block_x * map->scale;
    int32_t down = (int32_t)map->launch.block_y * map->scale;
    /* A border would hide a block that is only a few pixels wide. */
    if ((across >= 4 && x % across == 0) || (down >= 4 && y % down == 0))
        return color_gray(0);
    Color color = cell_color(map, &cell);
    if (!idle)
        return color;
    return (x + 7 * y) % 8 < 1 ? color_gray(128) : color_make(color.r / 4, color.g / 4, color.b / 4);
}
