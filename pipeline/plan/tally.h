/* Counting the pixels that each object would have in a mask with nothing on top of it.
 *
 * A back end does this for each node of the mask that paints marks with MARK_COUNTED. It takes the finished
 * mask's pixels a tile at a time, follows each one back to the node's image, and paints the marks that are
 * near those pixels alone, one by one, in a scratch stencil. An object is a run of marks of one colour, its
 * number. So the time goes with the objects' own areas, and the counts of bands add up. */
#pragma once

#include "ops/core/dispatch.h"
#include "pipeline/plan/task.h"

/* Takes a pixel of the mask to the one that it shows. False if it shows none. */
KERNEL_FN bool follow_route(const Route *route, int32_t *x, int32_t *y) {
    const RouteStep *step = (const RouteStep *)(const void *)(route + 1);
    for (uint32_t i = 0; i < route->step_count; i++, step += step->word_count)
        if (!find_source((int)step->kernel, step + 1, x, y))
            return false;
    return true;
}

KERNEL_FN void box_add_pixel(Box *box, int32_t x, int32_t y) {
    Box wider = {MIN(box->left, x), MIN(box->top, y), MAX(box->right, x + 1), MAX(box->bottom, y + 1)};
    *box = wider;
}

KERNEL_FN bool box_has_pixel(Box box, int32_t x, int32_t y) {
    return x >= box.left && x < box.right && y >= box.top && y < box.bottom;
}

KERNEL_FN bool is_counted_in(const Mark *mark, Box box) {
    return (mark->flags & MARK_COUNTED) && !box_is_empty(box_overlap(mark->bounds, box));
}
