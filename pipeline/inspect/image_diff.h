#pragma once

#include "pipeline/reader/picture.h"

/* Images are compared by their look: as RGB with alpha, at the larger maxval. In a stream of several images,
 * the counts are of all, and the rest is of the first that differs, or else of the very first. */
typedef struct {
    Format a, b;
    bool same_size;
    uint64_t image_counts[2];
    uint64_t first_image;              /* counted from 0 */
    uint64_t pixel_count, total_count; /* that differ, and that were compared */
    int32_t first_x, first_y;
    Color first_a, first_b; /* as the files hold them */
    int32_t largest, maxval;
} ImageDiff;

/* Reads a row at a time, so size is no limit. Fails on a file that holds more than can be compared. */
bool diff_images(const char *a_path, const char *b_path, ImageDiff *diff, Error *error);
/* Closes both readers. Where one is NULL, it fails with the error as it is. */
bool diff_pictures(PictureReader *a, PictureReader *b, ImageDiff *diff, Error *error);

static inline bool same_shape(const ImageDiff *diff) {
    return diff->same_size && diff->image_counts[0] == diff->image_counts[1];
}

/* A pixel as RGB whose white is `maxval`. */
Color color_look(Color color, Format format, int32_t maxval);
