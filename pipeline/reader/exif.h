#pragma once

#include "pipeline/base/portable.h"

/* How the stored pixels must be moved to stand upright. The flips apply to the stored axes. */
typedef struct {
    bool swaps_axes, flips_x, flips_y;
} Orientation;

/* From EXIF data, which starts with its TIFF header. No move if that says none, or cannot be read. */
Orientation exif_orientation(const uint8_t *exif, size_t nbytes);

static inline bool is_upright(Orientation orientation) {
    return !orientation.swaps_axes && !orientation.flips_x && !orientation.flips_y;
}
