#include "ops/core/occlusion.h"

#include <stdlib.h>

enum { WORD_PIXELS = 32, SAMPLED_MARKS = 32, LEAST_DEPTH = 12 };

/* A word holds 32 pixels of a row. The words of one column follow each other, so a vector holds 16 rows. */
typedef struct {
    uint32_t *open;
    ptrdiff_t column_length;
    Box box;
    const uint64_t *args;
    ChordFinder *find_chords;
} OpenPixels;

/* For each of a block of rows, in pixels from the box's left. */
typedef struct {
    _Alignas(64) int32_t first[LINE_BLOCK];
    int32_t end[LINE_BLOCK];
} Spans;

static int64_t box_area(Box box) {
    return box_is_empty(box) ? 0 : (int64_t)(box.right - box.left) * (box.bottom - box.top);
}

static bool lie_deep(const Mark *marks, size_t count, Box box) {
    if (count < (size_t)2 * SAMPLED_MARKS)
        return false;
    /* One mark may lie in few strips of an image, so the sample grows with the count. */
    size_t stride = MIN(count / SAMPLED_MARKS, 31);
    int64_t area = 0;
    for (size_t i = 0; i < count; i += stride)
        area += marks[i].opacity == OPAQUE ? box_area(box_overlap(box, marks[i].bounds)) : 0;
    return area / LEAST_DEPTH > box_area(box) / (int64_t)stride;
}

/* The bits of a word's pixels from `x` on, where 0 is its first. */
KERNEL_FN uint32_t bits_from(int32_t x) {
    uint32_t shift = (uint32_t)CLAMP(x, 0, WORD_PIXELS);
    return UINT32_MAX << (shift / 2) << (shift - shift / 2);
}

/* A bit for each of the block's rows that has an open pixel in `part`, which counts from the box's corner.
 * Most parts span one word or two, so words go in pairs and the loop is easy to predict. */
KERNEL_FN uint32_t open_rows(const OpenPixels *pixels, Box part, int32_t top, Isa isa) {
    _Alignas(64) uint32_t found[LINE_BLOCK] = {0};
    for (int32_t x = part.left & -WORD_PIXELS; x < part.right; x += 2 * WORD_PIXELS) {
        const uint32_t *open = pixels->open + x / WORD_PIXELS * pixels->column_length + top;
        uint64_t bits = UINT64_MAX << MAX(part.left - x, 0) & UINT64_MAX >> MAX(x + 64 - part.right, 0);
        LANE_LOOP
        for (ptrdiff_t row = 0; row < LINE_BLOCK; row++)
            found[row] |=
                (open[row] & (uint32_t)bits) | (open[pixels->column_length + row] & (uint32_t)(bits >> 32));
    }
    return nonzero_lanes(found, isa) & ((1U << MIN(part.bottom - top, LINE_BLOCK)) - 1);
}

/* Closes the spans' pixels, and returns a bit for each row in which one was open. */
KERNEL_FN uint32_t close_spans(const OpenPixels *pixels, Box part, int32_t top, const Spans *spans, Isa isa) {
    _Alignas(64) uint32_t found[LINE_BLOCK] = {0};
    for (int32_t x = part.left & -WORD_PIXELS; x < part.right; x += WORD_PIXELS) {
        uint32_t *restrict open = pixels->open + x / WORD_PIXELS * pixels->column_length + top;
        LANE_LOOP
        for (int32_t row = 0; row < LINE_BLOCK; row++) {
            uint32_t bits = bits_from(spans->first[row] - x) & ~bits_from(spans->end[row] - x);
            bits &= open[row] & (row < part.bottom - top ? UINT32_MAX : 0);
            found[row] |= bits;
            open[row] ^= bits;
        }
    }
    return nonzero_lanes(found, isa);
}

/* The pixels that a convex mark covers whole. With antialiasing, those are the ones well inside the chords of
 * a row's first and last lines. */
