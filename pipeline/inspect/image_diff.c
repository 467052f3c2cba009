#include "pipeline/inspect/image_diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Color color_look(Color color, Format format, int32_t maxval) {
    Color look = color_from_layout(color, format.layout, layout_make(IMAGE_RGB, maxval, true));
    return color_with_alpha(look, color_alpha(look, (uint32_t)maxval));
}

typedef struct {
    PictureReader *a, *b;
    DiffRules rules;
    DiffMap *map;
} Comparison;

static void compare_row(const Comparison *work, ImageDiff *diff, const uint8_t *a_row, const uint8_t *b_row,
                        int32_t y) {
    Format a = diff->a;
    Format b = diff->b;
    if (!work->map && same_layout(a.layout, b.layout) && memcmp(a_row, b_row, format_row_nbytes(a)) == 0)
        return;
    int color_count = a.layout.type == IMAGE_RGB || b.layout.type == IMAGE_RGB ? 3 : 1;
    int64_t squares = 0;
    for (int32_t x = 0; x < a.width; x++) {
        Color a_color = pixel_load(a_row + (size_t)x * a.layout.pixel_nbytes, a.layout);
        Color b_color = pixel_load(b_row + (size_t)x * b.layout.pixel_nbytes, b.layout);
        Color a_look = color_look(a_color, a, diff->maxval);
        Color b_look = color_look(b_color, b, diff->maxval);
        int32_t gaps[] = {a_look.a - b_look.a, a_look.r - b_look.r, a_look.g - b_look.g, a_look.b - b_look.b};
        bool is_hidden = work->rules.ignores_hidden && !a_look.a && !b_look.a;
        int32_t gap = 0;
        for (int i = 0; !is_hidden && i <= color_count; i++) {
            gap = MAX(gap, abs(gaps[i]));
            squares += (int64_t)gaps[i] * gaps[i];
        }
        diff->largest = MAX(diff->largest, gap);
        if (gap > work->rules.tolerance && !diff->pixel_count++) {
            diff->first_x = x;
            diff->first_y = y;
            diff->first_a = a_color;
            diff->first_b = b_color;
        }
        if (work->map)
            diff_map_put(work->map, a_look, gap, work->rules.tolerance, diff->maxval);
    }
    int sample_count = color_count + (a.layout.alpha || b.layout.alpha);
    diff->squared_error += (double)squares / sample_count / diff->maxval / diff->maxval;
}

static bool skip_rows(PictureReader *reader, Error *error) {
    for (int32_t y = 0; y < picture_format(reader).height; y++)
        if (!picture_read_row(reader, error))
            return false;
    return true;
}

static bool compare_image(const Comparison *work, ImageDiff *diff, Error *error) {
    PictureReader *a = work->a;
    PictureReader *b = work->b;
    *diff = (ImageDiff){.a = picture_format(a), .b = picture_format(b)};
    diff->same_size = diff->a.width == diff->b.width && diff->a.height == diff->b.height;
    diff->maxval = MAX(diff->a.layout.maxval, diff->b.layout.maxval);
    if (!diff->same_size)
        return skip_rows(a, error) && skip_rows(b, error);
    if (work->map && !diff_map_start(work->map, diff->a.width, diff->a.height, error))
        return false;
    diff->total_count = (uint64_t)diff->a.width * (uint64_t)diff->a.height;
    for (int32_t y = 0; y < diff->a.height; y++) {
        const uint8_t *a_row = picture_read_row(a, error);
        const uint8_t *b_row = a_row ? picture_read_row(b, error) : NULL;
        if (!b_row)
            return false;
        compare_row(work, diff, a_row, b_row, y);
        if (work->map && !diff_map_end_row(work->map, error))
            return false;
    }
    diff->most_pixels = diff->pixel_count;
    diff->squared_error /= (double)diff->total_count;
    return !work->map || diff_map_finish(work->map, error);
}

/* Sizes that differ outrank pixels that do. */
static void add_image(ImageDiff *all, ImageDiff image, uint64_t number) {
    ImageDiff before = *all;
    image.first_image = number;
    if (before.same_size && (!image.same_size || (!before.pixel_count && image.pixel_count)))
        *all = image;
    all->pixel_count = before.pixel_count + image.pixel_count;
    all->total_count = before.total_count + image.total_count;
    all->most_pixels = MAX(before.most_pixels, image.most_pixels);
    all->squared_error = MAX(before.squared_error, image.squared_error);
    bool is_larger = (int64_t)image.largest * before.maxval > (int64_t)before.largest * image.maxval;
    all->largest = is_larger ? image.largest : before.largest;
    all->maxval = is_larger ? image.maxval : before.maxval;
}

static bool finish_stream(PictureReader *reader, uint64_t *image_count, Error *error) {
    for (; picture_has_next(reader); ++*image_count)
        if (!picture_start_next(reader, error) || !skip_rows(reader, error))
            return false;
    return !picture_omission(reader) || fail(error, ERROR_INPUT, "cannot compare %s whole: %s",
                                             picture_name(reader), picture_omission(reader));
}

/* Video is compared by its code values, since turning those into RGB would hide differences. */
static bool check_codings(PictureReader *a, PictureReader *b, Error *error) {
    const char *codings[] = {picture_coding(a) ? picture_coding(a) : "a still image",
                             picture_coding(b) ? picture_coding(b) : "a still image"};
    picture_keep_codes(a);
    picture_keep_codes(b);
    return strcmp(codings[0], codings[1]) == 0 ||
           fail(error, ERROR_INPUT, "cannot compare %s, which is %s, with %s, which is %s", picture_name(a),
                codings[0], picture_name(b), codings[1]);
}

/* The map is of the first image that differs, or else of the last. */
static bool compare_streams(Comparison work, ImageDiff *diff, Error *error) {
    if (!compare_image(&work, diff, error))
        return false;
    uint64_t count = 1;
    for (ImageDiff image; picture_has_next(work.a) && picture_has_next(work.b);
         add_image(diff, image, count++)) {
        work.map = diff->pixel_count ? NULL : work.map;
        if (!picture_start_next(work.a, error) || !picture_start_next(work.b, error) ||
            !compare_image(&work, &image, error))
            return false;
    }
    diff->image_counts[0] = diff->image_counts[1] = count;
    return finish_stream(work.a, &diff->image_counts[0], error) &&
           finish_stream(work.b, &diff->image_counts[1], error);
}

bool diff_pictures(PictureReader *a, PictureReader *b, DiffRules rules, DiffMap *map, ImageDiff *diff,
                   Error *error) {
    bool ok =
        a && b && check_codings(a, b, error) && compare_streams((Comparison){a, b, rules, map}, diff, error);
    picture_close(a);
    picture_close(b);
    return ok;
}

bool diff_images(const char *a_path, const char *b_path, DiffRules rules, DiffMap *map, ImageDiff *diff,
                 Error *error) {
    PictureReader *a = picture_open(a_path, error);
    return diff_pictures(a, a ? picture_open(b_path, error) : NULL, rules, map, diff, error);
}

double diff_psnr(const ImageDiff *diff) {
    return diff->squared_error > 0 ? 10 * log10(1 / diff->squared_error) : HUGE_VAL;
}

bool diff_passes(const ImageDiff *diff, DiffRules rules) {
    return diff->same_size && diff->image_counts[0] == diff->image_counts[1] &&
           diff->most_pixels <= rules.max_pixels && diff_psnr(diff) >= rules.min_psnr;
}
