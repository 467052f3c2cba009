/* Pixels and images in words. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/surface/surface.h"

/* [r, g, b], or one number; JSON as well. */
void describe_color(Buffer *out, Color color, Format format);
/* 640 x 480 rgb, maxval 255 */
void describe_format(Buffer *out, Format format);
