/* A quicker way to picture_color's pixels for a picture that is scaled but not turned, as backgrounds are.
 * Its tent is the product of one along each axis, so a row is summed down first and across second. */
#pragma once

#include "ops/core/picture_paint.h"
#include "pipeline/base/buffer.h"

typedef struct {
    const PicturePaint *paint;
    const Surface *picture;
    int32_t left;         /* the first column of the image that has taps */
    int32_t tap_count;    /* of each column, padded with weights of 0 */
    int64_t first_column; /* of the picture, in `sums`; it may lie outside */
    uint32_t *taps;       /* by column: its place in `sums`, its weights' total, then the weights */
    uint32_t *sums;       /* by sample */
    uint8_t *pixels;
} UprightPicture;

bool upright_picture_suits(const PicturePaint *paint, const Surface *picture);
/* For the columns of `box`. False when memory runs out. */
bool upright_picture_start(UprightPicture *upright, const PicturePaint *paint, const Surface *picture,
                           Box box, Buffer *scratch);
/* Pixels in the picture's layout, valid until the next call. */
const uint8_t *upright_picture_row(const UprightPicture *upright, int32_t left, int32_t right, int32_t y);
