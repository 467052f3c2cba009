/* The kernel body of every straight-sided shape: a list of edges. A row takes time in proportion to the edges
 * near it, and no memory that grows with them. */
#pragma once

#include "ops/core/scan.h"

/* From (x, top) down to (x + dx, bottom). Two shapes that share an edge store it alike, whichever way they
 * run. The winding is 1 or -1. */
typedef struct {
    int64_t x, dx, top, bottom;
    double slope; /* dx over the height */
    int32_t winding;
    int32_t of_hole; /* in an EDGES_RING */
} Edge;

/* What is known of a list, so that it can be painted more quickly. In the last two, all edges are short. */
typedef enum {
    EDGES_ANY,
    EDGES_CONVEX, /* a line that meets it crosses an edge of winding 1, and then one of -1 */
    EDGES_RING,   /* it crosses two, and perhaps two of a hole; most likely as 1, -1, 1, -1 */
} EdgesForm;

/* The edges follow. A long list then has an index by bands of rows, in uint32_t: where each band's part
 * starts and where the last one ends, then those parts, which hold the numbers of the edges that meet a band.
 */
typedef struct {
    int64_t top, bottom; /* of all the edges */
    int32_t count;
    int32_t winding_mask; /* a point is inside if its winding number has one of these bits */
    int32_t form;
    int32_t band_top, band_shift, band_count; /* row y is in band (y - band_top) >> band_shift */
} EdgeList;

/* Where a line crosses an edge of up to this height and width is a multiple of 1 / height. So an estimate
 * that is off by under half of 1 / SHORT_EDGE gives its ceiling, when this is added and the fraction cut off.
 */
enum { SHORT_EDGE = 1 << 21 };
#define ALMOST_ONE (1 - 0.5 / SHORT_EDGE)

KERNEL_FN bool edge_is_short(const Edge *edge) {
    return edge->bottom - edge->top <= SHORT_EDGE && MAX(edge->dx, -edge->dx) <= SHORT_EDGE;
}

KERNEL_FN const Edge *edges_of(const EdgeList *list) {
    return (const Edge *)(const void *)(list + 1);
}

/* Some of a list's edges. */
typedef struct {
    const Edge *edges;
    const uint32_t *picks; /* NULL for all */
    uint32_t count;
} EdgeSet;

KERNEL_FN const Edge *edge_in(EdgeSet set, uint32_t i) {
    return &set.edges[set.picks ? set.picks[i] : i];
}

/* Every edge that meets these rows, of which there is at least one. One in several bands comes once for each.
 */
KERNEL_FN EdgeSet edges_near(const EdgeList *list, int32_t top, int32_t bottom) {
    EdgeSet set = {edges_of(list), NULL, (uint32_t)list->count};
    if (list->band_count) {
        const uint32_t *starts = (const uint32_t *)(const void *)(set.edges + list->count);
        int32_t first = (top - list->band_top) >> list->band_shift;
        int32_t end = ((bottom - 1 - list->band_top) >> list->band_shift) + 1;
        first = CLAMP(first, 0, list->band_count);
        end = CLAMP(end, 0, list->band_count);
        set.picks = starts + list->band_count + 1 + starts[first];
        set.count = starts[end] - starts[first];
    }
    return set;
}

KERNEL_FN bool edge_spans(const Edge *edge, int64_t y) {
    return y >= edge->top && y < edge->bottom;
}

/* The first coordinate on the level line that is on the edge or right of it. Exact: the product needs up to
 * 82 bits, but the estimate is off by at most one, so its remainder fits in 64. */
KERNEL_FN int64_t edge_crossing(const Edge *edge, int64_t y) {
    int64_t down = y - edge->top;
    int64_t height = edge->bottom - edge->top;
    int64_t estimate = (int64_t)((double)down * edge->slope);
    int64_t remainder =
        (int64_t)((uint64_t)down * (uint64_t)edge->dx - (uint64_t)estimate * (uint64_t)height);
    return edge->x + estimate + (remainder > 0) + (remainder > height) - (remainder <= -height);
}

/* A short edge's crossings of up to 1,024 evenly spaced lines, with 32 bits of fraction. The sums wrap on
 * lines that the edge does not span. */
