#include "pipeline/inspect/image_diff.h"

#include <stdlib.h>
#include <string.h>

Color color_look(Color color, Format format, int32_t maxval) {
    return color_convert(format.layout.type == IMAGE_BIT ? color_gray(1 - color.r) : color,
                         format.layout.maxval, layout_make(IMAGE_RGB, maxval, false));
}

static void compare_row(ImageDiff *diff, const uint8_t *a_row, const uint8_t *b_row, int32_t y) {
    Format a = diff->a;
    Format b = diff->b;
    if (a.layout.type == b.layout.type && a.layout.maxval == b.layout.maxval &&
        memcmp(a_row, b_row, format_row_nbytes(a)) == 0)
        return;
    for (int32_t x = 0; x < a.width; x++) {
        Color a_color = pixel_load(a_row + (size_t)x * a.layout.pixel_nbytes, a.layout);
        Color b_color = pixel_load(b_row + (size_t)x * b.layout.pixel_nbytes, b.layout);
        Color a_look = color_look(a_color, a, diff->maxval);
        Color b_look = color_look(b_color, b, diff->maxval);
        int32_t gap = MAX(abs(a_look.r - b_look.r), MAX(abs(a_look.g - b_look.g), abs(a_look.b - b_look.b)));
        diff->largest = MAX(diff->largest, gap);
        if (gap && !diff->pixel_count++) {
            diff->first_x = x;
            diff->first_y = y;
            diff->first_a = a_color;
            diff->first_b = b_color;
        }
    }
}

bool diff_images(const char *a_path, const char *b_path, ImageDiff *diff, Error *error) {
    PictureReader *a = picture_open(a_path, error);
    return diff_pictures(a, a ? picture_open(b_path, error) : NULL, diff, error);
}

bool diff_pictures(PictureReader *a, PictureReader *b, ImageDiff *diff, Error *error) {
    bool ok = a && b;
    if (ok) {
        *diff = (ImageDiff){.a = picture_format(a), .b = picture_format(b)};
        diff->same_size = diff->a.width == diff->b.width && diff->a.height == diff->b.height;
        diff->maxval = MAX(diff->a.layout.maxval, diff->b.layout.maxval);
    }
    for (int32_t y = 0; ok && diff->same_size && y < diff->a.height; y++) {
        const uint8_t *a_row = picture_read_row(a, error);
        const uint8_t *b_row = a_row ? picture_read_row(b, error) : NULL;
        ok = b_row != NULL;
        if (ok)
            compare_row(diff, a_row, b_row, y);
    }
    picture_close(a);
    picture_close(b);
    return ok;
}
