/* A board of solid colours repeats, so nearly all of it is copied. */
#include "ops/checker.h"

#include <string.h>

static void paint_repeating_row(const CheckerArgs *checker, const Brush *brush) {
    int64_t period_width = (int64_t)checker->cell_width * checker->color_count;
    Brush period = brush_part(brush, brush->left, (int32_t)MIN(brush->left + period_width, brush->right));
    checker_row(checker, &period);
    size_t nbytes = (size_t)(brush_pixel(brush, brush->right) - brush->pixels);
    for (size_t done = (size_t)(brush_pixel(brush, period.right) - brush->pixels); done < nbytes; done *= 2)
        memcpy(brush->pixels + done, brush->pixels, MIN(done, nbytes - done));
}

void checker_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    const CheckerArgs *checker = args;
    size_t nbytes = (size_t)(brush_pixel(brush, brush->right) - brush->pixels);
    for (int32_t top = brush->y; brush->y < bottom; brush->y++, brush->pixels += pitch) {
        if (checker->translucent)
            checker_row(checker, brush);
        else if (brush->y == top || brush->y % checker->cell_height == 0)
            paint_repeating_row(checker, brush);
        else
            memcpy(brush->pixels, brush->pixels - pitch, nbytes);
    }
}
