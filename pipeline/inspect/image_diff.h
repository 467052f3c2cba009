#pragma once

#include "pipeline/inspect/diff_map.h"
#include "pipeline/reader/picture.h"

/* How far two images may be apart. Zeroed, it allows no difference at all. */
typedef struct {
    int32_t tolerance;   /* a pixel differs if a sample is off by more */
    uint64_t max_pixels; /* that may differ */
    double min_psnr;
    bool ignores_hidden; /* the colour of a pixel that is clear in both */
} DiffRules;

/* Images are compared by their look: as RGB with alpha, at the larger maxval. In a stream of several images,
 * the counts are of all, and the sizes and places are of the first that differs, or else of the very first.
 */
typedef struct {
    Format a, b;
    bool same_size;
    uint64_t image_counts[2];
    uint64_t first_image;              /* counted from 0 */
    uint64_t pixel_count, total_count; /* that differ, and that were compared */
    int32_t first_x, first_y;
    Color first_a, first_b; /* as the files hold them */
    int32_t largest, maxval;
    /* Of the worst image by each, so that good frames cannot hide a bad one. */
    uint64_t most_pixels;
    double squared_error; /* the mean over its samples, with white as 1 */
} ImageDiff;

/* Reads a row at a time, so size is no limit. Fails on a file that holds more than can be compared. `map` may
 * be NULL. */
bool diff_images(const char *a_path, const char *b_path, DiffRules rules, DiffMap *map, ImageDiff *diff,
                 Error *error);
/* Closes both readers. Where one is NULL, it fails with the error as it is. */
bool diff_pictures(PictureReader *a, PictureReader *b, DiffRules rules, DiffMap *map, ImageDiff *diff,
                   Error *error);
/* The lowest, in dB; infinite for equal images. */
double diff_psnr(const ImageDiff *diff);
bool diff_passes(const ImageDiff *diff, DiffRules rules);

/* A pixel as RGB whose white is `maxval`. */
Color color_look(Color color, Format format, int32_t maxval);
