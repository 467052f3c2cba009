/* Pixels in memory, the host's or a GPU's. */
#pragma once

#include "pipeline/surface/color.h"

/* Right and bottom are left out. */
typedef struct {
    int32_t left, top, right, bottom;
} Box;

typedef struct {
    int32_t top, bottom;
} Rows;

/* Those rows of an image that are in memory. Rows keep the numbers that they have in the whole image: in a
 * band with rows {100, 164}, `pixels` points at row 100, and row 101 is `pitch` bytes further on. */
typedef struct {
    uint8_t *pixels;
    Rows rows;
    Format format;
    ptrdiff_t pitch;
} Surface;

/* With no gap between the rows. */
KERNEL_FN Surface surface_make(uint8_t *pixels, Format format, int32_t top, int32_t bottom) {
    Surface surface = {pixels, {top, bottom}, format, (ptrdiff_t)format_row_nbytes(format)};
    return surface;
}

KERNEL_FN size_t surface_nbytes(const Surface *surface) {
    return (size_t)(surface->rows.bottom - surface->rows.top) * (size_t)surface->pitch;
}

KERNEL_FN uint8_t *surface_row(const Surface *surface, int32_t y) {
    return surface->pixels + (y - surface->rows.top) * surface->pitch;
}

KERNEL_FN uint8_t *surface_pixel(const Surface *surface, int32_t x, int32_t y) {
    return surface_row(surface, y) + (size_t)x * surface->format.layout.pixel_nbytes;
}

KERNEL_FN Color surface_load(const Surface *surface, int32_t x, int32_t y) {
    return pixel_load(surface_pixel(surface, x, y), surface->format.layout);
}

KERNEL_FN void surface_store(const Surface *surface, int32_t x, int32_t y, Color color) {
    pixel_store(surface_pixel(surface, x, y), surface->format.layout, color);
}
