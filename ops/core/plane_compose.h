/* What compose.h does to one colour, for many at once. The results are the same. */
#pragma once

#include "ops/core/planes.h"

typedef struct {
    _Alignas(64) uint32_t values[PLANE_LENGTH];
} Alphas;

/* The sums of a pixel's channels, side by side. */
enum { QUAD_LENGTH = 4 };
typedef double Quad __attribute__((vector_size(QUAD_LENGTH * sizeof(double))));

/* multiply_alphas of `factor` and each colour's color_opacity. `layout` is the colours'. */
void planes_opacity(const Planes *colors, int32_t count, Layout layout, uint32_t factor, Alphas *alphas);
/* compose_color, where the alpha is not 0. */
void planes_compose(Planes *under, const Planes *over, const Alphas *alphas, int32_t count, Layout layout);
/* Stores color_sum_mean of each pixel of a layout with alpha. The sums lie side by side as its samples do,
 * and are overwritten. */
void store_means_by_alpha(double *sums, ptrdiff_t count, double total, double scale, Layout layout,
                          uint8_t *pixels);
