/* Calls a kernel body given by its number, for the GPU and for literal launches. Each switch takes the
 * registry lines of its kind. */
#pragma once

#include "op_kernels.h"
#include "ops/core/edges.h"
#include "ops/core/kernel_numbers.h"
#include "ops/core/launch.h"

#define ROW_LAYER(name)                                                                                      \
    case KERNEL_OF_##name:                                                                                   \
        name##_row(args, brush);                                                                             \
        break;
#define ROW_STROKE(name) ROW_LAYER(name)
#define ROW_FILTER(name)
#define ROW_PROBE(name)
#define ROW_NONE(name)

KERNEL_FN void paint_row(int kernel, const void *args, const Brush *brush) {
    switch (kernel) {
        ROW_LAYER(edges)
#define OP(name, body) ROW_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        break;
    }
}

/* Paints the part of a mark that lies in one stretch of one row. `pixels` is that of column `left`. */
KERNEL_FN void paint_mark(const Mark *mark, const uint64_t *__restrict__ all_args,
                          uint8_t *__restrict__ pixels, Layout layout, int32_t left, int32_t right,
                          int32_t y) {
    Box stretch = {left, y, right, y + 1};
    Box part = box_overlap(stretch, mark->bounds);
    if (box_is_empty(part))
        return;
    Brush brush = brush_start(mark, pixels, layout, 0, stretch, part);
    paint_row(mark->kernel, all_args + mark->args, &brush);
}

#define STEP_LAYER(name)
#define STEP_STROKE(name)                                                                                    \
    case KERNEL_OF_##name:                                                                                   \
        return name##_step(args, step, x, y);
#define STEP_FILTER(name)
#define STEP_PROBE(name)
#define STEP_NONE(name)

/* The pixel of one step of a stepwise mark. False past the last step, and where a step paints nothing. */
KERNEL_FN bool locate_step(int kernel, const void *args, int64_t step, int64_t *x, int64_t *y) {
    switch (kernel) {
#define OP(name, body) STEP_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        return false;
    }
}

#define PIXEL_LAYER(name)
#define PIXEL_STROKE(name)
#define PIXEL_FILTER(name)                                                                                   \
    case KERNEL_OF_##name:                                                                                   \
        pixel_store(pixel, layout, name##_pixel(args, inputs, x, y));                                        \
        return true;
#define PIXEL_PROBE(name)                                                                                    \
    case KERNEL_OF_##name:                                                                                   \
        name##_record((DumpCell *)(void *)pixel, place, x, y);                                               \
        return true;
#define PIXEL_NONE(name)

/* Works out one pixel of a filter or probe. False for any other kernel. */
KERNEL_FN bool compute_pixel(int kernel, const void *args, const Surface *inputs, ThreadPlace place,
                             uint8_t *pixel, Layout layout, int32_t x, int32_t y) {
    switch (kernel) {
#define OP(name, body) PIXEL_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        return false;
    }
}
