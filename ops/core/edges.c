/* The CPU's painter for edge lists: by chords where it can, and otherwise by winding numbers. */
#include "ops/core/edges.h"

#include "ops/core/chord_painter.h"
#include "ops/core/registry.h"
#include "ops/core/trapezoids.h"
#include "ops/core/winding_painter.h"

#ifdef __x86_64__
/* The lanes start out of order, so that one shuffle puts their whole parts in order. */
AVX2_FN static void set_run_avx2(EdgeRun run, int32_t *crossings, int32_t count) {
    __m256i step = _mm256_set1_epi64x((int64_t)run.step);
    __m256i none = _mm256_setzero_si256();
    __m256i early = _mm256_add_epi64(
        _mm256_add_epi64(_mm256_set1_epi64x((int64_t)run.x), _mm256_blend_epi32(none, step, 0xcc)),
        _mm256_blend_epi32(none, _mm256_slli_epi64(step, 2), 0xf0));
    __m256i late = _mm256_add_epi64(early, _mm256_slli_epi64(step, 1));
    __m256i stride = _mm256_slli_epi64(step, 3);
    __m256i limit = _mm256_set1_epi32(run.limit);
    for (;; crossings += 8, count -= 8, early = _mm256_add_epi64(early, stride),
                                        late = _mm256_add_epi64(late, stride)) {
        __m256i x = _mm256_castps_si256(
            _mm256_shuffle_ps(_mm256_castsi256_ps(early), _mm256_castsi256_ps(late), 0xdd));
        x = _mm256_min_epi32(_mm256_max_epi32(x, none), limit);
        if (count <= 8) {
            __m256i live =
                _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
            _mm256_storeu_si256((void *)crossings,
                                _mm256_blendv_epi8(_mm256_loadu_si256((const void *)crossings), x, live));
            return;
        }
        _mm256_storeu_si256((void *)crossings, x);
    }
}
#endif

/* Which of the lines lie from `top` down to `bottom`. */
KERNEL_FN Rows lines_between(const Lines *lines, int64_t top, int64_t bottom) {
    uint32_t shift = lowest_bit((uint32_t)lines->step);
    Interval all = interval_make(lines->top, lines->top + (int64_t)lines->count * lines->step);
    return (Rows){(place_within(top, all) + lines->step - 1) >> shift,
                  (place_within(bottom, all) + lines->step - 1) >> shift};
}

KERNEL_FN void set_crossings(const Edge *edge, const Lines *lines, int32_t *crossings, Isa isa) {
    Rows spanned = lines_between(lines, edge->top, edge->bottom);
    if (spanned.top >= spanned.bottom)
        return;
    EdgeRun run = edge_run(edge, lines->top + (int64_t)spanned.top * lines->step, lines->step,
                           interval_make(lines->origin, lines->origin + lines->limit));
#ifdef __x86_64__
    if (isa != ISA_PORTABLE) {
        set_run_avx2(run, crossings + spanned.top, spanned.bottom - spanned.top);
        return;
    }
#endif
    (void)isa;
    for (int32_t line = spanned.top; line < spanned.bottom; line++)
        crossings[line] = edge_run_next(&run);
}

KERNEL_FN void clear_blocks(int32_t *left, int32_t *right, int32_t first, int32_t end) {
    for (ptrdiff_t block = first & -LINE_BLOCK; block < end; block += LINE_BLOCK) {
        memset(left + block, NO_CHORD, LINE_BLOCK * sizeof *left);
        memset(right + block, NO_CHORD, LINE_BLOCK * sizeof *right);
    }
}

KERNEL_FN bool ring_is_in_order(const Chords *chords, int32_t count) {
    int32_t disorder = 0;
    for (size_t i = 0; i < (size_t)count / LINE_BLOCK * LINE_BLOCK; i++) {
        int32_t left = chords->left[i];
        int32_t right = chords->right[i];
        int32_t start = chords->hole_left[i];
        int32_t end = chords->hole_right[i];
        disorder |= (right - left) | (start < 0 ? 0 : (start - left) | (end - start) | (right - end));
    }
    return disorder >= 0;
}

KERNEL_FN ChordForm edges_chords(const void *args, const Lines *given, Chords *chords, Isa isa) {
    const EdgeList *list = args;
    if (list->form == EDGES_ANY)
        return CHORDS_NONE;
    Lines lines = *given;
    int32_t whole_count = (int32_t)round_up((size_t)lines.count, LINE_BLOCK);
    bool is_ring = list->form == EDGES_RING;
    Rows inside = is_ring ? (Rows){0, 0} : lines_between(&lines, list->top, list->bottom);
    clear_blocks(chords->left, chords->right, 0, inside.top);
    clear_blocks(chords->left, chords->right, inside.bottom, whole_count);
    clear_blocks(chords->hole_left, chords->hole_right, 0, is_ring ? whole_count : 0);
    int64_t last = lines.top + (int64_t)(lines.count - 1) * lines.step;
    EdgeSet set = edges_near(list, (int32_t)((lines.top + SUBPIXELS / 2) >> 8),
                             (int32_t)((last + SUBPIXELS / 2) >> 8) + 1);
    /* Over many bands, edges come several times. */
    if (set.count > (uint32_t)list->count / 2)
        set = (EdgeSet){set.edges, NULL, (uint32_t)list->count};
    int32_t *sides[2][2] = {{chords->right, chords->left}, {chords->hole_left, chords->hole_right}};
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        if (edge->top <= last && edge->bottom > lines.top)
            set_crossings(edge, &lines, sides[edge->of_hole][edge->winding > 0], isa);
    }
    return !is_ring ? CHORDS_CONVEX : ring_is_in_order(chords, whole_count) ? CHORDS_HOLED : CHORDS_NONE;
}

CHORD_FINDERS(edges_chords)

static void paint_trapezoid(const Edge *sides, const Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    struct {
        EdgeList list;
        Edge edges[2];
    } args = {{MAX(sides[0].top, sides[1].top), MIN(sides[0].bottom, sides[1].bottom), 2, -1, EDGES_CONVEX},
              {sides[0], sides[1]}};
    paint_rows_by_chords(&args, brush, bottom, pitch, edges_chords_finder());
}

/* Between the corners of an outline or a star, its rows are a few trapezoids. */
static void paint_any_edges(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    while (brush->y < bottom) {
        Trapezoids found;
        trapezoids_find(args, (Rows){brush->y, bottom}, &found);
        if (brush->y < found.rows.top)
            paint_by_winding(args, brush, found.rows.top, pitch);
        if (found.rows.top == bottom)
            return;
        brush->pixels += (found.rows.top - brush->y) * pitch;
        brush->y = found.rows.top;
        for (int32_t i = 0; i < found.count; i++)
            paint_trapezoid(found.sides[i], brush, found.rows.bottom, pitch);
        if (found.rows.bottom == bottom)
            return;
        brush->pixels += (found.rows.bottom - brush->y) * pitch;
        brush->y = found.rows.bottom;
    }
}

static size_t edges_paint(const Mark *marks, size_t count, const uint64_t *args, const Surface *target,
                          Box box) {
    return paint_by_chords(marks, count, args, target, box, edges_chords_finder(), paint_any_edges);
}

MarkPainter *const EDGES_PAINTER = edges_paint;