KERNEL_FN bool find_solid_spans(const OpenPixels *pixels, const Mark *mark, Box part, int32_t top,
                                Spans *spans) {
    const void *args = pixels->args + mark->args;
    int32_t left = pixels->box.left + part.left;
    int32_t y = pixels->box.top + top;
    Lines lines = {(int64_t)left * SUBPIXELS, (int64_t)y * SUBPIXELS, (part.right - part.left) * SUBPIXELS,
                   SUBPIXELS, MIN(part.bottom - top, LINE_BLOCK)};
    Chords upper;
    if (!(mark->flags & MARK_ANTIALIAS)) {
        if (pixels->find_chords(args, &lines, &upper) != CHORDS_CONVEX)
            return false;
        LANE_LOOP
        for (int32_t row = 0; row < LINE_BLOCK; row++) {
            spans->first[row] = part.left + ((upper.left[row] + SUBPIXELS - 1) >> 8);
            spans->end[row] = part.left + ((upper.right[row] + SUBPIXELS - 1) >> 8);
        }
        return true;
    }
    enum { MARGIN = 2 };
    Chords lower;
    lines = (Lines){pixel_start(left) - MARGIN, first_subrow(y), lines.limit + 2 * MARGIN, SUBPIXELS,
                    lines.count};
    if (pixels->find_chords(args, &lines, &upper) != CHORDS_CONVEX)
        return false;
    lines.top += SUBPIXELS - SUBROW_STEP;
    pixels->find_chords(args, &lines, &lower);
    LANE_LOOP
    for (int32_t row = 0; row < LINE_BLOCK; row++) {
        spans->first[row] = part.left + ((MAX(upper.left[row], lower.left[row]) + SUBPIXELS - 1) >> 8);
        spans->end[row] = part.left + ((MIN(upper.right[row], lower.right[row]) - 2 * MARGIN) >> 8);
    }
    return true;
}

KERNEL_FN size_t list_shown(OpenPixels pixels, const Mark *marks, size_t count, ShownMark *shown, Isa isa) {
    Box box = pixels.box;
    size_t shown_count = 0;
    for (const Mark *mark = marks + count; mark-- > marks;) {
        Box whole = box_overlap(box, mark->bounds);
        if (box_is_empty(whole))
            continue;
        Box part = {whole.left - box.left, whole.top - box.top, whole.right - box.left,
                    whole.bottom - box.top};
        Rows showing = {INT32_MAX, 0};
        for (int32_t top = part.top; top < part.bottom; top += LINE_BLOCK) {
            uint32_t rows = open_rows(&pixels, part, top, isa);
            Spans spans;
            if (rows && mark->opacity == OPAQUE && find_solid_spans(&pixels, mark, part, top, &spans)) {
                uint32_t solid_rows = close_spans(&pixels, part, top, &spans, isa);
                rows = mark->flags & MARK_ANTIALIAS ? rows : solid_rows;
            }
            if (rows)
                showing = (Rows){MIN(showing.top, top + (int32_t)lowest_bit(rows)),
                                 top + (int32_t)highest_bit(rows) + 1};
        }
        if (showing.bottom)
            shown[shown_count++] =
                (ShownMark){(uint32_t)(mark - marks),
                            {whole.left, box.top + showing.top, whole.right, box.top + showing.bottom}};
    }
    return shown_count;
}

AVX512_FN __attribute__((flatten)) static size_t list_shown_avx512(OpenPixels pixels, const Mark *marks,
                                                                   size_t count, ShownMark *shown) {
    return list_shown(pixels, marks, count, shown, ISA_AVX512);
}

AVX2_FN static size_t list_shown_avx2(OpenPixels pixels, const Mark *marks, size_t count, ShownMark *shown) {
    return list_shown(pixels, marks, count, shown, ISA_AVX2);
}

ShownMark *find_shown_marks(const Mark *marks, size_t *count, const uint64_t *args, Box box,
                            ChordFinder *find_chords) {
    if (!lie_deep(marks, *count, box))
        return NULL;
    /* Blocks of rows and pairs of words may reach past the box. */
    ptrdiff_t column_length = box.bottom - box.top + LINE_BLOCK;
    size_t nbytes = (size_t)(((box.right - box.left) / WORD_PIXELS + 2) * column_length) * sizeof(uint32_t);
    ShownMark *shown = malloc(*count * sizeof *shown + nbytes);
    if (!shown)
        return NULL;
    OpenPixels pixels = {memset(shown + *count, 0xFF, nbytes), column_length, box, args, find_chords};
    *count = isa_has_avx512() ? list_shown_avx512(pixels, marks, *count, shown)
             : isa_has_avx2() ? list_shown_avx2(pixels, marks, *count, shown)
                              : list_shown(pixels, marks, *count, shown, ISA_PORTABLE);
    return shown;
}
