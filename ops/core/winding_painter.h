#pragma once

#include "ops/core/brush.h"

/* The CPU's way to paint any EdgeList; a BrushRows. */
void paint_by_winding(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch);