typedef struct {
    uint64_t x, step;
    int32_t limit;
} EdgeRun;

/* The edge spans the first line. */
KERNEL_FN EdgeRun edge_run(const Edge *edge, int64_t first_y, int32_t spacing, Interval window) {
    Interval reach = interval_make(window.start - SHORT_EDGE, window.end + SHORT_EDGE);
    int64_t start = (int64_t)(((double)(int32_t)(first_y - edge->top) * edge->slope + ALMOST_ONE) * 0x1p32);
    int64_t half_steps = (int64_t)(edge->slope * (spacing * 0x1p33));
    EdgeRun run = {(uint64_t)start + ((uint64_t)(place_within(edge->x, reach) - SHORT_EDGE) << 32),
                   (uint64_t)((half_steps + 1) >> 1), (int32_t)(window.end - window.start)};
    return run;
}

/* Measured from the window's start, and kept within it. */
KERNEL_FN int32_t edge_run_next(EdgeRun *run) {
    int32_t x = (int32_t)(run->x >> 32);
    run->x += run->step;
    return CLAMP(x, 0, run->limit);
}

/* Which of the row's lines from `top` down cross the edge. */
KERNEL_FN Rows edge_subrows(const Edge *edge, int64_t top) {
    Interval row = interval_make(top, top + SUBPIXELS);
    Rows subrows = {(place_within(edge->top, row) + SUBROW_STEP - 1) / SUBROW_STEP,
                    (place_within(edge->bottom, row) + SUBROW_STEP - 1) / SUBROW_STEP};
    return subrows;
}

/* In a convex shape each crossing enters or leaves, so the edges can be added one by one. */
KERNEL_FN void add_convex_edge(const Edge *edge, int64_t top, Interval window, int32_t *cells) {
    Rows subrows = edge_subrows(edge, top);
    int32_t sign = edge->winding;
    if (subrows.top >= subrows.bottom || edge->x + MIN(edge->dx, 0) >= window.end)
        return;
    if (edge->x + MAX(edge->dx, 0) <= window.start) {
        cells[0] += sign * (subrows.bottom - subrows.top) * ONE_CROSSING;
        return;
    }
    EdgeRun run = edge_run(edge, top + (int64_t)subrows.top * SUBROW_STEP, SUBROW_STEP, window);
    Tally tally = {0, 0};
    for (int32_t subrow = subrows.top; subrow < subrows.bottom; subrow++)
        tally_add(&tally, cells, edge_run_next(&run), sign);
    tally_flush(tally, cells, sign);
}

/* One level line of any other shape, walked from left to right in as many passes over the edges as it takes.
 */
typedef struct {
    EdgeSet set;
    int64_t y;
    Interval window;
    int32_t left_winding; /* of edges left of the window that the set lacks */
    int32_t winding_mask, inside;
    int32_t *cells;
} LineWalk;

enum { SORTED_CROSSINGS = 8 };

KERNEL_FN void walk_to(LineWalk *walk, int32_t x, int32_t winding) {
    int32_t inside = (winding & walk->winding_mask) != 0;
    if (inside != walk->inside)
        add_crossing(walk->cells, x, inside - walk->inside);
    walk->inside = inside;
}

/* Takes the next few crossings from `start` on, sorted in registers. Returns where to go on. */
KERNEL_FN int32_t walk_sparse(LineWalk *walk, int32_t start, int32_t limit) {
    int32_t keys[SORTED_CROSSINGS];
    UNROLL
    for (int i = 0; i < SORTED_CROSSINGS; i++)
        keys[i] = 2 * limit;
    int32_t winding = walk->left_winding;
    for (uint32_t number = 0; number < walk->set.count; number++) {
        const Edge *edge = edge_in(walk->set, number);
        if (!edge_spans(edge, walk->y))
            continue;
        int32_t x = place_within(edge_crossing(edge, walk->y), walk->window);
        if (x <= start) {
            winding += edge->winding;
        } else if (x < limit) {
            int32_t key = 2 * x + (edge->winding > 0);
            UNROLL
            for (int i = 0; i < SORTED_CROSSINGS; i++) {
                int32_t lower = MIN(key, keys[i]);
                key = MAX(key, keys[i]);
                keys[i] = lower;
            }
        }
    }
    walk_to(walk, start, winding);
    int32_t stop = keys[SORTED_CROSSINGS - 1] / 2;
    UNROLL
    for (int i = 0; i < SORTED_CROSSINGS - 1; i++) {
        winding += keys[i] & 1 ? 1 : -1;
        if (keys[i] / 2 < stop)
            walk_to(walk, keys[i] / 2, winding);
    }
    return stop;
}

