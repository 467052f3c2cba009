#pragma once

#include "ops/core/brush.h"
#include "pipeline/base/exact_math.h"

typedef struct {
    double center_x, center_y;
    double degrees_per_square; /* of the distance from the centre */
    double middle, swing;
} ZonePlateArgs;

KERNEL_FN Color shade_zone_plate(const void *args, const Brush *brush, int32_t x) {
    const ZonePlateArgs *plate = (const ZonePlateArgs *)args;
    const double half = 0.5; /* the sum is never negative, so the cast rounds halves up */
    double dx = x - plate->center_x;
    double dy = brush->y - plate->center_y;
    double wave = exact_sine((dx * dx + dy * dy) * plate->degrees_per_square, 1);
    return color_gray((int32_t)(plate->middle + plate->swing * wave + half));
}

KERNEL_FN void zone_plate_row(const void *args, const Brush *brush) {
    brush_shade(brush, shade_zone_plate, args);
}

void zone_plate_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch);
