/* A CUDA launch, and what an index dump records of it. */
#pragma once

#include "pipeline/base/portable.h"

typedef struct {
    uint32_t block_x, block_y, grid_x, grid_y;
} Launch;

/* Where a thread stands in its launch. */
typedef struct {
    uint32_t block_x, block_y, thread_x, thread_y;
} ThreadPlace;

/* A pixel of an index dump. */
typedef struct {
    uint32_t block_x, block_y, x, y;
    uint16_t thread_x, thread_y;
    uint32_t reached;
} DumpCell;

enum { WARP_SIZE = 32 };

/* A block numbers its threads row by row, and each WARP_SIZE of them in turn are a warp. */
KERNEL_FN uint32_t cell_thread_number(const DumpCell *cell, uint32_t block_width) {
    return cell->thread_y * block_width + cell->thread_x;
}
