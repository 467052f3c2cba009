/* A picture as a mark's paint. */
#pragma once

#include "ops/core/compose.h"
#include "ops/core/tent.h"
#include "ops/core/transform.h"

/* A kernel that paints this gray level on 0 leaves each pixel's coverage there. */
enum { WHOLE_COVERAGE = 8192 };

typedef struct {
    Transform to_picture; /* from the image's pixels */
    /* A place among the task's inputs or, from MAX_OP_INPUTS on, among its files. */
    uint32_t picture;
    bool tiles;               /* or else the edge pixels repeat outwards */
    bool aligned;             /* the map only moves, by whole pixels */
    int32_t reach_x, reach_y; /* of the tent, in 1/256 pixel; 0 where it varies, under perspective */
} PicturePaint;

enum { PICTURE_PAINT_WORDS = sizeof(PicturePaint) / 8 };

typedef struct {
    const Surface *inputs, *files;
} Pictures;

KERNEL_FN uint32_t mark_first_word(const Mark *mark) {
    return mark->args - (mark->flags & MARK_PICTURE ? (uint32_t)PICTURE_PAINT_WORDS : 0);
}

KERNEL_FN const PicturePaint *mark_picture_paint(const Mark *mark, const uint64_t *all_args) {
    return (const PicturePaint *)(const void *)(all_args + mark_first_word(mark));
}

KERNEL_FN const Surface *paint_picture(const PicturePaint *paint, Pictures pictures) {
    return paint->picture < MAX_OP_INPUTS ? &pictures.inputs[paint->picture]
                                          : &pictures.files[paint->picture - MAX_OP_INPUTS];
}

/* The same mark, for a zeroed 16-bit gray image that is to hold its coverage. */
KERNEL_FN Mark coverage_mark(const Mark *mark) {
    Mark plain = *mark;
    mark_set_color(&plain, color_gray(WHOLE_COVERAGE));
    plain.opacity = OPAQUE;
    plain.flags &= (uint8_t) ~(MARK_PICTURE | MARK_INSTANCE);
    return plain;
}

/* Whether each pixel that the mark paints owes nothing to what was there. */
KERNEL_FN bool picture_mark_hides(const Mark *mark, const uint64_t *all_args, Pictures pictures) {
    return (mark->flags & (MARK_PICTURE | MARK_ANTIALIAS)) == MARK_PICTURE && mark->opacity == OPAQUE &&
           !paint_picture(mark_picture_paint(mark, all_args), pictures)->format.layout.alpha;
}

/* As far as a step of one pixel in the image goes along one axis of the picture, and at least one pixel. */
KERNEL_FN int32_t tent_reach(const Transform *to_picture, int axis, double position, double depth) {
    double by_x = to_picture->m[axis][0] - position * to_picture->m[2][0];
    double by_y = to_picture->m[axis][1] - position * to_picture->m[2][1];
    double reach = 256 * sqrt(by_x * by_x + by_y * by_y) / fabs(depth) + 0.5;
    return reach > 256 ? (int32_t)MIN(reach, 256.0 * MAX_SIDE) : 256;
}

/* Before any division by the depth. */
KERNEL_FN Point picture_position(const PicturePaint *paint, int32_t x, int32_t y) {
    Point pixel = {(double)x, (double)y};
    return transform_numerators(&paint->to_picture, pixel);
}

/* `layout` is the picture's, apart so that it can be a constant. */
KERNEL_FN Color picture_color(const PicturePaint *paint, const Surface *picture, Layout layout, int32_t x,
                              int32_t y) {
    const Transform *map = &paint->to_picture;
    if (paint->aligned) {
        ptrdiff_t column = picture_place(x + (int64_t)map->m[0][2], picture->format.width, paint->tiles);
        int32_t row = picture_place(y + (int64_t)map->m[1][2], picture->format.height, paint->tiles);
        return pixel_load(surface_row(picture, row) + column * layout.pixel_nbytes, layout);
    }
    Point at = picture_position(paint, x, y);
    int32_t reach_x = paint->reach_x;
    int32_t reach_y = paint->reach_y;
    if (!reach_x) {
        Point pixel = {(double)x, (double)y};
        double depth = transform_depth(map, pixel);
        at.x /= depth;
        at.y /= depth;
        reach_x = tent_reach(map, 0, at.x, depth);
        reach_y = tent_reach(map, 1, at.y, depth);
    }
    Tent across = tent_at(at.x, reach_x);
    Tent down = tent_at(at.y, reach_y);
    return tent_mean(picture, layout, &across, &down, paint->tiles);
}

KERNEL_FN uint32_t picture_opacity(Color color, Layout from) {
    return from.alpha ? color_opacity(color, from.maxval) : (uint32_t)OPAQUE;
}

/* It does where coverage times alpha is a half. */
KERNEL_FN bool counts_in_mask(const Mark *mark, Color color, Layout from, uint32_t coverage) {
    return mark->opacity && coverage * picture_opacity(color, from) >= WHOLE_COVERAGE / 2 * OPAQUE;
}

KERNEL_FN void paint_picture_number(const Mark *mark, Color color, Layout from, uint32_t coverage,
                                    uint8_t *pixel, Layout layout) {
    if (counts_in_mask(mark, color, from, coverage))
        pixel_store(pixel, layout, color_gray(mark->color[0]));
}

/* Lays the picture's colour on a pixel, or in a mask the mark's number. */
KERNEL_FN void paint_picture_color(const Mark *mark, Color color, Layout from, uint32_t coverage,
                                   uint8_t *pixel, Layout layout) {
    if (mark->flags & MARK_INSTANCE) {
        paint_picture_number(mark, color, from, coverage, pixel, layout);
        return;
    }
    uint32_t opacity = picture_opacity(color, from);
    uint32_t alpha =
        (coverage * multiply_alphas(mark->opacity, opacity) + WHOLE_COVERAGE / 2) / WHOLE_COVERAGE;
    if (!alpha)
        return;
    color.a = MAX_MAXVAL;
    if (from.type != layout.type || from.maxval != layout.maxval)
        color = color_from_layout(color, from, layout);
    pixel_store(pixel, layout,
                alpha == OPAQUE ? color : compose_color(pixel_load(pixel, layout), color, alpha, layout));
}
