#include "ops/core/op.h"

const char *const IMAGE_TYPE_NAMES[] = {"bit", "gray", "rgb", NULL};

static int32_t pixel_within(double coordinate, int32_t side) {
    return (int32_t)CLAMP(coordinate, 0.0, (double)side);
}

/* A pixel reaches half a unit from its centre, and snapping to 1/256 moves an edge a little more. */
void op_set_bounds(OpContext *context, Point low, Point high) {
    Format format = context->format;
    context->mark.bounds =
        (Box){pixel_within(low.x + 0.48, format.width), pixel_within(low.y + 0.48, format.height),
              pixel_within(high.x + 1.52, format.width), pixel_within(high.y + 1.52, format.height)};
}
