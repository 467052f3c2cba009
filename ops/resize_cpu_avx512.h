#pragma once

#include "ops/resize.h"

#ifdef __x86_64__
/* `total` is that of a pixel's weights. */
bool resize_suits_avx512(const ResizeArgs *resize, Layout layout, double total);
/* False when memory runs out. */
bool resize_by_avx512(const ResizeArgs *resize, const Surface *input, const Surface *target, Rows rows);
#endif