/* Takes a pixel's width from `start` on, however many crossings that has, and returns how many. */
KERNEL_FN int32_t walk_dense(LineWalk *walk, int32_t start, int32_t limit) {
    int16_t changes[SUBPIXELS];
    int32_t width = MIN(limit - start, (int32_t)SUBPIXELS);
    for (int32_t i = 0; i < width; i++)
        changes[i] = 0;
    int32_t winding = walk->left_winding;
    int32_t found = 0;
    for (uint32_t number = 0; number < walk->set.count; number++) {
        const Edge *edge = edge_in(walk->set, number);
        if (!edge_spans(edge, walk->y))
            continue;
        int32_t x = place_within(edge_crossing(edge, walk->y), walk->window) - start;
        if (x <= 0) {
            winding += edge->winding;
        } else if (x < width) {
            changes[x] = (int16_t)(changes[x] + edge->winding);
            found++;
        }
    }
    for (int32_t i = 0; i < width; i++) {
        winding += changes[i];
        walk_to(walk, start + i, winding);
    }
    return found;
}

enum { NEAR_EDGES = 64 };

/* A row's edges inside a window, sorted out once so that each line sees only those that it crosses. */
typedef struct {
    uint32_t numbers[NEAR_EDGES];
    uint64_t toggles[SUBROWS + 1];     /* by line: a bit for each of those that starts or ends there */
    int32_t left_changes[SUBROWS + 1]; /* and what the edges left of the window add to the winding there */
} NearEdges;

/* False if there are too many. */
KERNEL_FN bool find_near_edges(EdgeSet set, int64_t top, Interval window, NearEdges *near) {
    for (int32_t line = 0; line <= SUBROWS; line++) {
        near->toggles[line] = 0;
        near->left_changes[line] = 0;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        Rows lines = edge_subrows(edge, top);
        if (lines.top >= lines.bottom || edge->x + MIN(edge->dx, 0) >= window.end)
            continue;
        if (edge->x + MAX(edge->dx, 0) <= window.start) {
            near->left_changes[lines.top] += edge->winding;
            near->left_changes[lines.bottom] -= edge->winding;
            continue;
        }
        if (count == NEAR_EDGES)
            return false;
        near->toggles[lines.top] ^= UINT64_C(1) << count;
        near->toggles[lines.bottom] ^= UINT64_C(1) << count;
        near->numbers[count++] = (uint32_t)(edge - set.edges);
    }
    return true;
}

KERNEL_FN uint32_t pick_edges(const uint32_t *numbers, uint32_t bits, uint32_t *picks, uint32_t count) {
    for (; bits; bits &= bits - 1)
        picks[count++] = numbers[lowest_bit(bits)];
    return count;
}

RARE_KERNEL_FN void walk_lines(EdgeSet set, int32_t winding_mask, int64_t top, Interval window,
                               int32_t *cells) {
    int32_t limit = (int32_t)(window.end - window.start);
    NearEdges near;
    uint32_t picks[NEAR_EDGES];
    bool has_near = find_near_edges(set, top, window, &near);
    uint64_t crossed = 0;
    int32_t left_winding = 0;
    for (int32_t line = 0; line < SUBROWS; line++) {
        if (has_near) {
            crossed ^= near.toggles[line];
            left_winding += near.left_changes[line];
            set.picks = picks;
            set.count = pick_edges(near.numbers, (uint32_t)crossed, picks, 0);
            set.count = pick_edges(near.numbers + 32, (uint32_t)(crossed >> 32), picks, set.count);
        }
        LineWalk walk = {set, top + (int64_t)line * SUBROW_STEP, window, left_winding, winding_mask, 0, NULL};
        walk.cells = cells;
        bool dense = false;
        for (int32_t start = 0, stop = 0; start < limit; start = stop) {
            if (dense) {
                stop = start + SUBPIXELS;
                dense = walk_dense(&walk, start, limit) >= SORTED_CROSSINGS;
            } else {
                stop = walk_sparse(&walk, start, limit);
                dense = stop - start < SUBPIXELS;
            }
        }
    }
}

