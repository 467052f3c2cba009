#include "ops/core/op.h"

const char *const IMAGE_TYPE_NAMES[] = {"bit", "gray", "rgb", NULL};

bool op_is(const OpSpec *spec, OpTrait trait) {
    enum { LAYER = OP_STARTS_IMAGE | OP_TAKES_INPUT | OP_PAINTS | OP_LAUNCHES };
    static const unsigned OF_ROLE[] = {
        [OP_PATTERN] = LAYER,
        [OP_SHAPE] = LAYER | OP_DRAWS_SHAPES | OP_TRANSFORMS,
        [OP_GROUP] = LAYER | OP_DRAWS_SHAPES | OP_TRANSFORMS | OP_HAS_MEMBERS,
        [OP_FILTER] = OP_TAKES_INPUT | OP_COMPUTES | OP_LAUNCHES,
        [OP_PROBE] = OP_RECORDS | OP_LAUNCHES,
        [OP_SOURCE] = 0,
    };
    return ((OF_ROLE[spec->role] | spec->traits) & trait) != 0;
}

bool op_transform_point(OpContext *context, Point *point) {
    /* Edges are exact up to here; an untransformed shape can reach about as far. */
    const double farthest = 4 * MAX_COORDINATE;
    if (!(transform_depth(context->transform, *point) > 0))
        return fail_at(context->error, context->transform_at,
                       "the transform puts the point [%.6g, %.6g] of the shape behind the camera; a matrix "
                       "from OpenCV may need negating",
                       point->x, point->y);
    Point placed = transform_is_affine(context->transform) ? transform_numerators(context->transform, *point)
                                                           : transform_point(context->transform, *point);
    if (!(__builtin_fabs(placed.x) <= farthest && __builtin_fabs(placed.y) <= farthest))
        return fail_at(context->error, context->transform_at,
                       "the transform takes the point [%.6g, %.6g] of the shape over 4e9 pixels away",
                       point->x, point->y);
    *point = placed;
    return true;
}
