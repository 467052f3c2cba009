#pragma once

#include "ops/core/brush.h"

KERNEL_FN void fill_row(const void *args, const Brush *brush) {
    (void)args;
    brush_span(brush, brush->left, brush->right, brush->opacity);
}
