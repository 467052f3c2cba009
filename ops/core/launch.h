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
