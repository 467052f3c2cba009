/* Calls a kernel body given by its number, for the GPU and for literal launches. Each switch takes the
 * registry lines of its kind. */
#pragma once

#include "op_kernels.h"
#include "ops/core/edges.h"
#include "ops/core/kernel_numbers.h"
#include "ops/core/launch.h"
#include "ops/core/picture_paint.h"

#define ROW_CASE(name)                                                                                       \
    case KERNEL_OF_##name:                                                                                   \
        name##_row(args, brush);                                                                             \
        break;

#define COVER_PATTERN(name)
#define COVER_SHAPE(name) ROW_CASE(name)
#define COVER_STROKE(name) ROW_CASE(name)
#define COVER_FILTER(name)
#define COVER_MOVER(name)
#define COVER_PROBE(name)
#define COVER_THREAD(name)
#define COVER_NONE(name)

KERNEL_FN void paint_shape_row(int kernel, const void *args, const Brush *brush) {
    switch (kernel) {
        ROW_CASE(edges)
#define OP(name, body) COVER_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        break;
    }
}

#define ROW_PATTERN(name) ROW_CASE(name)
#define ROW_SHAPE(name)
#define ROW_STROKE(name)
#define ROW_FILTER(name)
#define ROW_MOVER(name)
#define ROW_PROBE(name)
#define ROW_THREAD(name)
#define ROW_NONE(name)

KERNEL_FN void paint_row(int kernel, const void *args, const Brush *brush) {
    switch (kernel) {
#define OP(name, body) ROW_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        paint_shape_row(kernel, args, brush);
    }
}

/* Finds the coverage first, and then lays the picture on through it. `pixels` is that of column part.left.
 * Out of line, so that marks of one colour do not pay for its registers. */
RARE_KERNEL_FN void paint_picture_row(const Mark *mark, const uint64_t *all_args, Pictures pictures,
                                      uint8_t *pixels, Layout layout, Box part) {
    enum { WINDOW = 64 };
    const PicturePaint *paint = mark_picture_paint(mark, all_args);
    const Surface picture = *paint_picture(paint, pictures);
    Mark plain = coverage_mark(mark);
    for (int32_t left = part.left; left < part.right; left += WINDOW) {
        uint16_t coverage[WINDOW];
        Box window = {left, part.top, MIN(left + WINDOW, part.right), part.bottom};
        for (int32_t x = left; x < window.right; x++)
            coverage[x - left] = 0;
        Brush brush = brush_start(&plain, (uint8_t *)coverage, layout_make(IMAGE_GRAY, MAX_MAXVAL, false), 0,
                                  window, window);
        paint_shape_row(plain.kernel, all_args + plain.args, &brush);
        for (int32_t x = left; x < window.right; x++, pixels += layout.pixel_nbytes)
            if (coverage[x - left])
                paint_picture_color(mark, picture_color(paint, &picture, picture.format.layout, x, part.top),
                                    picture.format.layout, coverage[x - left], pixels, layout);
    }
}

/* Paints the part of a mark that lies in one stretch of one row. `pixels` is that of column `left`. */
KERNEL_FN void paint_mark(const Mark *mark, const uint64_t *__restrict__ all_args, Pictures pictures,
                          uint8_t *__restrict__ pixels, Layout layout, int32_t left, int32_t right,
                          int32_t y) {
    Box stretch = {left, y, right, y + 1};
    Box part = box_overlap(stretch, mark->bounds);
    if (box_is_empty(part))
        return;
    Brush brush = brush_start(mark, pixels, layout, 0, stretch, part);
    if (mark->flags & MARK_PICTURE)
        paint_picture_row(mark, all_args, pictures, brush.pixels, layout, part);
    else
        paint_row(mark->kernel, all_args + mark->args, &brush);
}

#define STEP_PATTERN(name)
#define STEP_SHAPE(name)
#define STEP_STROKE(name)                                                                                    \
    case KERNEL_OF_##name:                                                                                   \
        return name##_step(args, step, x, y);
#define STEP_FILTER(name)
#define STEP_MOVER(name)
#define STEP_PROBE(name)
#define STEP_THREAD(name)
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

#define SOURCE_PATTERN(name)
#define SOURCE_SHAPE(name)
#define SOURCE_STROKE(name)
#define SOURCE_FILTER(name)
#define SOURCE_MOVER(name)                                                                                   \
    case KERNEL_OF_##name:                                                                                   \
        return name##_source(args, x, y);
#define SOURCE_PROBE(name)
#define SOURCE_THREAD(name)
#define SOURCE_NONE(name)

/* Takes a pixel of a mask to the one of its input that the filter copies there. False if there is none. */
KERNEL_FN bool find_source(int kernel, const void *args, int32_t *x, int32_t *y) {
    switch (kernel) {
#define OP(name, body) SOURCE_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        return false;
    }
}

#define PIXEL_PATTERN(name)
#define PIXEL_SHAPE(name)
#define PIXEL_STROKE(name)
#define PIXEL_FILTER(name)                                                                                   \
    case KERNEL_OF_##name:                                                                                   \
        pixel_store(pixel, layout, name##_pixel(args, inputs, x, y));                                        \
        return true;
#define PIXEL_MOVER(name) PIXEL_FILTER(name)
#define PIXEL_PROBE(name)                                                                                    \
    case KERNEL_OF_##name:                                                                                   \
        name##_record((DumpCell *)(void *)pixel, place, x, y);                                               \
        return true;
#define PIXEL_THREAD(name)                                                                                   \
    case KERNEL_OF_##name:                                                                                   \
        pixel_store(pixel, layout, name##_thread(args, inputs, place, x, y));                                \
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
