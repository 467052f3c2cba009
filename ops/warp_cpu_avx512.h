#pragma once

#include "ops/core/planes.h"
#include "ops/warp.h"

#ifdef __x86_64__
/* Mixes pixels from (left, y) on, in multiples of 16, into the planes from `first`. There is no lens or
 * alpha, the input is under 2 GiB, and each pixel lies at least four columns inside it. `ahead` is how far on
 * in memory the rows to come will read. */
void warp_inside_avx512(const WarpArgs *warp, const Surface *input, Box run, ptrdiff_t ahead, Planes *planes,
                        ptrdiff_t first);
#endif
