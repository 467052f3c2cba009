/* The CPU's painter for edge lists: convex ones by their chords, and others by their winding numbers. */
#include "ops/core/edges.h"

#include "ops/core/chord_painter.h"
#include "ops/core/registry.h"
#include "ops/core/winding_painter.h"

/* Sets the crossings of the lines that the edge spans. */
KERNEL_FN void set_crossings(const Edge *edge, Lines lines, int32_t *restrict crossings) {
    int32_t shift = (int32_t)lowest_bit((uint32_t)lines.step);
    Interval all = interval_make(lines.top, lines.top + ((int64_t)lines.count << shift));
    int32_t first = (place_within(edge->top, all) + lines.step - 1) >> shift;
    int32_t end = (place_within(edge->bottom, all) + lines.step - 1) >> shift;
    if (first >= end)
        return;
    EdgeRun run = edge_run(edge, lines.top + ((int64_t)first << shift), lines.step,
                           interval_make(lines.origin, lines.origin + lines.limit));
    for (int32_t block = first & -LINE_BLOCK; block < end; block += LINE_BLOCK) {
        int32_t *out = crossings + block;
        LANE_LOOP
        for (int32_t i = 0; i < LINE_BLOCK; i++) {
            int32_t down = block - first + i;
            bool spans = (uint32_t)down < (uint32_t)(end - first);
            int32_t x = edge_run_crossing(&run, spans ? down : 0);
            int32_t old = out[i];
            out[i] = spans ? x : old;
        }
    }
}

KERNEL_FN ChordForm edges_chords(const void *args, const Lines *given, Chords *chords) {
    const EdgeList *list = args;
    if (!list->is_convex)
        return CHORDS_NONE;
    Lines lines = *given;
    for (ptrdiff_t block = 0; block < lines.count; block += LINE_BLOCK) {
        memset(chords->left + block, NO_CHORD, LINE_BLOCK * sizeof(int32_t));
        memset(chords->right + block, NO_CHORD, LINE_BLOCK * sizeof(int32_t));
    }
    int64_t last = lines.top + (int64_t)(lines.count - 1) * lines.step;
    EdgeSet set = edges_near(list, (int32_t)((lines.top + SUBPIXELS / 2) >> 8),
                             (int32_t)((last + SUBPIXELS / 2) >> 8) + 1);
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        set_crossings(edge, lines, edge->winding > 0 ? chords->left : chords->right);
    }
    return CHORDS_CONVEX;
}

CHORD_FINDERS(edges_chords)

static size_t edges_paint(const Mark *marks, size_t count, const uint64_t *args, const Surface *target,
                          Box box) {
    return paint_by_chords(marks, count, args, target, box, edges_chords_finder(), paint_by_winding);
}

MarkPainter *const EDGES_PAINTER = edges_paint;
