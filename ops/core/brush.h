/* How a layer paints. Every executor hands a kernel body one stretch of one row: a pixel under a literal
 * launch, a tile's row on the GPU, a whole row on the CPU. */
#pragma once

#include "ops/core/compose.h"

#ifdef __CUDACC__
#define BRUSH_PIXEL_BY_PIXEL
#endif
#ifndef BRUSH_PIXEL_BY_PIXEL
#include "ops/core/planes.h"
#endif

typedef struct {
    uint8_t *pixels; /* of column `left` */
    int32_t left, right, y;
    Layout layout;
    Color color;
    uint32_t opacity;
    uint32_t flags;
} Brush;

/* At the top row of `part`. `corner` is the top left pixel of `box`, which holds the part. */
KERNEL_FN Brush brush_start(const Mark *mark, uint8_t *corner, Layout layout, ptrdiff_t pitch, Box box,
                            Box part) {
    Brush brush = {corner + (part.top - box.top) * pitch +
                       (ptrdiff_t)(part.left - box.left) * layout.pixel_nbytes,
                   part.left,
                   part.right,
                   part.top,
                   layout,
                   color_make(mark->color[0], mark->color[1], mark->color[2]),
                   mark->opacity,
                   mark->flags};
    return brush;
}

KERNEL_FN uint8_t *brush_pixel(const Brush *brush, int32_t x) {
    return brush->pixels + (ptrdiff_t)(x - brush->left) * brush->layout.pixel_nbytes;
}

/* The same brush on some of its columns. */
KERNEL_FN Brush brush_part(const Brush *brush, int32_t left, int32_t right) {
    Brush part = *brush;
    part.pixels = brush_pixel(brush, left);
    part.left = left;
    part.right = right;
    return part;
}

KERNEL_FN Color brush_load(const Brush *brush, int32_t x) {
    return pixel_load(brush_pixel(brush, x), brush->layout);
}

#ifndef BRUSH_PIXEL_BY_PIXEL
/* Spans are short and their lengths hard to predict, so a few overlapping stores from both ends beat a loop.
 */
KERNEL_FN void fill_rgb_bytes(uint8_t *start, ptrdiff_t nbytes, Color color) {
    uint64_t rgb = (uint64_t)color.r | (uint64_t)color.g << 8 | (uint64_t)color.b << 16;
    uint64_t from_r = rgb | rgb << 24 | rgb << 48;
    uint64_t from_g = rgb >> 8 | from_r << 16;
    uint64_t from_b = rgb >> 16 | from_r << 8;
    if (nbytes <= 18) {
        ptrdiff_t last = nbytes - 3;
        for (ptrdiff_t i = 0; i < 18; i += 3) {
            __builtin_memcpy(start + MIN(i, last), &from_r, 2);
            start[MIN(i, last) + 2] = (uint8_t)color.b;
            if (i == 3 && nbytes <= 6)
                break;
        }
        return;
    }
    typedef uint64_t Sixteen __attribute__((vector_size(16)));
    Sixteen head = {from_r, from_b};
    Sixteen tail = {from_b, from_g};
    ptrdiff_t last = nbytes - 18;
    for (ptrdiff_t at = 0; at <= last; at += 60)
        for (ptrdiff_t i = at; i < at + 60; i += 15)
            __builtin_memcpy(start + MIN(i, last), &head, 16);
    __builtin_memcpy(start + nbytes - 16, &tail, 16);
}
#endif

KERNEL_FN void fill_pixels(uint8_t *pixel, int32_t count, Layout layout, Color color) {
#ifndef BRUSH_PIXEL_BY_PIXEL
    if (layout.channels == 3 && layout.sample == SAMPLE_U8) {
        fill_rgb_bytes(pixel, (ptrdiff_t)3 * count, color);
        return;
    }
    if (layout.channels == 1 && layout.sample == SAMPLE_U8) {
        __builtin_memset(pixel, color.r, (size_t)count);
        return;
    }
#endif
    for (; count > 0; count--, pixel += layout.pixel_nbytes)
        pixel_store(pixel, layout, color);
}

/* Paints the columns from `left` up to `right`, as far as they lie in the brush's stretch. */
KERNEL_FN void brush_span(const Brush *brush, int64_t left, int64_t right, uint32_t alpha) {
    left = MAX(left, (int64_t)brush->left);
    right = MIN(right, (int64_t)brush->right);
    if (left >= right || alpha == 0)
        return;
    uint8_t *pixel = brush_pixel(brush, (int32_t)left);
    int32_t count = (int32_t)(right - left);
    Layout layout = brush->layout;
    Color color = brush->color;
    if (alpha == OPAQUE) {
        fill_pixels(pixel, count, layout, color);
        return;
    }
    for (; count > 0; count--, pixel += layout.pixel_nbytes)
        pixel_store(pixel, layout, compose_color(pixel_load(pixel, layout), color, alpha, layout));
}

/* The same in a pattern's colour, which may have alpha. */
KERNEL_FN void brush_span_in(const Brush *brush, int64_t left, int64_t right, Color color) {
    Brush tinted = *brush;
    tinted.color = color_make(color.r, color.g, color.b);
    brush_span(&tinted, left, right, color_opacity(color, brush->layout.maxval));
}

typedef Color Shader(const void *args, const Brush *brush, int32_t x);

/* Sets each pixel of the stretch to the shader's colour. */
KERNEL_FN void brush_shade(const Brush *brush, Shader *shader, const void *args) {
#ifdef BRUSH_PIXEL_BY_PIXEL
    for (int32_t x = brush->left; x < brush->right; x++)
        pixel_store(brush_pixel(brush, x), brush->layout, shader(args, brush, x));
#else
    for (int32_t x = brush->left; x < brush->right; x += PLANE_LENGTH) {
        Planes planes;
        int32_t count = MIN(PLANE_LENGTH, brush->right - x);
        for (int32_t i = 0; i < count; i++) {
            Color color = shader(args, brush, x + i);
            planes.r[i] = color.r;
            planes.g[i] = color.g;
            planes.b[i] = color.b;
            if (brush->layout.alpha)
                planes.a[i] = color.a;
        }
        planes_store(&planes, count, brush_pixel(brush, x), brush->layout);
    }
#endif
}
