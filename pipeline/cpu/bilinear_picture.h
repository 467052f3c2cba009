#pragma once

#include "ops/core/picture_paint.h"
#include "ops/core/planes.h"

/* Whether the picture is nowhere shrunk, so that its tents have two taps each way. */
static inline bool bilinear_picture_suits(const PicturePaint *paint) {
    return paint->reach_x == 256 && paint->reach_y == 256;
}

/* picture_color for up to a plane of one row, in the planes that the picture's layout has. */
void bilinear_picture_row(const PicturePaint *paint, const Surface *picture, Box row, Planes *planes);
