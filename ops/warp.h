#pragma once

#include "ops/core/compose.h"
#include "ops/core/lens.h"

#include <math.h>

typedef enum { OUTSIDE_CLAMP, OUTSIDE_WRAP, OUTSIDE_COLOR } Outside;

typedef struct {
    Transform to_input, to_output;
    Lens lens;
    Color color; /* of what lies outside, or is not seen at all */
    int32_t outside;
    int32_t input_width, input_height, width, height;
    bool has_lens, takes_nearest;
} WarpArgs;

/* Where a pixel of the result lies on the input. It is not seen if it looks behind the camera, or past the
 * lens's fold. */
typedef struct {
    Point at;
    bool seen;
} WarpSpot;

/* The two columns, or rows, around a spot, and how far it is from the first. */
typedef struct {
    int32_t first, second; /* negative for the outside colour */
    float share;
} Neighbors;

KERNEL_FN WarpSpot warp_undo_transform(const WarpArgs *warp, Point point) {
    const double(*m)[3] = warp->to_input.m;
    double depth = m[2][0] * point.x + (m[2][1] * point.y + m[2][2]);
    double scale = 1 / depth;
    WarpSpot spot = {{(m[0][0] * point.x + (m[0][1] * point.y + m[0][2])) * scale,
                      (m[1][0] * point.x + (m[1][1] * point.y + m[1][2])) * scale},
                     depth > 0};
    return spot;
}

KERNEL_FN WarpSpot warp_spot(const WarpArgs *warp, Point point) {
    bool seen = true;
    if (warp->has_lens) {
        seen = lens_undistort(&warp->lens, lens_from_pixel(&warp->lens, point), &point);
        point = lens_to_pixel(&warp->lens, point);
    }
    WarpSpot spot = warp_undo_transform(warp, point);
    spot.seen = spot.seen && seen;
    return spot;
}

KERNEL_FN Neighbors warp_neighbors(int outside, double at, int32_t length) {
    if (outside == OUTSIDE_WRAP)
        at -= floor(at * (1.0 / length)) * length;
    double least = outside == OUTSIDE_COLOR ? -2 : 0;
    double most = outside == OUTSIDE_CLAMP ? length - 1 : length;
    at = at > least ? at : least;
    at = at < most ? at : most;
    double whole = floor(at);
    Neighbors pair = {(int32_t)whole, (int32_t)whole + 1, (float)(at - whole)};
    if (outside == OUTSIDE_COLOR) {
        pair.first = pair.first < length ? pair.first : -1;
        pair.second = pair.second < length ? pair.second : -1;
    } else {
        pair.first = pair.first < length ? pair.first : 0;
        pair.second = pair.first + 1 < length ? pair.first + 1 : outside == OUTSIDE_WRAP ? 0 : pair.first;
    }
    return pair;
}

KERNEL_FN int32_t nearer_neighbor(Neighbors pair) {
    return pair.share < 0.5F ? pair.first : pair.second;
}

KERNEL_FN Color warp_tap(const WarpArgs *warp, const Surface *input, int32_t x, int32_t y) {
    return x < 0 || y < 0 ? warp->color
                          : surface_load(input, x, CLAMP(y, input->rows.top, input->rows.bottom - 1));
}

/* In floats, which hold a 16-bit sample and 8 bits of its fraction. */
KERNEL_FN int32_t mix_four(int32_t a, int32_t b, int32_t c, int32_t d, float across, float down) {
    const float half = 0.5F; /* no mix is negative, so the cast rounds halves up */
    float upper = (float)a + (float)(b - a) * across;
    float lower = (float)c + (float)(d - c) * across;
    return (int32_t)(upper + (lower - upper) * down + half);
}

KERNEL_FN Color warp_sample(const WarpArgs *warp, const Surface *input, Neighbors x, Neighbors y) {
    if (warp->takes_nearest)
        return warp_tap(warp, input, nearer_neighbor(x), nearer_neighbor(y));
    Color a = warp_tap(warp, input, x.first, y.first);
    Color b = warp_tap(warp, input, x.second, y.first);
    Color c = warp_tap(warp, input, x.first, y.second);
    Color d = warp_tap(warp, input, x.second, y.second);
    if (!input->format.layout.alpha)
        return color_make(mix_four(a.r, b.r, c.r, d.r, x.share, y.share),
                          mix_four(a.g, b.g, c.g, d.g, x.share, y.share),
                          mix_four(a.b, b.b, c.b, d.b, x.share, y.share));
    double right = x.share;
    double lower = y.share;
    ColorSum sum = {0, 0, 0, 0};
    color_sum_add(&sum, a, (1 - right) * (1 - lower) * a.a);
    color_sum_add(&sum, b, right * (1 - lower) * b.a);
    color_sum_add(&sum, c, (1 - right) * lower * c.a);
    color_sum_add(&sum, d, right * lower * d.a);
    return color_sum_mean(&sum, 1, 1);
}

KERNEL_FN void warp_locate(const WarpArgs *warp, int outside, WarpSpot spot, Neighbors *x, Neighbors *y) {
    *x = warp_neighbors(outside, spot.at.x, warp->input_width);
    *y = warp_neighbors(outside, spot.at.y, warp->input_height);
    x->first = spot.seen ? x->first : -1;
    x->second = spot.seen ? x->second : -1;
}

/* From a pixel of the result to the input's pixel under its centre. False if there is none. */
KERNEL_FN bool warp_source(const void *args, int32_t *x, int32_t *y) {
    const WarpArgs *warp = (const WarpArgs *)args;
    Point pixel = {(double)*x, (double)*y};
    Neighbors across;
    Neighbors down;
    warp_locate(warp, warp->outside, warp_spot(warp, pixel), &across, &down);
    *x = nearer_neighbor(across);
    *y = nearer_neighbor(down);
    return *x >= 0 && *y >= 0;
}

KERNEL_FN Color warp_pixel(const void *args, const Surface *inputs, int32_t x, int32_t y) {
    const WarpArgs *warp = (const WarpArgs *)args;
    Point pixel = {(double)x, (double)y};
    Neighbors across;
    Neighbors down;
    warp_locate(warp, warp->outside, warp_spot(warp, pixel), &across, &down);
    return warp_sample(warp, inputs, across, down);
}

bool warp_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows);
