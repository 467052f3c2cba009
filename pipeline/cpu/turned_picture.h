/* A quicker way to picture_color's pixels for an 8-bit picture that is shrunk or in perspective. */
#pragma once

#include "ops/core/planes.h"
#include "pipeline/cpu/plain_alphas.h"

bool turned_picture_suits(const PicturePaint *paint, const Surface *picture);
/* Fills the planes from their start, for the columns of `row`. Alphas are right if the picture has them, and
 * colours if they are wanted. */
void turned_picture_row(const PicturePaint *paint, const Surface *picture, const PlainAlphas *alphas, Box row,
                        bool wants_colors, Planes *planes);
