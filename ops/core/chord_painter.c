#include "ops/core/chord_painter.h"

#include "ops/core/occlusion.h"

#include <stdlib.h>

/* The pixels in which a row's chords start, and those in which they end. */
typedef struct {
    int32_t left_first, left_end, right_first, right_end;
    int32_t missed_lines;
} RowReach;

#ifdef __x86_64__
/* Four reductions in one. As unsigned, NO_CHORD is never the least. */
WIDE_FN void measure_row_avx512(Side left, Side right, RowReach *reach) {
    __m512i far = _mm512_set1_epi32(INT32_MAX);
    __m512i both[2];
    for (int i = 0; i < 2; i++) {
        __m512i upper = _mm512_load_si512(i ? right : left);
        __m512i lower = _mm512_load_si512((i ? right : left) + 16);
        __m512i least = _mm512_min_epu32(upper, lower);
        __m512i most = _mm512_xor_si512(far, _mm512_max_epi32(upper, lower));
        both[i] = _mm512_min_epu32(_mm512_unpacklo_epi32(least, most), _mm512_unpackhi_epi32(least, most));
        if (i)
            reach->missed_lines =
                __builtin_popcount(_mm512_kunpackw(_mm512_movepi32_mask(upper), _mm512_movepi32_mask(lower)));
    }
    __m512i all =
        _mm512_min_epu32(_mm512_unpacklo_epi64(both[0], both[1]), _mm512_unpackhi_epi64(both[0], both[1]));
    __m256i half = _mm256_min_epu32(_mm512_castsi512_si256(all), _mm512_extracti64x4_epi64(all, 1));
    __m128i four = _mm_min_epu32(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    four = _mm_xor_si128(four, _mm_setr_epi32(0, INT32_MAX, 0, INT32_MAX));
    four = _mm_add_epi32(four, _mm_setr_epi32(0, SUBPIXELS - 1, 0, SUBPIXELS - 1));
    _mm_storeu_si128((void *)reach, _mm_srai_epi32(four, 8));
}
#endif

KERNEL_FN void measure_row(Side left, Side right, RowReach *reach, bool wide) {
    IF_WIDE(wide, measure_row_avx512(left, right, reach))
    uint32_t least_left = UINT32_MAX;
    uint32_t least_right = UINT32_MAX;
    int32_t most_left = 0;
    int32_t most_right = 0;
    int32_t missed = 0;
    LANE_LOOP
    for (int32_t line = 0; line < SUBROWS; line++) {
        least_left = MIN(least_left, (uint32_t)left[line]);
        least_right = MIN(least_right, (uint32_t)right[line]);
        most_left = MAX(most_left, left[line]);
        most_right = MAX(most_right, right[line]);
        missed += left[line] < 0;
    }
    *reach = (RowReach){(int32_t)least_left >> 8, (most_left + SUBPIXELS - 1) >> 8, (int32_t)least_right >> 8,
                        (most_right + SUBPIXELS - 1) >> 8, missed};
}

/* A line without a chord counts as entering and leaving at once, left of every pixel. */
KERNEL_FN void paint_between(const Pen *pen, Side left, Side right, const RowReach *reach, bool wide) {
    if (reach->missed_lines == SUBROWS)
        return;
    if (reach->left_end > reach->right_first) {
        pen_sides(pen, reach->left_first, reach->right_end, (Sides){&left, &right, 1, 1, 0}, wide);
        return;
    }
    int32_t missed = reach->missed_lines * SUBPIXELS;
    pen_sides(pen, reach->right_first, reach->right_end, (Sides){NULL, &right, 0, 1, FULL_COVERAGE}, wide);
    pen_sides(pen, reach->left_first, reach->left_end, (Sides){&left, NULL, 1, 0, -missed}, wide);
    pen_span(pen, reach->left_end, reach->right_first,
             missed ? coverage_alpha(&pen->brush, FULL_COVERAGE - missed) : pen->brush.opacity, wide);
}

/* Leaves each hole inside its chord, or at the chord's end where there is none. */
KERNEL_FN void trim_holes(Chords *chords, int32_t count) {
    for (ptrdiff_t first = 0; first < count; first += LINE_BLOCK) {
        LANE_LOOP
        for (ptrdiff_t i = first; i < first + LINE_BLOCK; i++) {
            int32_t left = chords->left[i];
            int32_t right = chords->right[i];
            int32_t start = chords->hole_left[i];
            int32_t end = chords->hole_right[i];
            chords->hole_left[i] = start < 0 ? right : CLAMP(start, left, right);
            chords->hole_right[i] = start < 0 ? right : CLAMP(end, left, right);
        }
    }
}

/* Where the two arms of a ring share no pixel, each is a shape of its own. */
KERNEL_FN void paint_smooth_rows(Pen *pen, const Chords *chords, bool holed, int32_t row_count,
                                 ptrdiff_t pitch, bool wide) {
    RowReach reaches[MAX_LINES / SUBROWS][2];
    Side starts[] = {chords->left, chords->hole_right};
    Side ends[] = {holed ? chords->hole_left : chords->right, chords->right};
    for (int arm = 0; arm <= holed; arm++)
        for (ptrdiff_t row = 0; row < row_count; row++)
            measure_row(starts[arm] + row * SUBROWS, ends[arm] + row * SUBROWS, &reaches[row][arm], wide);
    for (ptrdiff_t row = 0; row < row_count; row++, pen->brush.pixels += pitch) {
        const RowReach *reach = reaches[row];
        ptrdiff_t at = row * SUBROWS;
        if (holed && reach->missed_lines < SUBROWS && reach[0].right_end > reach[1].left_first) {
            Side entering[] = {starts[0] + at, starts[1] + at};
            Side leaving[] = {ends[0] + at, ends[1] + at};
            pen_sides(pen, reach[0].left_first, reach[1].right_end, (Sides){entering, leaving, 2, 2, 0},
                      wide);
            continue;
        }
        for (int arm = 0; arm <= holed; arm++)
            paint_between(pen, starts[arm] + at, ends[arm] + at, &reach[arm], wide);
    }
}

KERNEL_FN void paint_sharp_rows(Pen *pen, const Chords *chords, bool holed, int32_t row_count,
                                ptrdiff_t pitch, bool wide) {
    uint8_t *top = pen->brush.pixels;
    for (int arm = 0; arm <= holed; arm++) {
        const int32_t *starts = arm ? chords->hole_right : chords->left;
        const int32_t *ends = holed && !arm ? chords->hole_left : chords->right;
        pen->brush.pixels = top;
        for (int32_t row = 0; row < row_count; row++, pen->brush.pixels += pitch)
            pen_span(pen, (starts[row] + SUBPIXELS - 1) >> 8, (ends[row] + SUBPIXELS - 1) >> 8,
                     pen->brush.opacity, wide);
    }
}

/* False, with nothing painted, if the shape has no chords. */
KERNEL_FN bool paint_shape(const void *args, const Brush *brush, int32_t bottom, ptrdiff_t pitch,
                           ChordFinder *find_chords, bool wide) {
    Pen pen;
    Chords chords;
    pen_start(&pen, brush, wide);
    bool smooth = brush->flags & MARK_ANTIALIAS;
    for (int32_t y = brush->y, row_count = 0; y < bottom; y += row_count) {
        row_count = MIN(bottom - y, smooth ? MAX_LINES / SUBROWS : MAX_LINES);
        Lines lines = {(int64_t)brush->left * SUBPIXELS, (int64_t)y * SUBPIXELS, pen.brush.right * SUBPIXELS,
                       SUBPIXELS, row_count};
        if (smooth)
            lines = (Lines){pixel_start(brush->left), first_subrow(y), lines.limit, SUBROW_STEP,
                            row_count * SUBROWS};
        ChordForm form = find_chords(args, &lines, &chords);
        if (form == CHORDS_NONE)
            return false;
        if (form == CHORDS_HOLED)
            trim_holes(&chords, lines.count);
        if (smooth)
            paint_smooth_rows(&pen, &chords, form == CHORDS_HOLED, row_count, pitch, wide);
        else
            paint_sharp_rows(&pen, &chords, form == CHORDS_HOLED, row_count, pitch, wide);
    }
    return true;
}

typedef bool ShapePainter(const void *args, const Brush *brush, int32_t bottom, ptrdiff_t pitch,
                          ChordFinder *find_chords);

AVX512_FN __attribute__((flatten)) static bool paint_shape_avx512(const void *args, const Brush *brush,
                                                                  int32_t bottom, ptrdiff_t pitch,
                                                                  ChordFinder *find_chords) {
    return paint_shape(args, brush, bottom, pitch, find_chords, true);
}

AVX2_FN static bool paint_shape_avx2(const void *args, const Brush *brush, int32_t bottom, ptrdiff_t pitch,
                                     ChordFinder *find_chords) {
    return paint_shape(args, brush, bottom, pitch, find_chords, false);
}

static bool paint_shape_portable(const void *args, const Brush *brush, int32_t bottom, ptrdiff_t pitch,
                                 ChordFinder *find_chords) {
    return paint_shape(args, brush, bottom, pitch, find_chords, false);
}

size_t paint_by_chords(const Mark *marks, size_t count, const uint64_t *args, const Surface *target, Box box,
                       ChordFinder *find_chords, BrushRows *otherwise) {
    ShapePainter *paint = isa_has_avx512() ? paint_shape_avx512
                          : isa_has_avx2() ? paint_shape_avx2
                                           : paint_shape_portable;
    size_t like = 1;
    while (like < count && marks[like].kernel == marks->kernel && !(marks[like].flags & MARK_PICTURE))
        like++;
    size_t shown_count = like;
    ShownMark *shown = find_shown_marks(marks, &shown_count, args, box, find_chords);
    uint8_t *corner = surface_pixel(target, box.left, box.top);
    for (size_t i = 0; i < shown_count; i++) {
        const Mark *mark = &marks[shown ? shown[shown_count - 1 - i].number : i];
        Box part = shown ? shown[shown_count - 1 - i].part : box_overlap(box, mark->bounds);
        if (box_is_empty(part))
            continue;
        Brush brush = brush_start(mark, corner, target->format.layout, target->pitch, box, part);
        if (!paint(args + mark->args, &brush, part.bottom, target->pitch, find_chords))
            otherwise(args + mark->args, &brush, part.bottom, target->pitch);
    }
    free(shown);
    return like;
}
