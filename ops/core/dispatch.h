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

/* Paints the part of a mark of one colour that lies in one stretch of one row. `pixels` is that of column
 * `left`. */
KERNEL_FN void paint_solid_mark(const Mark *mark, const uint64_t *__restrict__ all_args,
                                uint8_t *__restrict__ pixels, Layout layout, int32_t left, int32_t right,
                                int32_t y) {
    Box stretch = {left, y, right, y + 1};
    Box part = box_overlap(stretch, mark->bounds);
    if (box_is_empty(part))
        return;
    Brush brush = brush_start(mark, pixels, layout, 0, stretch, part);
    paint_row(mark->kernel, all_args + mark->args, &brush);
}

/* Any mark, on one pixel. With a picture, the coverage is found first and the picture laid on through it. */
KERNEL_FN void paint_pixel(const Mark *mark, const uint64_t *all_args, Pictures pictures, uint8_t *pixel,
                           Layout layout, int32_t x, int32_t y) {
    bool has_picture = mark->flags & MARK_PICTURE;
    uint16_t coverage[4] = {0}; /* room for any pixel, as the compiler cannot see that one sample will do */
    Mark solid = has_picture ? coverage_mark(mark) : *mark;
    paint_solid_mark(&solid, all_args, has_picture ? (uint8_t *)coverage : pixel,
                     has_picture ? layout_make(IMAGE_GRAY, MAX_MAXVAL, false) : layout, x, x + 1, y);
    if (!coverage[0])
        return;
    const PicturePaint *paint = mark_picture_paint(mark, all_args);
    const Surface *picture = paint_picture(paint, pictures);
    Layout from = picture->format.layout;
    paint_picture_color(mark, picture_color(paint, picture, from, x, y), from, coverage[0], pixel, layout);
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

#define MISS_PATTERN(name)
#define MISS_SHAPE(name)
#define MISS_STROKE(name)                                                                                    \
    case KERNEL_OF_##name:                                                                                   \
        return name##_misses(args, box);
#define MISS_FILTER(name)
#define MISS_MOVER(name)
#define MISS_PROBE(name)
#define MISS_THREAD(name)
#define MISS_NONE(name)

/* True only if the mark paints nothing in the box. Most of a stroke's bounds are empty. */
KERNEL_FN bool surely_misses(int kernel, const void *args, Box box) {
    switch (kernel) {
#define OP(name, body) MISS_##body(name)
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
