/* Makes an op's CPU entry points out of its kernel body. Each op compiles its own, in a portable form and in
 * AVX2 forms for the usual layouts. An op may write an entry point by hand instead, if it gives the same
 * pixels. */
#pragma once

#include "ops/core/brush.h"
#include "pipeline/base/isa.h"

/* Paints the rows of the brush down to `bottom`, which lie `pitch` bytes apart. */
typedef void BrushRows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch);

KERNEL_FN size_t paint_like_marks(const Mark *marks, size_t count, const uint64_t *all_args,
                                  const Surface *target, Box box, Layout layout, BrushRows *paint_rows) {
    uint8_t *corner = surface_pixel(target, box.left, box.top);
    ptrdiff_t pitch = target->pitch;
    size_t done = 0;
    for (uint8_t kernel = marks->kernel; done < count; done++) {
        const Mark *mark = &marks[done];
        if (mark->kernel != kernel || (mark->flags & MARK_PICTURE))
            break;
        Box part = box_overlap(box, mark->bounds);
        if (box_is_empty(part))
            continue;
        Brush brush = brush_start(mark, corner, layout, pitch, box, part);
        paint_rows(all_args + mark->args, &brush, part.bottom, pitch);
    }
    return done;
}

/* Defines NAME_paint, a MarkPainter, from the BrushRows NAME_brush_rows. */
#define CPU_PAINTER_OF_ROWS(name)                                                                            \
    AVX2_FN static size_t name##_paint_avx2(const Mark *marks, size_t count, const uint64_t *args,           \
                                            const Surface *target, Box box) {                                \
        Layout rgb = layout_make(IMAGE_RGB, 255, false);                                                     \
        Layout layout = target->format.layout;                                                               \
        layout.alpha = false;                                                                                \
        return same_layout(layout, rgb)                                                                      \
                   ? paint_like_marks(marks, count, args, target, box, rgb, name##_brush_rows)               \
                   : paint_like_marks(marks, count, args, target, box, layout, name##_brush_rows);           \
    }                                                                                                        \
    static size_t name##_paint(const Mark *marks, size_t count, const uint64_t *args, const Surface *target, \
                               Box box) {                                                                    \
        Layout layout = target->format.layout;                                                               \
        return isa_has_avx2() && !layout.alpha                                                               \
                   ? name##_paint_avx2(marks, count, args, target, box)                                      \
                   : paint_like_marks(marks, count, args, target, box, layout, name##_brush_rows);           \
    }

/* The same from NAME_row. */
#define CPU_PAINTER(name)                                                                                    \
    KERNEL_FN void name##_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch) {      \
        for (; brush->y < bottom; brush->y++, brush->pixels += pitch)                                        \
            name##_row(args, brush);                                                                         \
    }                                                                                                        \
    CPU_PAINTER_OF_ROWS(name)

/* The same from a NAME_brush_rows that is written by hand, in ops/NAME_cpu.c. */
#define CPU_PAINTER_BY_HAND(name)                                                                            \
    static size_t name##_paint(const Mark *marks, size_t count, const uint64_t *args, const Surface *target, \
                               Box box) {                                                                    \
        return paint_like_marks(marks, count, args, target, box, target->format.layout, name##_brush_rows);  \
    }

typedef Color PixelKernel(const void *args, const Surface *inputs, int32_t x, int32_t y);

KERNEL_FN void filter_pixels(PixelKernel *kernel, const void *args, const Surface *inputs,
                             const Surface *target, Box box) {
    const Surface out = *target;
    for (int32_t y = box.top; y < box.bottom; y++)
        for (int32_t x = box.left; x < box.right; x++)
            surface_store(&out, x, y, kernel(args, inputs, x, y));
}

/* Defines NAME_filter, a RowFilter, from NAME_pixel. */
#define CPU_FILTER(name)                                                                                     \
    static bool name##_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows) {   \
        filter_pixels(name##_pixel, args, inputs, target,                                                    \
                      (Box){0, rows.top, target->format.width, rows.bottom});                                \
        return true;                                                                                         \
    }
