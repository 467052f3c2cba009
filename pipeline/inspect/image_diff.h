#pragma once

#include "pipeline/reader/picture.h"
#include "pipeline/surface/surface.h"

/* Images are compared by their look: as RGB, at the larger maxval. */
typedef struct {
    Format a, b;
    bool same_size;
    uint64_t pixel_count; /* that differ */
    int32_t first_x, first_y;
    Color first_a, first_b; /* as the files hold them */
    int32_t largest, maxval;
} ImageDiff;

/* Reads a row at a time, so size is no limit. */
bool diff_images(const char *a_path, const char *b_path, ImageDiff *diff, Error *error);
/* Closes both readers. Where one is NULL, it fails with the error as it is. */
bool diff_pictures(PictureReader *a, PictureReader *b, ImageDiff *diff, Error *error);

/* A pixel as RGB whose white is `maxval`. */
Color color_look(Color color, Format format, int32_t maxval);
