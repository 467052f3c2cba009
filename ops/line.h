#pragma once

#include "ops/core/edges.h"

typedef enum { LINE_ALONG_X, LINE_ALONG_Y, LINE_SLOPE, LINE_THICK } LineForm;

/* m runs along the major axis and n along the minor. A thick line's EdgeList follows. */
typedef struct {
    int32_t form;
    int32_t first, end; /* the steps of m that lie over the image */
    int32_t m0, n0, dm, dn;
    int32_t low, high; /* the rows that a slope line may paint, `high` left out */
    double a, b;
} LineArgs;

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
    if (line->form == LINE_THICK) {
        edges_row(line + 1, brush);
        return;
    }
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

/* Walks an opaque midpoint line through the brush's rows, carrying midpoint_minor's remainder along. */
KERNEL_FN void walk_midpoint(const LineArgs *line, const Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    bool along_x = line->form == LINE_ALONG_X;
    Interval columns = interval_make(brush->left, brush->right);
    Interval rows = interval_make(brush->y, bottom);
    Interval steps = rows;
    if (along_x) {
        Interval first = midpoint_columns(line, brush->y);
        Interval last = midpoint_columns(line, bottom - 1);
        steps = interval_clip(interval_make(MIN(first.start, last.start), MAX(first.end, last.end)), columns);
    }
    Interval across = along_x ? rows : columns;
    int64_t n = midpoint_minor(line, steps.start);
    int64_t whole = 2 * (int64_t)line->dm;
    int64_t rest = 2 * (steps.start - line->m0) * line->dn + line->dm - (n - line->n0) * whole;
    int64_t sign = line->dn < 0 ? -1 : 1;
    int64_t rise = 2 * sign * line->dn;
    ptrdiff_t m_stride = along_x ? brush->pixel_nbytes : pitch;
    ptrdiff_t n_stride = along_x ? pitch : brush->pixel_nbytes;
    ptrdiff_t offset = along_x ? (steps.start - brush->left) * m_stride : 0;
    int64_t to_go = sign < 0 ? rest : whole - 1 - rest;
    n -= across.start;
    for (int64_t left = steps.end - steps.start; left > 0; left--, offset += m_stride) {
        if ((uint64_t)n < (uint64_t)(across.end - across.start))
            pixel_store(brush->pixels + (offset + n * n_stride), brush->pixel_nbytes, brush->color);
        to_go -= rise;
        int64_t moves = to_go >> 63;
        n += moves & sign;
        to_go += moves & whole;
    }
}

/* A line that is nearly level is quicker in spans. */
KERNEL_FN bool line_rows(const void *args, const Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    const LineArgs *line = (const LineArgs *)args;
    bool steep =
        line->form == LINE_ALONG_Y || (line->form == LINE_ALONG_X && MAX(line->dn, -line->dn) > line->dm / 8);
    if (!steep || brush->opacity != OPAQUE)
        return false;
    walk_midpoint(line, brush, bottom, pitch);
    return true;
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
