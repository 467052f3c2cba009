/* Calls the kernel body of an op given by its number. Each switch takes the registry lines of its kind. */
#pragma once

#include "op_kernels.h" /* generated: includes ops/NAME.h for each registry line */
#include "ops/core/scan.h"

enum {
#define OP(name, body) KERNEL_OF_##name,
#include "ops/registry.def"
#undef OP
};

#define EACH_BRUSH_ROW(name)                                                                                 \
    for (; brush.y < bottom; brush.y++, brush.pixels += pitch)                                               \
    name##_row(args, &brush)
#define ROW_LAYER(name)                                                                                      \
    case KERNEL_OF_##name:                                                                                   \
        EACH_BRUSH_ROW(name);                                                                                \
        break;
/* A stroke may have a quicker way to paint many rows at once. */
#define ROW_STROKE(name)                                                                                     \
    case KERNEL_OF_##name:                                                                                   \
        if (!pitch || !name##_rows(args, &brush, bottom, pitch))                                             \
            EACH_BRUSH_ROW(name);                                                                            \
        break;
#define ROW_FILTER(name)
#define ROW_VECTOR_FILTER(name)
#define ROW_PROBE(name)
#define ROW_SOURCE(name)

/* Paints the part of a mark that lies in `box`. `pixels` is the box's top left, and rows are `pitch` bytes
 * apart. */
KERNEL_FN void paint_mark_in_box(const Mark *mark, const uint64_t *__restrict__ all_args,
                                 uint8_t *__restrict__ pixels, int pixel_nbytes, ptrdiff_t pitch, Box box) {
    Brush brush;
    brush.left = MAX(box.left, mark->bounds.left);
    brush.right = MIN(box.right, mark->bounds.right);
    brush.y = MAX(box.top, mark->bounds.top);
    int32_t bottom = MIN(box.bottom, mark->bounds.bottom);
    if (brush.y >= bottom || brush.left >= brush.right)
        return;
    brush.pixels = pixels + (brush.y - box.top) * pitch + (ptrdiff_t)(brush.left - box.left) * pixel_nbytes;
    brush.pixel_nbytes = pixel_nbytes;
    brush.color = color_make(mark->color[0], mark->color[1], mark->color[2]);
    brush.opacity = mark->opacity;
    brush.flags = mark->flags;
    const void *args = all_args + mark->args;
    switch (mark->op) {
#define OP(name, body) ROW_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        break;
    }
}

/* The same for one stretch of one row. */
KERNEL_FN void paint_mark(const Mark *mark, const uint64_t *all_args, uint8_t *pixels, int pixel_nbytes,
                          int32_t left, int32_t right, int32_t y) {
    Box box = {left, y, right, y + 1};
    paint_mark_in_box(mark, all_args, pixels, pixel_nbytes, 0, box);
}

#define STEP_LAYER(name)
#define STEP_STROKE(name)                                                                                    \
    case KERNEL_OF_##name:                                                                                   \
        return name##_step(args, step, x, y);
#define STEP_FILTER(name)
#define STEP_VECTOR_FILTER(name)
#define STEP_PROBE(name)
#define STEP_SOURCE(name)

/* The pixel of one step of a stepwise mark. False past the last step, and where a step paints nothing. */
KERNEL_FN bool locate_step(int op, const void *args, int64_t step, int64_t *x, int64_t *y) {
    switch (op) {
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
        pixel_store(pixel, pixel_nbytes, name##_pixel(args, inputs, x, y));                                  \
        return true;
#define PIXEL_VECTOR_FILTER(name) PIXEL_FILTER(name)
#define PIXEL_PROBE(name)                                                                                    \
    case KERNEL_OF_##name:                                                                                   \
        name##_record((DumpCell *)(void *)pixel, place, x, y);                                               \
        return true;
#define PIXEL_SOURCE(name)

/* Works out one pixel of a filter or probe. False for any other op. */
KERNEL_FN bool compute_pixel(int op, const void *args, const Window *inputs, ThreadPlace place,
                             uint8_t *pixel, int pixel_nbytes, int32_t x, int32_t y) {
    switch (op) {
#define OP(name, body) PIXEL_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        return false;
    }
}

#ifndef __CUDACC__
#define SPAN_LAYER(name)
#define SPAN_STROKE(name)
#define SPAN_FILTER(name)
#define SPAN_VECTOR_FILTER(name)                                                                             \
    case KERNEL_OF_##name:                                                                                   \
        return name##_span(args, inputs, target, y);
#define SPAN_PROBE(name)
#define SPAN_SOURCE(name)

/* Works out as much of a filter's row as it has vector code for, and returns those columns. */
KERNEL_FN Interval compute_span(int op, const void *args, const Window *inputs, const Window *target,
                                int32_t y) {
    switch (op) {
#define OP(name, body) SPAN_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        return interval_make(0, 0);
    }
}
#endif
