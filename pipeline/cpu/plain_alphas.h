/* Most of a cut-out is either clear or solid. This map says where a whole tent is, so that it needs no sum.
 */
#pragma once

#include "ops/core/picture_paint.h"
#include "pipeline/base/buffer.h"

/* A tent's kind. With only the first it is solid, and with only the second clear. */
enum { HAS_SHOWN_TAP = 1, HAS_SEE_THROUGH_TAP = 2 };

enum { KIND_BLOCK = 16 };

typedef struct {
    const uint8_t *kinds; /* by a tent's first tap; NULL if there is no map */
    Box firsts;           /* one that lies outside is like the nearest inside */
    int32_t pitch;
} PlainAlphas;

/* The most taps that a tent with this reach has along one axis. */
KERNEL_FN int32_t most_taps(int32_t reach) {
    return (2 * reach + 255) / 256;
}

/* Maps an 8-bit picture for the pixels of `box`, if that is likely to pay. False when memory runs out. */
bool plain_alphas_map(PlainAlphas *map, const PicturePaint *paint, const Surface *picture, Box box,
                      Buffer *scratch);
/* The kind of each pixel of a row, and more up to a whole block. */
void plain_alphas_row(const PlainAlphas *map, const PicturePaint *paint, Box row, uint8_t *kinds);
