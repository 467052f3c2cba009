/* Copies what an earlier row already has, and shades the rest in runs that lie on one segment. */
#include "ops/gradient.h"

#include "pipeline/base/isa.h"

#include <stdlib.h>
#include <string.h>

enum { SHORTEST_VECTOR_RUN = 8 };

/* The end of the run of pixels from x on that lie on `segment`. Positions only rise or only fall along a
 * row, or along either side of a radial ramp's centre, so halving finds it. */
static int32_t run_end(const GradientArgs *gradient, const GradientSegment *segment, int32_t x, int32_t end,
                       int32_t y) {
    if (gradient->kind == GRADIENT_RADIAL && x < gradient->origin_x)
        end = (int32_t)MIN((double)end, ceil(gradient->origin_x));
    for (int32_t probe = end - 1; x + 1 < end; probe = (x + end) / 2) {
        if (segment_at(gradient, ramp_position(gradient, gradient->kind, probe, y)) == segment)
            x = probe;
        else
            end = probe;
    }
    return end;
}

KERNEL_FN void shade_run(const GradientArgs *gradient, int kind, GradientSegment segment, Box run,
                         Planes *restrict planes, int32_t first) {
    for (int32_t i = 0; i < run.right - run.left; i++) {
        double position = clamp_position(gradient, ramp_position(gradient, kind, run.left + i, run.top));
        Color color = segment_color(&segment, position, gradient->half);
        planes->r[first + i] = color.r;
        planes->g[first + i] = color.g;
        planes->b[first + i] = color.b;
    }
}

KERNEL_FN void shade_ramp_runs(const GradientArgs *gradient, const Brush *brush) {
    Planes planes;
    int32_t y = brush->y;
    for (int32_t i = 0; brush->layout.alpha && i < PLANE_LENGTH; i++)
        planes.a[i] = MAX_MAXVAL;
    for (int32_t left = brush->left; left < brush->right; left += PLANE_LENGTH) {
        int32_t right = MIN(left + PLANE_LENGTH, brush->right);
        for (Box run = {left, y, left, y + 1}; run.left < right; run.left = run.right) {
            const GradientSegment *segment =
                segment_at(gradient, ramp_position(gradient, gradient->kind, run.left, y));
            run.right = gradient->segment_count > 1 ? run_end(gradient, segment, run.left, right, y) : right;
            if (gradient->kind == GRADIENT_RADIAL)
                shade_run(gradient, GRADIENT_RADIAL, *segment, run, &planes, run.left - left);
            else
                shade_run(gradient, GRADIENT_LINEAR, *segment, run, &planes, run.left - left);
        }
        planes_store(&planes, right - left, brush_pixel(brush, left), brush->layout);
    }
}

KERNEL_FN void shade_stretch_body(const GradientArgs *gradient, const Brush *brush) {
    if (gradient->translucent || gradient->kind == GRADIENT_AXES || gradient->kind == GRADIENT_CORNERS)
        gradient_row(gradient, brush);
    else
        shade_ramp_runs(gradient, brush);
}

ISA_CLONES(shade_stretch, (const GradientArgs *gradient, const Brush *brush), (gradient, brush))

/* Pixel (x, y) of a linear ramp equals pixel (x + across, y - down). No shift has a `down` of 0. */
typedef struct {
    int32_t across, down;
} Shift;

static bool is_short_in_quarters(double number) {
    return fabs(number) <= 2 * MAX_SIDE && 4 * number == floor(4 * number);
}

/* Two pixels' positions are sure to be the same double only if nothing is rounded on the way. */
static Shift find_shift(const GradientArgs *gradient, int32_t width) {
    if (gradient->axis_y == 0)
        return (Shift){0, 1};
    if (!is_short_in_quarters(gradient->origin_x) || !is_short_in_quarters(gradient->origin_y) ||
        !is_short_in_quarters(gradient->axis_x) || !is_short_in_quarters(gradient->axis_y))
        return (Shift){0, 0};
    int32_t x = (int32_t)(4 * gradient->axis_x);
    int32_t y = (int32_t)(4 * gradient->axis_y);
    int32_t common = greatest_common_divisor(abs(x), abs(y));
    Shift shift = {(x < 0 ? -y : y) / common, abs(x) / common};
    return abs(shift.across) < width ? shift : (Shift){0, 0};
}

static void copy_shifted(const GradientArgs *gradient, const Brush *brush, Shift shift, ptrdiff_t pitch) {
    int32_t left = brush->left + MAX(-shift.across, 0);
    int32_t right = brush->right - MAX(shift.across, 0);
    memcpy(brush_pixel(brush, left), brush_pixel(brush, left + shift.across) - shift.down * pitch,
           (size_t)(right - left) * brush->layout.pixel_nbytes);
    Brush rest =
        shift.across > 0 ? brush_part(brush, right, brush->right) : brush_part(brush, brush->left, left);
    if (rest.right - rest.left >= SHORTEST_VECTOR_RUN)
        shade_stretch(gradient, &rest);
    else
        for (int32_t x = rest.left; x < rest.right; x++)
            pixel_store(brush_pixel(&rest, x), rest.layout, shade_ramp(gradient, &rest, x));
}

static void paint_linear(const GradientArgs *gradient, Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    Shift shift = find_shift(gradient, brush->right - brush->left);
    for (int32_t top = brush->y; brush->y < bottom; brush->y++, brush->pixels += pitch) {
        if (gradient->axis_x == 0)
            brush_span_in(brush, brush->left, brush->right, shade_ramp(gradient, brush, brush->left));
        else if (shift.down && brush->y - top >= shift.down)
            copy_shifted(gradient, brush, shift, pitch);
        else
            shade_stretch(gradient, brush);
    }
}

static bool repeats_row_above(const GradientArgs *gradient, int32_t y) {
    double maxval = axes_maxval(gradient);
    return gradient->kind == GRADIENT_AXES &&
           same_color(axes_color(gradient, maxval, 0, y), axes_color(gradient, maxval, 0, y - 1));
}

void gradient_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    const GradientArgs *gradient = args;
    if (gradient->kind == GRADIENT_LINEAR && !gradient->translucent) {
        paint_linear(gradient, brush, bottom, pitch);
        return;
    }
    for (int32_t top = brush->y; brush->y < bottom; brush->y++, brush->pixels += pitch) {
        if (brush->y > top && repeats_row_above(gradient, brush->y))
            copy_shifted(gradient, brush, (Shift){0, 1}, pitch);
        else
            shade_stretch(gradient, brush);
    }
}
