#pragma once

#include "ops/core/contour_edges.h"

enum { LINE_FROM, LINE_TO, LINE_ALGORITHM, LINE_WIDTH };

typedef enum { LINE_ALONG_X, LINE_ALONG_Y, LINE_SLOPE } LineForm;

/* m runs along the major axis and n along the minor. */
typedef struct {
    int32_t form;
    int32_t first, end; /* the steps of m that lie over the image */
    int32_t m0, n0, dm, dn;
    int32_t low, high; /* the rows that a slope line may paint, `high` left out */
    double a, b;
} LineArgs;

/* `corners` gets the low and the high one of the box round its end pixels. */
KERNEL_FN LineArgs midpoint_line(Point from, Point to, Format format, Point *corners) {
    int32_t ax = (int32_t)round_half_up(from.x);
    int32_t ay = (int32_t)round_half_up(from.y);
    int32_t bx = (int32_t)round_half_up(to.x);
    int32_t by = (int32_t)round_half_up(to.y);
    Box box = {MIN(ax, bx), MIN(ay, by), MAX(ax, bx), MAX(ay, by)};
    corners[0].x = box.left;
    corners[0].y = box.top;
    corners[1].x = box.right;
    corners[1].y = box.bottom;
    /* Masks, since no branch could guess these. */
    int32_t along_y = -(int32_t)(box.right - box.left < box.bottom - box.top);
    int32_t swap_a = (ax ^ ay) & along_y;
    int32_t swap_b = (bx ^ by) & along_y;
    int32_t m0 = MIN(ax ^ swap_a, bx ^ swap_b);
    int32_t m1 = MAX(ax ^ swap_a, bx ^ swap_b);
    int32_t backwards = -(int32_t)((ax ^ swap_a) != m0);
    int32_t swap_ends = (ay ^ swap_a ^ by ^ swap_b) & backwards;
    int32_t n0 = ay ^ swap_a ^ swap_ends;
    int32_t n1 = by ^ swap_b ^ swap_ends;
    int32_t side = format.width ^ ((format.width ^ format.height) & along_y);
    LineArgs line = {LINE_ALONG_Y & along_y,
                     CLAMP(m0, 0, side),
                     CLAMP(m1 + 1, 0, side),
                     m0,
                     n0,
                     m1 - m0,
                     n1 - n0,
                     0,
                     0,
                     0,
                     0};
    return line;
}

KERNEL_FN bool line_is_thin(double width, bool antialias) {
    return width == 1 && !antialias;
}

KERNEL_FN void find_stroke_corners(Point from, Point to, double half, Point *corners) {
    Point axis = direction_between(from, to);
    corners[0] = point_in_frame(from, axis, -half, -half);
    corners[1] = point_in_frame(to, axis, half, -half);
    corners[2] = point_in_frame(to, axis, half, half);
    corners[3] = point_in_frame(from, axis, -half, half);
}

/* A thick one, from a mark tape. Returns its count of corners. */
KERNEL_FN int32_t line_corners(const Point *fields, Point *corners) {
    find_stroke_corners(fields[LINE_FROM], fields[LINE_TO], fields[LINE_WIDTH].x / 2, corners);
    return 4;
}

/* A thin one, from a mark tape. */
KERNEL_FN void line_place(const Point *fields, Format format, Mark *mark, void *args) {
    Point corners[2];
    *(LineArgs *)args = midpoint_line(fields[LINE_FROM], fields[LINE_TO], format, corners);
    mark->bounds = bounds_between(corners[0], corners[1], format);
    mark->flags |= MARK_STEPWISE;
}

KERNEL_FN int64_t midpoint_minor(const LineArgs *line, int64_t m) {
    return line->dm ? line->n0 + floor_div(2 * (m - line->m0) * line->dn + line->dm, 2 * (int64_t)line->dm)
                    : line->n0;
}

KERNEL_FN int64_t slope_row(const LineArgs *line, int64_t x) {
    double y = line->a * (double)x + line->b;
    return (int64_t)CLAMP(y, -4e9, 4e9);
}

/* Inverts midpoint_minor: the columns of an x-major line on one row. */
KERNEL_FN Interval midpoint_columns(const LineArgs *line, int32_t y) {
    int64_t rise = (int64_t)y - line->n0;
    int64_t dn = line->dn;
    if (rise < MIN(dn, 0) || rise > MAX(dn, 0))
        return interval_make(0, 0);
    if (dn == 0)
        return interval_make(line->first, line->end);
    int64_t twice = 2 * (dn < 0 ? -rise : rise);
    int64_t divisor = 2 * (dn < 0 ? -dn : dn);
    /* Halves round down the image, which is the later row one way and the earlier row the other. */
    int64_t carry = dn < 0 ? divisor : divisor - 1;
    return interval_make(line->m0 + floor_div((twice - 1) * line->dm + carry, divisor),
                         line->m0 + floor_div((twice + 1) * line->dm + carry, divisor));
}

/* slope_row never turns back, so bisection finds the first column whose row is `y` or beyond. */
KERNEL_FN int64_t slope_reaches(const LineArgs *line, const Brush *brush, int64_t y) {
    int64_t low = brush->left;
    int64_t high = brush->right;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (line->a < 0 ? slope_row(line, middle) <= y : slope_row(line, middle) >= y)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

KERNEL_FN void line_row(const void *args, const Brush *brush) {
    const LineArgs *line = (const LineArgs *)args;
    int32_t y = brush->y;
    Interval columns = interval_make(0, 0);
    if (line->form == LINE_ALONG_X) {
        columns = midpoint_columns(line, y);
    } else if (line->form == LINE_ALONG_Y && y >= line->first && y < line->end) {
        columns.start = midpoint_minor(line, y);
        columns.end = columns.start + 1;
    } else if (line->form == LINE_SLOPE && y >= line->low && y < line->high) {
        columns.start = slope_reaches(line, brush, y);
        columns.end = slope_reaches(line, brush, line->a < 0 ? y - 1 : y + 1);
    }
    if (line->form != LINE_ALONG_Y)
        columns = interval_clip(columns, interval_make(line->first, line->end));
    brush_span(brush, columns.start, columns.end, brush->opacity);
}

/* (m - m0) dn - (n - n0) dm is within dm of 0 at the line's pixels, and is least and most at corners of the
 * box. */
KERNEL_FN bool line_misses(const void *args, Box box) {
    const LineArgs *line = (const LineArgs *)args;
    if (line->form == LINE_SLOPE)
        return false;
    Box turned = {box.top, box.left, box.bottom, box.right};
    box = line->form == LINE_ALONG_Y ? turned : box;
    int64_t corner = ((int64_t)box.left - line->m0) * line->dn - ((int64_t)box.top - line->n0) * line->dm;
    int64_t across = (int64_t)(box.right - 1 - box.left) * line->dn;
    int64_t down = -(int64_t)(box.bottom - 1 - box.top) * line->dm;
    return corner + MIN(across, 0) + down > line->dm || corner + MAX(across, 0) < -line->dm;
}

KERNEL_FN bool line_step(const void *args, int64_t step, int64_t *x, int64_t *y) {
    const LineArgs *line = (const LineArgs *)args;
    int64_t m = line->first + step;
    if (m >= line->end)
        return false;
    int64_t n = line->form == LINE_SLOPE ? slope_row(line, m) : midpoint_minor(line, m);
    *x = line->form == LINE_ALONG_Y ? n : m;
    *y = line->form == LINE_ALONG_Y ? m : n;
    return true;
}
