/* How a layer paints. Every executor hands a kernel body one stretch of one row: a pixel under a literal
 * launch, a tile's row on the GPU, a whole row on the CPU. */
#pragma once

#include "ops/core/image.h"

enum { OPAQUE = 65536 };

/* One layer as drawn: a pattern, or one repetition of a shape. */
typedef struct {
    Box bounds;    /* inside the image; nothing outside is painted */
    uint32_t args; /* where the op's arguments start, in 8-byte words */
    uint32_t opacity;
    uint16_t color[3];
    uint8_t op;
    uint8_t flags;
} Mark;

enum {
    MARK_ANTIALIAS = 1,
    MARK_STEPWISE = 2, /* a literal launch has a thread per step, not per pixel */
    MARK_INSTANCE = 4, /* the colour is a shape's number, so it is never blended */
};

KERNEL_FN void mark_set_color(Mark *mark, Color color) {
    mark->color[0] = (uint16_t)color.r;
    mark->color[1] = (uint16_t)color.g;
    mark->color[2] = (uint16_t)color.b;
}

typedef struct {
    uint8_t *pixels; /* of column `left` */
    int32_t left, right, y;
    int32_t pixel_nbytes;
    Color color;
    uint32_t opacity;
    uint32_t flags;
} Brush;

KERNEL_FN uint8_t *brush_pixel(const Brush *brush, int32_t x) {
    return brush->pixels + (ptrdiff_t)(x - brush->left) * brush->pixel_nbytes;
}

KERNEL_FN Color brush_load(const Brush *brush, int32_t x) {
    return pixel_load(brush_pixel(brush, x), brush->pixel_nbytes);
}

KERNEL_FN int32_t mix_sample(int32_t under, int32_t over, uint32_t alpha) {
    return (int32_t)(((uint32_t)under * (OPAQUE - alpha) + (uint32_t)over * alpha + OPAQUE / 2) >> 16);
}

KERNEL_FN Color mix_color(Color under, Color over, uint32_t alpha) {
    return color_make(mix_sample(under.r, over.r, alpha), mix_sample(under.g, over.g, alpha),
                      mix_sample(under.b, over.b, alpha));
}

#ifndef __CUDACC__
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

KERNEL_FN void fill_pixels(uint8_t *pixel, int32_t count, int pixel_nbytes, Color color) {
#ifndef __CUDACC__
    if (pixel_nbytes == 3) {
        fill_rgb_bytes(pixel, (ptrdiff_t)3 * count, color);
        return;
    }
    if (pixel_nbytes == 1) {
        __builtin_memset(pixel, color.r, (size_t)count);
        return;
    }
#endif
    for (; count > 0; count--, pixel += pixel_nbytes)
        pixel_store(pixel, pixel_nbytes, color);
}

/* Paints the columns from `left` up to `right`, as far as they lie in the brush's stretch. */
KERNEL_FN void brush_span(const Brush *brush, int64_t left, int64_t right, uint32_t alpha) {
    left = MAX(left, (int64_t)brush->left);
    right = MIN(right, (int64_t)brush->right);
    if (left >= right || alpha == 0)
        return;
    uint8_t *pixel = brush_pixel(brush, (int32_t)left);
    int32_t count = (int32_t)(right - left);
    int pixel_nbytes = brush->pixel_nbytes;
    Color color = brush->color;
    if (alpha == OPAQUE) {
        fill_pixels(pixel, count, pixel_nbytes, color);
        return;
    }
    for (; count > 0; count--, pixel += pixel_nbytes)
        pixel_store(pixel, pixel_nbytes, mix_color(pixel_load(pixel, pixel_nbytes), color, alpha));
}

typedef Color Shader(const void *args, const Brush *brush, int32_t x);

/* Sets each pixel of the stretch to the shader's colour. */
KERNEL_FN void brush_shade(const Brush *brush, Shader *shader, const void *args) {
#ifdef __CUDACC__
    for (int32_t x = brush->left; x < brush->right; x++)
        pixel_store(brush_pixel(brush, x), brush->pixel_nbytes, shader(args, brush, x));
#else
    /* Local planes alias nothing, which lets the compiler vectorise both loops. */
    enum { BLOCK = 256 };
    int32_t r[BLOCK];
    int32_t g[BLOCK];
    int32_t b[BLOCK];
    for (int32_t x = brush->left; x < brush->right; x += BLOCK) {
        ptrdiff_t count = MIN(BLOCK, brush->right - x);
        for (int32_t i = 0; i < (int32_t)count; i++) {
            Color color = shader(args, brush, x + i);
            r[i] = color.r;
            g[i] = color.g;
            b[i] = color.b;
        }
        uint8_t *pixels = brush_pixel(brush, x);
        int pixel_nbytes = brush->pixel_nbytes;
        if (pixel_nbytes == 3)
            for (ptrdiff_t i = 0; i < count; i++)
                pixel_store(pixels + 3 * i, 3, color_make(r[i], g[i], b[i]));
        else
            for (ptrdiff_t i = 0; i < count; i++)
                pixel_store(pixels + pixel_nbytes * i, pixel_nbytes, color_make(r[i], g[i], b[i]));
    }
#endif
}
