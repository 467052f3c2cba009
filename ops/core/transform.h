/* Points, and projective maps of the plane. */
#pragma once

#include "pipeline/base/portable.h"

typedef struct {
    double x, y;
} Point;

/* Takes (x, y) to (X / W, Y / W), where (X, Y, W) = m (x, y, 1). Where W <= 0 it is behind the camera. */
typedef struct {
    double m[3][3];
} Transform;

KERNEL_FN double transform_depth(const Transform *map, Point point) {
    return map->m[2][0] * point.x + map->m[2][1] * point.y + map->m[2][2];
}

/* X and Y. */
KERNEL_FN Point transform_numerators(const Transform *map, Point point) {
    Point mapped = {map->m[0][0] * point.x + map->m[0][1] * point.y + map->m[0][2],
                    map->m[1][0] * point.x + map->m[1][1] * point.y + map->m[1][2]};
    return mapped;
}

KERNEL_FN Point transform_point(const Transform *map, Point point) {
    double depth = transform_depth(map, point);
    Point mapped = transform_numerators(map, point);
    mapped.x /= depth;
    mapped.y /= depth;
    return mapped;
}

KERNEL_FN bool transform_is_affine(const Transform *map) {
    return map->m[2][0] == 0 && map->m[2][1] == 0 && map->m[2][2] == 1;
}

#ifndef __CUDACC__
#define NO_TRANSFORM ((Transform){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}})

/* Scales and turns clockwise about `about`, then moves. */
Transform transform_make(Point scale, double degrees, Point about, Point move);
/* `inner` first. */
Transform transform_join(const Transform *outer, const Transform *inner);
/* False if there is no inverse. */
bool transform_invert(const Transform *map, Transform *inverse);
/* Takes four points to four others. False if three of either four lie on a line. */
bool transform_between(const Point *from, const Point *to, Transform *map);
bool transform_only_moves(const Transform *map);
/* How much the map enlarges lengths near a point, at most; 1 for NULL. */
double transform_stretch(const Transform *map, Point near);
#endif
