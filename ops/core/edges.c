/* The CPU's painter for edge lists: convex ones by their chords, and others by their winding numbers. */
#include "ops/core/edges.h"

#include "ops/core/chord_painter.h"
#include "ops/core/registry.h"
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

KERNEL_FN void clear_blocks(Chords *chords, int32_t first, int32_t end) {
    for (ptrdiff_t block = first & -LINE_BLOCK; block < end; block += LINE_BLOCK) {
        memset(chords->left + block, NO_CHORD, LINE_BLOCK * sizeof(int32_t));
        memset(chords->right + block, NO_CHORD, LINE_BLOCK * sizeof(int32_t));
    }
}

KERNEL_FN ChordForm edges_chords(const void *args, const Lines *given, Chords *chords, Isa isa) {
    const EdgeList *list = args;
    if (!list->is_convex)
        return CHORDS_NONE;
    Lines lines = *given;
    Rows inside = lines_between(&lines, list->top, list->bottom);
    clear_blocks(chords, 0, inside.top);
    clear_blocks(chords, inside.bottom, (int32_t)round_up((size_t)lines.count, LINE_BLOCK));
    int64_t last = lines.top + (int64_t)(lines.count - 1) * lines.step;
    EdgeSet set = edges_near(list, (int32_t)((lines.top + SUBPIXELS / 2) >> 8),
                             (int32_t)((last + SUBPIXELS / 2) >> 8) + 1);
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        set_crossings(edge, &lines, edge->winding > 0 ? chords->left : chords->right, isa);
    }
    return CHORDS_CONVEX;
}

CHORD_FINDERS(edges_chords)

static size_t edges_paint(const Mark *marks, size_t count, const uint64_t *args, const Surface *target,
                          Box box) {
    return paint_by_chords(marks, count, args, target, box, edges_chords_finder(), paint_by_winding);
}

MarkPainter *const EDGES_PAINTER = edges_paint;
