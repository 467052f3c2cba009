#include "ops/core/chord_painter.h"

#include "ops/core/occlusion.h"
#include "ops/core/steep_row_avx2.h"

#include <stdlib.h>

enum { ROWS_AHEAD = 3, LINES_AHEAD = ROWS_AHEAD * SUBROWS };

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

KERNEL_FN void measure_row(Side left, Side right, RowReach *reach, Isa isa) {
    IF_WIDE(isa, measure_row_avx512(left, right, reach))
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
KERNEL_FN void paint_between(const Pen *pen, Side left, Side right, Isa isa) {
#ifdef __x86_64__
    Interval solid;
    if (isa != ISA_PORTABLE && paint_steep_sides(pen, left, right, &solid, isa)) {
        pen_span(pen, (int32_t)solid.start, (int32_t)solid.end, pen->brush.opacity, isa);
        return;
    }
#endif
    RowReach reach;
    measure_row(left, right, &reach, isa);
    if (reach.missed_lines == SUBROWS)
        return;
    if (reach.left_end > reach.right_first) {
        pen_sides(pen, reach.left_first, reach.right_end, (Sides){&left, &right, 1, 1, 0}, isa);
        return;
    }
    int32_t missed = reach.missed_lines * SUBPIXELS;
    pen_sides(pen, reach.right_first, reach.right_end, (Sides){NULL, &right, 0, 1, FULL_COVERAGE}, isa);
    pen_sides(pen, reach.left_first, reach.left_end, (Sides){&left, NULL, 1, 0, -missed}, isa);
    pen_span(pen, reach.left_end, reach.right_first,
             missed ? coverage_alpha(&pen->brush, FULL_COVERAGE - missed) : pen->brush.opacity, isa);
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

/* Where the two arms of a ring share no pixel, each is a shape of its own. Otherwise this paints both. */
KERNEL_FN bool paint_joined_arms(const Pen *pen, const Side *starts, const Side *ends, Isa isa) {
    RowReach left;
    RowReach right;
    measure_row(starts[0], ends[0], &left, isa);
    measure_row(starts[1], ends[1], &right, isa);
    if (left.right_end <= right.left_first)
        return false;
    if (left.missed_lines < SUBROWS)
        pen_sides(pen, left.left_first, right.right_end, (Sides){starts, ends, 2, 2, 0}, isa);
    return true;
}

KERNEL_FN void paint_smooth_rows(Pen *pen, const Chords *chords, bool holed, int32_t row_count,
                                 ptrdiff_t pitch, Isa isa) {
    for (ptrdiff_t at = 0; at < (ptrdiff_t)row_count * SUBROWS; at += SUBROWS, pen->brush.pixels += pitch) {
        Side left = chords->left + at;
        Side right = chords->right + at;
        /* The pixels of a column lie in few of the cache's sets, so they are seldom there. */
        if (at + LINES_AHEAD < (ptrdiff_t)row_count * SUBROWS) {
            const uint8_t *ahead = pen->brush.pixels + ROWS_AHEAD * pitch;
            ptrdiff_t nbytes = pen->brush.layout.pixel_nbytes;
            __builtin_prefetch(ahead + ((left[LINES_AHEAD] + 1) >> 8) * nbytes);
            __builtin_prefetch(ahead + ((right[LINES_AHEAD] + 1) >> 8) * nbytes);
        }
        if (holed) {
            Side starts[] = {left, chords->hole_right + at};
            Side ends[] = {chords->hole_left + at, right};
            if (paint_joined_arms(pen, starts, ends, isa))
                continue;
            right = ends[0];
        }
        for (int arm = 0; arm <= holed; arm++, left = chords->hole_right + at, right = chords->right + at)
            paint_between(pen, left, right, isa);
    }
}

KERNEL_FN void paint_sharp_rows(Pen *pen, const Chords *chords, bool holed, int32_t row_count,
                                ptrdiff_t pitch, Isa isa) {
    uint8_t *top = pen->brush.pixels;
    for (int arm = 0; arm <= holed; arm++) {
        const int32_t *starts = arm ? chords->hole_right : chords->left;
        const int32_t *ends = holed && !arm ? chords->hole_left : chords->right;
        pen->brush.pixels = top;
        for (int32_t row = 0; row < row_count; row++, pen->brush.pixels += pitch)
            pen_span(pen, (starts[row] + SUBPIXELS - 1) >> 8, (ends[row] + SUBPIXELS - 1) >> 8,
                     pen->brush.opacity, isa);
    }
}

/* Marks of one kernel, in paint order. */
typedef struct {
    const Mark *marks;
    const ShownMark *shown; /* NULL for all */
    size_t count;
    const uint64_t *args;
    uint8_t *corner; /* the box's top left pixel */
    Layout layout;
    ptrdiff_t pitch;
    Box box;
    ChordFinder *find_chords;
    BrushRows *otherwise;
} MarkRun;

KERNEL_FN void paint_shape(const MarkRun *run, const Mark *mark, Box part, Layout layout, Isa isa) {
    const void *args = run->args + mark->args;
    ptrdiff_t pitch = run->pitch;
    Brush brush = brush_start(mark, run->corner, layout, pitch, run->box, part);
    Pen pen;
    Chords chords;
    pen_start(&pen, &brush, run->box.right, isa);
    bool smooth = mark->flags & MARK_ANTIALIAS;
    for (int32_t y = part.top, row_count = 0; y < part.bottom; y += row_count) {
        row_count = MIN(part.bottom - y, smooth ? MAX_LINES / SUBROWS : MAX_LINES);
        Lines lines = {(int64_t)part.left * SUBPIXELS, (int64_t)y * SUBPIXELS, pen.brush.right * SUBPIXELS,
                       SUBPIXELS, row_count};
        if (smooth)
            lines = (Lines){pixel_start(part.left), first_subrow(y), lines.limit, SUBROW_STEP,
                            row_count * SUBROWS};
        ChordForm form = run->find_chords(args, &lines, &chords);
        if (form == CHORDS_NONE) {
            Brush own = pen.brush;
            own.left = part.left;
            own.right = part.right;
            own.y = y;
            run->otherwise(args, &own, part.bottom, pitch);
            return;
        }
        if (form == CHORDS_HOLED)
            trim_holes(&chords, lines.count);
        if (smooth)
            paint_smooth_rows(&pen, &chords, form == CHORDS_HOLED, row_count, pitch, isa);
        else
            paint_sharp_rows(&pen, &chords, form == CHORDS_HOLED, row_count, pitch, isa);
    }
}

/* A mark is painted once the next one that shows is found, whose arguments reach the cache meanwhile. */
KERNEL_FN void paint_run(const MarkRun *run, Layout layout, Isa isa) {
    const Mark *waiting = NULL;
    Box waiting_part = {0};
    for (size_t left = run->count; left || waiting;) {
        const Mark *mark = NULL;
        Box part = {0};
        while (left && box_is_empty(part)) {
            left--;
            mark = &run->marks[run->shown ? run->shown[left].number : run->count - 1 - left];
            part = run->shown ? run->shown[left].part : box_overlap(run->box, mark->bounds);
        }
        for (size_t line = 0; mark && line < 5; line++)
            __builtin_prefetch((const char *)(run->args + mark->args) + 64 * line);
        if (waiting)
            paint_shape(run, waiting, waiting_part, layout, isa);
        waiting = box_is_empty(part) ? NULL : mark;
        waiting_part = part;
    }
}

AVX512_FN __attribute__((flatten)) static void paint_run_avx512(const MarkRun *run) {
    paint_run(run, run->layout, ISA_AVX512);
}

AVX2_FN __attribute__((flatten)) static void paint_run_avx2(const MarkRun *run) {
    Layout rgb = layout_make(IMAGE_RGB, 255, false);
    if (same_layout(run->layout, rgb))
        paint_run(run, rgb, ISA_AVX2);
    else
        paint_run(run, run->layout, ISA_AVX2);
}

__attribute__((noinline)) static void paint_run_portable(const MarkRun *run) {
    paint_run(run, run->layout, ISA_PORTABLE);
}

static void paint_marks(const MarkRun *run) {
    (isa_has_avx512() ? paint_run_avx512 : isa_has_avx2() ? paint_run_avx2 : paint_run_portable)(run);
}

void paint_rows_by_chords(const void *args, const Brush *brush, int32_t bottom, ptrdiff_t pitch,
                          ChordFinder *find_chords) {
    Mark mark = {
        {brush->left, brush->y, brush->right, bottom}, 0, brush->opacity, .flags = (uint8_t)brush->flags};
    mark_set_color(&mark, brush->color);
    paint_marks(
        &(MarkRun){&mark, NULL, 1, args, brush->pixels, brush->layout, pitch, mark.bounds, find_chords});
}

size_t paint_by_chords(const Mark *marks, size_t count, const uint64_t *args, const Surface *target, Box box,
                       ChordFinder *find_chords, BrushRows *otherwise) {
    size_t like = 1;
    while (like < count && marks[like].kernel == marks->kernel && !(marks[like].flags & MARK_PICTURE))
        like++;
    MarkRun run = {marks,
                   NULL,
                   like,
                   args,
                   surface_pixel(target, box.left, box.top),
                   target->format.layout,
                   target->pitch,
                   box,
                   find_chords,
                   otherwise};
    ShownMark *shown = find_shown_marks(marks, &run.count, args, box, find_chords);
    run.shown = shown;
    paint_marks(&run);
    free(shown);
    return like;
}
