#pragma once

#include "pipeline/surface/surface.h"

/* tape_sample at many points. `results` may be `x` or `y`. */
void formula_read_samples(const Surface *image, int channel, int32_t count, const double *x, const double *y,
                          double *results);
