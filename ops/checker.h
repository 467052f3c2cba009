#pragma once

#include "ops/core/brush.h"

/* The colours follow. */
typedef struct {
    int32_t cell_width, cell_height, color_count;
    bool translucent;
} CheckerArgs;

KERNEL_FN void checker_row(const void *args, const Brush *brush) {
    const CheckerArgs *checker = (const CheckerArgs *)args;
    const Color *colors = (const Color *)(const void *)(checker + 1);
    int32_t column = brush->left / checker->cell_width;
    int32_t turn = (column + brush->y / checker->cell_height) % checker->color_count;
    for (int32_t x = column * checker->cell_width; x < brush->right; x += checker->cell_width) {
        brush_span_in(brush, x, x + checker->cell_width, colors[turn]);
        turn = turn + 1 < checker->color_count ? turn + 1 : 0;
    }
}

void checker_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch);
