#pragma once

#include "ops/core/launch.h"

KERNEL_FN void index_dump_record(DumpCell *cell, ThreadPlace place, int32_t x, int32_t y) {
    cell->block_x = place.block_x;
    cell->block_y = place.block_y;
    cell->thread_x = (uint16_t)place.thread_x;
    cell->thread_y = (uint16_t)place.thread_y;
    cell->x = (uint32_t)x;
    cell->y = (uint32_t)y;
    cell->reached = 1;
}
