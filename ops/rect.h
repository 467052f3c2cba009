#pragma once

#include "ops/core/edges.h"

KERNEL_FN void rect_row(const void *args, const Brush *brush) {
    edges_row(args, brush);
}
