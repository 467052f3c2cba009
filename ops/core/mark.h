/* The entries of a display list. */
#pragma once

#include "pipeline/surface/surface.h"

enum { OPAQUE = 65536 };

/* An op works on its direct inputs, and may read side inputs anywhere. A kernel finds side input k at
 * inputs[MAX_DIRECT_INPUTS + k], whole. */
enum { MAX_DIRECT_INPUTS = 2, MAX_SIDE_INPUTS = 6, MAX_OP_INPUTS = MAX_DIRECT_INPUTS + MAX_SIDE_INPUTS };

/* A pattern, or one shape as drawn: a coverage times a paint, inside some bounds. The coverage is a kernel
 * body with its arguments. The paint is `color` at `opacity`, or a picture. So a half-seen red disc is the
 * ellipse kernel, a centre and a radius at `args`, red, and OPAQUE / 2; a turned photo is the edges kernel,
 * four edges, and a picture. A filter has one mark too, which only carries its kernel and arguments. */
typedef struct {
    Box bounds;    /* inside the image; nothing outside is painted */
    uint32_t args; /* where the kernel's arguments start, in 8-byte words */
    uint32_t opacity;
    uint16_t color[3];
    uint8_t kernel;
    uint8_t flags;
} Mark;

enum {
    MARK_ANTIALIAS = 1,
    MARK_STEPWISE = 2,  /* a literal launch has a thread per step, not per pixel */
    MARK_INSTANCE = 4,  /* the colour is a shape's number, so it is never blended */
    MARK_PICTURE = 8,   /* the paint is the PicturePaint that lies just before the arguments */
    MARK_COVERS = 16,   /* sets every pixel of the image, whatever was there */
    MARK_COUNTED = 128, /* of an object that something may hide; see plan/tally.h */
};

KERNEL_FN void mark_set_color(Mark *mark, Color color) {
    mark->color[0] = (uint16_t)color.r;
    mark->color[1] = (uint16_t)color.g;
    mark->color[2] = (uint16_t)color.b;
}

KERNEL_FN uint32_t to_alpha(double opacity) {
    double shifted = opacity * OPAQUE + 0.5;
    return (uint32_t)shifted;
}

KERNEL_FN Box box_overlap(Box a, Box b) {
    Box both = {MAX(a.left, b.left), MAX(a.top, b.top), MIN(a.right, b.right), MIN(a.bottom, b.bottom)};
    return both;
}

/* Adds nothing to a union. */
#define EMPTY_BOX                                                                                            \
    { INT32_MAX, INT32_MAX, 0, 0 }

KERNEL_FN Box box_union(Box a, Box b) {
    Box either = {MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right), MAX(a.bottom, b.bottom)};
    return either;
}

KERNEL_FN bool box_is_empty(Box box) {
    return box.left >= box.right || box.top >= box.bottom;
}
