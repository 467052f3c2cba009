#pragma once

#include "ops/core/brush.h"

/* The CPU's way to paint any EdgeList, from the brush's row down to `bottom`. */
void paint_by_winding(const void *args, const Brush *brush, int32_t bottom, ptrdiff_t pitch);
