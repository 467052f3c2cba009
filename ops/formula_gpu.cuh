/* A thread takes several pixels of a column, and so reads and dispatches each step once for all of them. */
#pragma once

#include "ops/core/gpu_filter.cuh"
#include "ops/formula.h"

/* Lanes past the last row repeat it. */
KERNEL_FN void formula_columns(const Tape *tape, const Surface *inputs, const Surface *target, int lanes,
                               Share share, double *memory) {
    const ThreadPlace nowhere = {0, 0, 0, 0};
    uint32_t width = (uint32_t)target->format.width;
    Rows rows = target->rows;
    uint64_t count = (uint64_t)width * (uint32_t)((rows.bottom - rows.top + lanes - 1) / lanes);
    for (uint64_t column = share.number; column < count; column += share.count) {
        uint32_t band = count >> 32 ? (uint32_t)(column / width) : (uint32_t)column / width;
        int32_t x = (int32_t)((uint32_t)column - band * width);
        int32_t top = rows.top + (int32_t)band * lanes;
        int32_t y[MAX_FORMULA_LANES];
        Color colors[MAX_FORMULA_LANES];
        EACH_LANE y[lane] = MIN(top + lane, rows.bottom - 1);
        formula_colors(tape, inputs, nowhere, lanes, x, y, memory, colors);
        const Surface image = *target;
        EACH_LANE {
            if (top + lane < rows.bottom)
                surface_store(&image, x, top + lane, colors[lane]);
        }
    }
}

KERNEL_FN bool formula_share(const void *args, const Surface *inputs, const Surface *target, Share share) {
    const Tape *tape = (const Tape *)args;
    double memory[FORMULA_MEMORY];
    if (formula_fits_lanes(tape, MAX_FORMULA_LANES))
        formula_columns(tape, inputs, target, MAX_FORMULA_LANES, share, memory);
    else
        formula_columns(tape, inputs, target, 1, share, memory);
    return true;
}

/* Each step waits for its own loads and branches, so it takes many warps to keep the arithmetic busy. */
template <> constexpr int FILTER_BLOCKS_AT_ONCE<KERNEL_OF_formula> = 3;

GPU_FILTER(formula)
