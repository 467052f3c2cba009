/* A stretch of working colours on the CPU, a plane per channel, so that loops over it vectorise. */
#pragma once

#include "pipeline/surface/color.h"

#include <wchar.h>

enum { PLANE_LENGTH = 256 };

typedef union {
    struct {
        int32_t r[PLANE_LENGTH], g[PLANE_LENGTH], b[PLANE_LENGTH], a[PLANE_LENGTH];
    };
    _Alignas(64) int32_t channels[4][PLANE_LENGTH];
} Planes;

/* Both touch only the planes that the layout has: a gray level is in `r` alone. */
void planes_load(Planes *planes, ptrdiff_t count, const uint8_t *pixels, Layout layout);
void planes_store(const Planes *planes, ptrdiff_t count, uint8_t *pixels, Layout layout);

KERNEL_FN void planes_put(Planes *planes, ptrdiff_t at, Color color) {
    planes->r[at] = color.r;
    planes->g[at] = color.g;
    planes->b[at] = color.b;
    planes->a[at] = color.a;
}

KERNEL_FN void planes_fill(Planes *planes, int32_t count, Color color) {
    for (int32_t i = 0; i < count; i++)
        planes_put(planes, i, color);
}

/* The first place from `first` on that holds the value, or `count`. */
static inline int32_t plane_find(const int32_t *plane, int32_t first, int32_t count, int32_t value) {
    _Static_assert(sizeof(wchar_t) == sizeof *plane, "wmemchr searches 32-bit words");
    const wchar_t *found = wmemchr((const wchar_t *)plane + first, (wchar_t)value, (size_t)(count - first));
    return found ? (int32_t)(found - (const wchar_t *)plane) : count;
}
