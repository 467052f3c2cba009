#pragma once

#include "ops/core/brush.h"

typedef struct {
    Box box;
    Color color;
} Patch;

enum { MAX_PATCHES = 22 };

typedef struct {
    int32_t count;
    Patch patches[MAX_PATCHES];
} BarsArgs;

KERNEL_FN void bars_row(const void *args, const Brush *brush) {
    const BarsArgs *bars = (const BarsArgs *)args;
    Brush patch_brush = *brush;
    for (const Patch *patch = bars->patches; patch < bars->patches + bars->count; patch++) {
        patch_brush.color = patch->color;
        if (brush->y >= patch->box.top && brush->y < patch->box.bottom)
            brush_span(&patch_brush, patch->box.left, patch->box.right, OPAQUE);
    }
}
