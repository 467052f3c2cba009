#include "ops/core/transform.h"

#include "pipeline/base/exact_math.h"

Transform transform_make(Point scale, double degrees, Point about, Point move) {
    double sine = exact_sin(degrees);
    double cosine = exact_cos(degrees);
    Transform map = {{{cosine * scale.x, -sine * scale.y}, {sine * scale.x, cosine * scale.y}, {0, 0, 1}}};
    map.m[0][2] = about.x - (map.m[0][0] * about.x + map.m[0][1] * about.y) + move.x;
    map.m[1][2] = about.y - (map.m[1][0] * about.x + map.m[1][1] * about.y) + move.y;
    return map;
}

Transform transform_join(const Transform *outer, const Transform *inner) {
    Transform both;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            both.m[row][column] = outer->m[row][0] * inner->m[0][column] +
                                  outer->m[row][1] * inner->m[1][column] +
                                  outer->m[row][2] * inner->m[2][column];
    return both;
}

/* A determinant that is only the rounding error of its terms counts as 0. */
#define CANCELLED 0x1p-44

bool transform_invert(const Transform *map, Transform *inverse) {
    const double(*m)[3] = map->m;
    Transform adjugate;
    double determinant = 0;
    double term_sizes = 0;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            double first = m[(row + 1) % 3][(column + 1) % 3] * m[(row + 2) % 3][(column + 2) % 3];
            double second = m[(row + 1) % 3][(column + 2) % 3] * m[(row + 2) % 3][(column + 1) % 3];
            adjugate.m[column][row] = first - second;
            determinant += row == 2 ? m[row][column] * (first - second) : 0;
            term_sizes += row == 2 ? fabs(m[row][column]) * (fabs(first) + fabs(second)) : 0;
        }
    }
    bool ok = fabs(determinant) > term_sizes * CANCELLED;
    for (int row = 0; ok && row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            inverse->m[row][column] = adjugate.m[row][column] / determinant;
            ok = ok && isfinite(inverse->m[row][column]);
        }
    }
    return ok;
}

/* From the unit square's corners, clockwise from (0, 0). A parallelogram gives an exactly affine map. */
static Transform from_unit_square(const Point *to) {
    Point skew = {to[0].x - to[1].x + to[2].x - to[3].x, to[0].y - to[1].y + to[2].y - to[3].y};
    Point a = {to[1].x - to[2].x, to[1].y - to[2].y};
    Point b = {to[3].x - to[2].x, to[3].y - to[2].y};
    double cross = a.x * b.y - a.y * b.x;
    if (cross == 0)
        return (Transform){0};
    double g = (skew.x * b.y - skew.y * b.x) / cross;
    double h = (a.x * skew.y - a.y * skew.x) / cross;
    return (Transform){{{to[1].x - to[0].x + g * to[1].x, to[3].x - to[0].x + h * to[3].x, to[0].x},
                        {to[1].y - to[0].y + g * to[1].y, to[3].y - to[0].y + h * to[3].y, to[0].y},
                        {g, h, 1}}};
}

bool transform_between(const Point *from, const Point *to, Transform *map) {
    Transform to_first = from_unit_square(from);
    Transform to_second = from_unit_square(to);
    Transform back;
    Transform unused;
    if (!transform_invert(&to_first, &back) || !transform_invert(&to_second, &unused))
        return false;
    *map = transform_join(&to_second, &back);
    return true;
}

bool transform_only_moves(const Transform *map) {
    return transform_is_affine(map) && map->m[0][0] == 1 && map->m[1][1] == 1 && map->m[0][1] == 0 &&
           map->m[1][0] == 0;
}

/* The larger singular value of the Jacobian. */
double transform_stretch(const Transform *map, Point near) {
    if (!map)
        return 1;
    const double(*m)[3] = map->m;
    Point at = transform_point(map, near);
    double a = m[0][0] - at.x * m[2][0];
    double b = m[0][1] - at.x * m[2][1];
    double c = m[1][0] - at.y * m[2][0];
    double d = m[1][1] - at.y * m[2][1];
    double turning = sqrt((a + d) * (a + d) + (c - b) * (c - b));
    double mirroring = sqrt((a - d) * (a - d) + (c + b) * (c + b));
    return (turning + mirroring) / (2 * fabs(transform_depth(map, near)));
}
