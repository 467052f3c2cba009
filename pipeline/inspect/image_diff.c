#include "pipeline/inspect/image_diff.h"

#include <stdlib.h>
#include <string.h>

Color color_look(Color color, Format format, int32_t maxval) {
    Color look = color_from_layout(color, format.layout, layout_make(IMAGE_RGB, maxval, true));
    return color_with_alpha(look, color_alpha(look, (uint32_t)maxval));
}

static void compare_row(ImageDiff *diff, const uint8_t *a_row, const uint8_t *b_row, int32_t y) {
    Format a = diff->a;
    Format b = diff->b;
    if (same_layout(a.layout, b.layout) && memcmp(a_row, b_row, format_row_nbytes(a)) == 0)
        return;
    for (int32_t x = 0; x < a.width; x++) {
        Color a_color = pixel_load(a_row + (size_t)x * a.layout.pixel_nbytes, a.layout);
        Color b_color = pixel_load(b_row + (size_t)x * b.layout.pixel_nbytes, b.layout);
        Color a_look = color_look(a_color, a, diff->maxval);
        Color b_look = color_look(b_color, b, diff->maxval);
        int32_t gaps[] = {a_look.r - b_look.r, a_look.g - b_look.g, a_look.b - b_look.b, a_look.a - b_look.a};
        int32_t gap = 0;
        for (size_t i = 0; i < COUNT_OF(gaps); i++)
            gap = MAX(gap, abs(gaps[i]));
        diff->largest = MAX(diff->largest, gap);
        if (gap && !diff->pixel_count++) {
            diff->first_x = x;
            diff->first_y = y;
            diff->first_a = a_color;
            diff->first_b = b_color;
        }
    }
}

static bool skip_rows(PictureReader *reader, Error *error) {
    for (int32_t y = 0; y < picture_format(reader).height; y++)
        if (!picture_read_row(reader, error))
            return false;
    return true;
}

static bool compare_image(PictureReader *a, PictureReader *b, ImageDiff *diff, Error *error) {
    *diff = (ImageDiff){.a = picture_format(a), .b = picture_format(b)};
    diff->same_size = diff->a.width == diff->b.width && diff->a.height == diff->b.height;
    diff->maxval = MAX(diff->a.layout.maxval, diff->b.layout.maxval);
    if (!diff->same_size)
        return skip_rows(a, error) && skip_rows(b, error);
    diff->total_count = (uint64_t)diff->a.width * (uint64_t)diff->a.height;
    for (int32_t y = 0; y < diff->a.height; y++) {
        const uint8_t *a_row = picture_read_row(a, error);
        const uint8_t *b_row = a_row ? picture_read_row(b, error) : NULL;
        if (!b_row)
            return false;
        compare_row(diff, a_row, b_row, y);
    }
    return true;
}

/* Sizes that differ outrank pixels that do. */
static void add_image(ImageDiff *all, ImageDiff image, uint64_t number) {
    ImageDiff before = *all;
    image.first_image = number;
    if (before.same_size && (!image.same_size || (!before.pixel_count && image.pixel_count)))
        *all = image;
    all->pixel_count = before.pixel_count + image.pixel_count;
    all->total_count = before.total_count + image.total_count;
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

static bool compare_streams(PictureReader *a, PictureReader *b, ImageDiff *diff, Error *error) {
    if (!compare_image(a, b, diff, error))
        return false;
    uint64_t count = 1;
    for (ImageDiff image; picture_has_next(a) && picture_has_next(b); add_image(diff, image, count++))
        if (!picture_start_next(a, error) || !picture_start_next(b, error) ||
            !compare_image(a, b, &image, error))
            return false;
    diff->image_counts[0] = diff->image_counts[1] = count;
    return finish_stream(a, &diff->image_counts[0], error) && finish_stream(b, &diff->image_counts[1], error);
}

bool diff_pictures(PictureReader *a, PictureReader *b, ImageDiff *diff, Error *error) {
    bool ok = a && b && compare_streams(a, b, diff, error);
    picture_close(a);
    picture_close(b);
    return ok;
}

bool diff_images(const char *a_path, const char *b_path, ImageDiff *diff, Error *error) {
    PictureReader *a = picture_open(a_path, error);
    return diff_pictures(a, a ? picture_open(b_path, error) : NULL, diff, error);
}
