/* A picture as a mark's paint. */
#pragma once

#include "ops/core/compose.h"
#include "ops/core/transform.h"

#include <math.h>

/* A kernel that paints this gray level on 0 leaves each pixel's coverage there. */
enum { WHOLE_COVERAGE = 8192 };
/* A pixel that shrinks more than this many pixels of the picture skips some, to bound its time. */
enum { MAX_TENT_TAPS = 64 };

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

/* The taps of a tent filter along one axis: `count` pixels, `stride` apart. With the least reach that is
 * bilinear interpolation. */
typedef struct {
    int64_t first;
    int32_t count, stride;
    int32_t reach, start; /* in 1/256 pixel; `start` is from the tent's peak to the first tap */
    uint32_t shift;       /* keeps a weight below 512 */
} Tent;

KERNEL_FN Tent tent_at(double position, int32_t reach) {
    double scaled = floor(position * 256 + 0.5);
    int64_t peak = scaled > -0x1p50 ? (int64_t)MIN(scaled, 0x1p50) : -(INT64_C(1) << 50);
    Tent tent;
    tent.first = ((peak - reach) >> 8) + 1;
    tent.count = (int32_t)(((peak + reach - 1) >> 8) - tent.first + 1);
    /* Odd, so that a pattern of two pixels still averages out. */
    tent.stride = reach / (256 * MAX_TENT_TAPS) * 2 + 1;
    if (tent.stride > 1)
        tent.count = (tent.count - 1) / tent.stride + 1;
    tent.reach = reach;
    tent.start = (int32_t)(tent.first * 256 - peak);
    tent.shift = highest_bit((uint32_t)reach) - 8;
    return tent;
}

KERNEL_FN uint32_t tent_weight(const Tent *tent, int32_t tap) {
    int32_t offset = tent->start + 256 * tent->stride * tap;
    return (uint32_t)(tent->reach - MAX(offset, -offset)) >> tent->shift;
}

KERNEL_FN int32_t picture_place(int64_t at, int32_t side, bool tiles) {
    if ((uint64_t)at < (uint64_t)side)
        return (int32_t)at;
    if (!tiles)
        return at < 0 ? 0 : side - 1;
    return (int32_t)(at - floor_div(at, side) * side);
}

KERNEL_FN int32_t tent_place(const Tent *tent, int32_t tap, int32_t side, bool tiles) {
    return picture_place(tent->first + (int64_t)tap * tent->stride, side, tiles);
}

/* `share` is 1 over the weights' total. */
KERNEL_FN int32_t weighted_mean(double sum, double share) {
    const double half = 0.5; /* no sum is negative, so the cast rounds halves up */
    return (int32_t)(sum * share + half);
}

/* Sums are whole numbers, so their order does not matter. Colours are weighed by alpha. */
KERNEL_FN Color tent_mean(const Surface *picture, Layout layout, const Tent *across, const Tent *down,
                          bool tiles) {
    uint64_t r = 0;
    uint64_t g = 0;
    uint64_t b = 0;
    uint64_t seen = 0;
    uint64_t total = 0;
    for (int32_t row_tap = 0; row_tap < down->count; row_tap++) {
        const uint8_t *row = surface_row(picture, tent_place(down, row_tap, picture->format.height, tiles));
        uint32_t row_weight = tent_weight(down, row_tap);
        for (int32_t tap = 0; tap < across->count; tap++) {
            ptrdiff_t x = tent_place(across, tap, picture->format.width, tiles);
            Color color = pixel_load(row + x * layout.pixel_nbytes, layout);
            uint32_t area = row_weight * tent_weight(across, tap);
            uint64_t weight = (uint64_t)area * (layout.alpha ? (uint32_t)color.a : 1);
            /* Changes nothing, but lets a GPU multiply in one instruction. */
            weight = layout.sample == SAMPLE_U8 ? (uint32_t)weight : weight;
            total += area;
            r += weight * (uint32_t)color.r;
            g += weight * (uint32_t)color.g;
            b += weight * (uint32_t)color.b;
            seen += weight;
        }
    }
    if (!seen)
        return color_with_alpha(color_gray(0), 0);
    double share = 1 / (double)(int64_t)seen;
    Color mean =
        color_make(weighted_mean((double)(int64_t)r, share), weighted_mean((double)(int64_t)g, share),
                   weighted_mean((double)(int64_t)b, share));
    if (layout.alpha)
        mean.a = weighted_mean((double)(int64_t)seen, 1 / (double)(int64_t)total);
    return mean;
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

/* Lays the picture's colour on a pixel. In a mask, the pixel counts where coverage times alpha is a half. */
KERNEL_FN void paint_picture_color(const Mark *mark, Color color, Layout from, uint32_t coverage,
                                   uint8_t *pixel, Layout layout) {
    uint32_t opacity = from.alpha ? color_opacity(color, from.maxval) : (uint32_t)OPAQUE;
    if (mark->flags & MARK_INSTANCE) {
        if (mark->opacity && coverage * opacity >= WHOLE_COVERAGE / 2 * OPAQUE)
            pixel_store(pixel, layout, color_gray(mark->color[0]));
        return;
    }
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
