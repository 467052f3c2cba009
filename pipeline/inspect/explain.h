/* The history of one pixel. */
#pragma once

#include "pipeline/item/item.h"

typedef struct {
    uint32_t op, repetition;
    const Op *shape; /* the op, or the member of it that drew */
    int32_t x, y;    /* in that op's image, which a resize moves */
    bool has_before;
    Format before_format;
    Color before, after;
    bool launched, reached; /* whether a launch was given, and a thread of it took the pixel */
    ThreadPlace place;
    uint32_t warp;
} Touch;

/* Appends a line for each `let` name of the touch's op, which has a formula. */
bool explain_formula(Item *item, const Touch *touch, Buffer *out, Error *error);
/* Appends a Touch for each op, upstream of `op` or itself, that touched the pixel. `value` gets the result.
 */
bool explain_pixel(const Item *item, uint32_t op, int32_t x, int32_t y, Buffer *touches, Color *value,
                   Error *error);
