#pragma once

#include "ops/core/launch.h"
#include "pipeline/surface/surface.h"

/* In the order of a sink's `field`. */
typedef enum { DUMP_BLOCK, DUMP_THREAD, DUMP_XY } DumpField;

typedef struct {
    int32_t field, scale;
    int32_t block_width, block_height;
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

KERNEL_FN Color dump_map_pixel(const void *args, const Surface *inputs, int32_t x, int32_t y) {
    const DumpMapArgs *map = (const DumpMapArgs *)args;
    const DumpCell *cell =
        (const DumpCell *)(const void *)surface_pixel(inputs, x / map->scale, y / map->scale);
    if (!cell->reached)
        return (x + y) % 8 < 2 ? color_make(255, 0, 0) : color_gray(24);
    int32_t across = map->block_width * map->scale;
    int32_t down = map->block_height * map->scale;
    /* A border would hide a block that is only a few pixels wide. */
    if ((across >= 4 && x % across == 0) || (down >= 4 && y % down == 0))
        return color_gray(0);
    if (map->field == DUMP_BLOCK)
        return block_color(cell->block_x, cell->block_y);
    if (map->field == DUMP_THREAD)
        return ramp_color(cell->thread_x, map->block_width, cell->thread_y, map->block_height);
    return ramp_color(cell->x, inputs->format.width, cell->y, inputs->format.height);
}