KERNEL_FN void edges_crossings(const void *args, int64_t top, Interval window, int32_t *cells) {
    const EdgeList *list = (const EdgeList *)args;
    int32_t row = (int32_t)first_pixel_from(top);
    EdgeSet set = edges_near(list, row, row + 1);
    if (list->form == EDGES_CONVEX)
        for (uint32_t i = 0; i < set.count; i++)
            add_convex_edge(edge_in(set, i), top, window, cells);
    else
        walk_lines(set, list->winding_mask, top, window, cells);
}

/* Without antialiasing. The first pixel that the line's crossing of the edge is not right of. */
KERNEL_FN int32_t edge_pixel(const Edge *edge, int32_t y, Interval pixels) {
    return place_within(first_pixel_from(edge_crossing(edge, (int64_t)y * SUBPIXELS)), pixels);
}

KERNEL_FN void convex_centres(EdgeSet set, const Brush *brush) {
    int32_t start = 0;
    int32_t end = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        if (!edge_spans(edge, (int64_t)brush->y * SUBPIXELS))
            continue;
        int32_t x = edge_pixel(edge, brush->y, interval_make(brush->left, brush->right));
        start = edge->winding > 0 ? x : start;
        end = edge->winding > 0 ? end : x;
    }
    brush_span(brush, brush->left + start, brush->left + end, brush->opacity);
}

KERNEL_FN void winding_centres(EdgeSet set, int32_t winding_mask, const Brush *brush, int32_t left) {
    int32_t count = MIN(COVERAGE_WINDOW, brush->right - left);
    int32_t changes[COVERAGE_WINDOW + 1];
    changes[0] = 0;
    for (int32_t i = 1; i <= count; i++)
        changes[i] = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        if (edge_spans(edge, (int64_t)brush->y * SUBPIXELS))
            changes[edge_pixel(edge, brush->y, interval_make(left, left + count))] += edge->winding;
    }
    for (int32_t i = 0, winding = 0; i < count; i++) {
        winding += changes[i];
        if (winding & winding_mask)
            brush_dot(brush, left + i, brush->opacity);
    }
}

/* The brush on the columns that the edges reach in its row, and one more to either side. */
KERNEL_FN Brush brush_between_edges(const EdgeList *list, const Brush *brush) {
    EdgeSet set = edges_near(list, brush->y, brush->y + 1);
    int64_t top = first_subrow(brush->y);
    int64_t least = INT64_MAX / 2;
    int64_t most = INT64_MIN / 2;
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        int32_t upper = (int32_t)(MAX(top, edge->top) - edge->top);
        int32_t lower = (int32_t)(MIN(top + SUBPIXELS, edge->bottom) - edge->top);
        if (top >= edge->bottom || top + SUBPIXELS <= edge->top)
            continue;
        int32_t start = (int32_t)(upper * edge->slope);
        int32_t end = (int32_t)(lower * edge->slope);
        least = MIN(least, edge->x + MIN(start, end));
        most = MAX(most, edge->x + MAX(start, end));
    }
    Interval columns = interval_make(brush->left, brush->right);
    return brush_part(brush, brush->left + place_within(first_pixel_from(least) - 1, columns),
                      brush->left + place_within(first_pixel_from(most) + 1, columns));
}

KERNEL_FN void edges_row(const void *args, const Brush *brush) {
    const EdgeList *list = (const EdgeList *)args;
    if (brush->flags & MARK_ANTIALIAS) {
        /* A slanted shape fills little of its bounds, and each pixel of the stretch takes a turn. */
        Brush part = list->form == EDGES_CONVEX ? brush_between_edges(list, brush) : *brush;
        scan_coverage(&part, edges_crossings, NULL, args);
        return;
    }
    EdgeSet set = edges_near(list, brush->y, brush->y + 1);
    if (list->form == EDGES_CONVEX)
        convex_centres(set, brush);
    else
        for (int32_t left = brush->left; left < brush->right; left += COVERAGE_WINDOW)
            winding_centres(set, list->winding_mask, brush, left);
}
