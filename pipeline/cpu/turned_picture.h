/* A quicker way to picture_color's pixels for any affine map of 8-bit RGB, with alpha or without, as cut-out
 * objects have. Each step is a plain loop over the pixels of a row, which vectorises. */
#pragma once

#include "ops/core/picture_paint.h"

bool turned_picture_suits(const PicturePaint *paint, const Surface *picture);
/* Sets colors[0] on, for the columns from `left` up to `right`, and up to the next multiple of 16. */
void turned_picture_row(const PicturePaint *paint, const Surface *picture, int32_t left, int32_t right,
                        int32_t y, Color *colors);
