#pragma once

#include "pipeline/base/portable.h"

enum { ONE_OF_WEIGHTS, ONE_OF_PICK };

/* Without weights. */
KERNEL_FN uint32_t pick_evenly(double pick, uint32_t count) {
    return MIN((uint32_t)(pick * count), count - 1);
}
