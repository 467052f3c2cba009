/* A stretch of working colours on the CPU, a plane per channel, so that loops over it vectorise. */
#pragma once

#include "pipeline/surface/color.h"

enum { PLANE_LENGTH = 256 };

typedef struct {
    int32_t r[PLANE_LENGTH], g[PLANE_LENGTH], b[PLANE_LENGTH], a[PLANE_LENGTH];
} Planes;

void planes_store(const Planes *planes, ptrdiff_t count, uint8_t *pixels, Layout layout);
