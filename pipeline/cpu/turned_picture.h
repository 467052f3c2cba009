/* A quicker way to picture_color's pixels for any affine map of an 8-bit picture, as cut-out objects have. */
#pragma once

#include "ops/core/picture_paint.h"

bool turned_picture_suits(const PicturePaint *paint, const Surface *picture);
/* Sets colors[0] on, for the columns of `row`. Only their alphas are right if `wants_colors` is false. */
void turned_picture_row(const PicturePaint *paint, const Surface *picture, Box row, bool wants_colors,
                        Color *colors);
