#pragma once

#include "ops/core/scan.h"

/* A glyph's cell in dots, with the gaps to the next letter and line. */
enum { GLYPH_ADVANCE = 6, GLYPH_LINE_HEIGHT = 10 };

/* For each line, a uint16_t per column of dots follows; bit 0 is the top dot. */
typedef struct {
    int64_t left, top, dot; /* in 1/256 pixel */
    int32_t column_count, line_count;
} TextArgs;

KERNEL_FN Interval text_next_inside(const void *args, int64_t y, Interval within) {
    const TextArgs *text = (const TextArgs *)args;
    int64_t row = floor_div(y - text->top, text->dot);
    if (row < 0 || row >= (int64_t)text->line_count * GLYPH_LINE_HEIGHT)
        return interval_make(0, 0);
    const uint16_t *columns =
        (const uint16_t *)(const void *)(text + 1) + row / GLYPH_LINE_HEIGHT * text->column_count;
    uint32_t bit = 1U << row % GLYPH_LINE_HEIGHT;
    int64_t start = floor_div(MAX(within.start - text->left, (int64_t)0), text->dot);
    int64_t limit = ceil_div(within.end - text->left, text->dot);
    limit = MIN(limit, (int64_t)text->column_count);
    while (start < limit && !(columns[start] & bit))
        start++;
    int64_t end = start;
    while (end < limit && (columns[end] & bit))
        end++;
    return interval_clip(interval_make(text->left + start * text->dot, text->left + end * text->dot), within);
}

KERNEL_FN void text_row(const void *args, const Brush *brush) {
    scan_shape(brush, text_next_inside, args);
}
