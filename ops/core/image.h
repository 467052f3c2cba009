/* Images in memory: interleaved samples, tight rows, one byte a sample up to maxval 255, else two in host
 * order. */
#pragma once

#include "pipeline/base/portable.h"

enum { MAX_SIDE = 1048576, MAX_MAXVAL = 65535 };

typedef enum { IMAGE_BIT, IMAGE_GRAY, IMAGE_RGB, IMAGE_DUMP } ImageType;

typedef struct {
    int32_t width, height;
    uint16_t maxval;
    uint8_t type;
    uint8_t pixel_nbytes;
} Format;

/* In sample units. Gray and bit colours have three equal members. */
typedef struct {
    int32_t r, g, b;
} Color;

/* A pixel of an IMAGE_DUMP. */
typedef struct {
    uint32_t block_x, block_y, x, y;
    uint16_t thread_x, thread_y;
    uint32_t reached;
} DumpCell;

/* Right and bottom are left out. */
typedef struct {
    int32_t left, top, right, bottom;
} Box;

typedef struct {
    int32_t top, bottom;
} Rows;

/* The rows of an image that are in memory. */
typedef struct {
    uint8_t *pixels;
    Rows rows;
    Format format;
} Window;

/* Where a thread stands in its launch. */
typedef struct {
    uint32_t block_x, block_y, thread_x, thread_y;
} ThreadPlace;

typedef struct {
    uint32_t block_x, block_y, grid_x, grid_y;
} Launch;

KERNEL_FN int format_channels(Format format) {
    return format.type == IMAGE_RGB ? 3 : 1;
}

KERNEL_FN Format format_make(int32_t width, int32_t height, int type, int maxval) {
    Format format = {width, height, (uint16_t)(type == IMAGE_BIT ? 1 : maxval), (uint8_t)type,
                     sizeof(DumpCell)};
    if (type != IMAGE_DUMP)
        format.pixel_nbytes = (uint8_t)(format_channels(format) * (format.maxval > 255 ? 2 : 1));
    return format;
}

KERNEL_FN size_t format_row_nbytes(Format format) {
    return (size_t)format.width * format.pixel_nbytes;
}

KERNEL_FN uint8_t *window_row(const Window *window, int32_t y) {
    return window->pixels + (size_t)(y - window->rows.top) * format_row_nbytes(window->format);
}

KERNEL_FN size_t window_nbytes(const Window *window) {
    return (size_t)(window->rows.bottom - window->rows.top) * format_row_nbytes(window->format);
}

KERNEL_FN Color color_make(int32_t r, int32_t g, int32_t b) {
    Color color = {r, g, b};
    return color;
}

KERNEL_FN Color color_gray(int32_t level) {
    return color_make(level, level, level);
}

/* Rec. 601 weights, rounded to nearest. */
KERNEL_FN int32_t color_luma(Color color) {
    return (299 * color.r + 587 * color.g + 114 * color.b + 500) / 1000;
}

KERNEL_FN int32_t rescale_sample(int32_t sample, uint32_t from_maxval, uint32_t to_maxval) {
    return (int32_t)(((uint32_t)sample * to_maxval + from_maxval / 2) / from_maxval);
}

/* The nearest look in `format` of an RGB colour whose white is `maxval`. */
KERNEL_FN Color color_convert(Color color, uint32_t maxval, Format format) {
    if (format.type == IMAGE_BIT)
        return color_gray(2 * (uint32_t)color_luma(color) < maxval);
    Color scaled = color_make(rescale_sample(color.r, maxval, format.maxval),
                              rescale_sample(color.g, maxval, format.maxval),
                              rescale_sample(color.b, maxval, format.maxval));
    return format.type == IMAGE_RGB ? scaled : color_gray(color_luma(scaled));
}

/* A pixel's size tells its layout: 1 and 2 are gray, 3 and 6 are RGB. */
KERNEL_FN Color pixel_load(const uint8_t *pixel, int pixel_nbytes) {
    if (pixel_nbytes == 3)
        return color_make(pixel[0], pixel[1], pixel[2]);
    if (pixel_nbytes == 1)
        return color_gray(pixel[0]);
    const uint16_t *wide = (const uint16_t *)(const void *)pixel;
    return pixel_nbytes == 2 ? color_gray(wide[0]) : color_make(wide[0], wide[1], wide[2]);
}

KERNEL_FN void pixel_store(uint8_t *pixel, int pixel_nbytes, Color color) {
    if (pixel_nbytes & 1) {
        pixel[0] = (uint8_t)color.r;
        if (pixel_nbytes == 3) {
            pixel[1] = (uint8_t)color.g;
            pixel[2] = (uint8_t)color.b;
        }
        return;
    }
    uint16_t *wide = (uint16_t *)(void *)pixel;
    wide[0] = (uint16_t)color.r;
    if (pixel_nbytes == 6) {
        wide[1] = (uint16_t)color.g;
        wide[2] = (uint16_t)color.b;
    }
}

KERNEL_FN uint8_t *window_pixel(const Window *window, int32_t x, int32_t y) {
    return window_row(window, y) + (size_t)x * window->format.pixel_nbytes;
}

KERNEL_FN Color window_load(const Window *window, int32_t x, int32_t y) {
    return pixel_load(window_pixel(window, x, y), window->format.pixel_nbytes);
}
