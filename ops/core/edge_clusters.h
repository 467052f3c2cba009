/* Paints a cluster: the edges of an antialiased row that share pixels. Each of the row's 32 lines, a vector
 * lane apiece, needs its crossings in order. A small cluster has them sorted all at once, and a large one a
 * pixel at a time. */
#pragma once

#include "ops/core/edges.h"
#include "ops/core/pen.h"
#include "ops/core/place_keys.h"

/* In a narrow cluster, twice a crossing's place fits in 16 bits. */
enum { SMALL_CLUSTER = 48, NARROW_CLUSTER = 32, NO_CROSSING = INT16_MAX, MAX_WAITING = 4 * NARROW_CLUSTER };

#define EACH_LINE LANE_LOOP for (int16_t line = 0; line < (int16_t)SUBROWS; line++)

typedef struct {
    _Alignas(64) int16_t lines[SUBROWS];
} Layer;

/* An edge where it meets a row. */
typedef struct {
    const Edge *edge;
    Rows subrows;
    int32_t end_pixel;
} RowEdge;

typedef struct {
    RowEdge *edges;
    uint64_t *keys, *line_keys, *spare_keys;
    int32_t *cells;
} Scratch;

/* Pixels of one coverage. */
typedef struct {
    int32_t first, end, coverage;
} Covered;

typedef struct {
    Layer windings;
    int32_t winding_mask;
    int32_t inside_count; /* of the lines, where the windings stand */
    int64_t top;
    Interval window;
    Scratch scratch;
    /* Painting branches on the coverage. It waits, so that the next cluster need not wait for this one's
     * sums. */
    Covered waiting[MAX_WAITING];
    int32_t waiting_count;
} RowScan;

KERNEL_FN void paint_waiting(const Pen *pen, RowScan *scan, Isa isa) {
    const Brush brush = pen->brush;
    for (const Covered *next = scan->waiting, *end = next + scan->waiting_count; next < end; next++) {
        uint32_t alpha = coverage_alpha(&brush, next->coverage);
        if (next->end - next->first == 1)
            brush_dot(&brush, next->first, alpha);
        else if (alpha)
            pen_span(pen, next->first, next->end, alpha, isa);
    }
    scan->waiting_count = 0;
}

KERNEL_FN void add_waiting(RowScan *scan, Covered covered) {
    scan->waiting[scan->waiting_count++] = covered;
}

KERNEL_FN int32_t subrow_crossing(const RowScan *scan, const Edge *edge, int32_t subrow) {
    return place_within(edge_crossing(edge, scan->top + (int64_t)subrow * SUBROW_STEP), scan->window);
}

/* For each line, twice the crossing's place in the cluster, plus 1 for a winding of 1. */
KERNEL_FN void find_crossings(const RowScan *scan, const RowEdge *piece, Interval cluster,
                              Layer *restrict keys) {
    const Edge *edge = piece->edge;
    _Alignas(64) int32_t places[SUBROWS];
    int32_t limit = (int32_t)(cluster.end - cluster.start);
    if (edge_is_short(edge)) {
        Interval reach = interval_make(cluster.start - SHORT_EDGE, cluster.end + SHORT_EDGE);
        double start = (place_within(edge->x, reach) - SHORT_EDGE) + ALMOST_ONE;
        double down = (double)(scan->top - edge->top);
        double slope = edge->slope;
        UNROLL
        for (int32_t line = 0; line < SUBROWS; line++) {
            int32_t place = (int32_t)(start + slope * (down + line * SUBROW_STEP));
            places[line] = (int32_t)MIN((uint32_t)MAX(place, 0), (uint32_t)limit);
        }
    } else {
        for (int32_t line = 0; line < SUBROWS; line++) {
            int64_t y = scan->top + (int64_t)line * SUBROW_STEP;
            places[line] = edge_spans(edge, y) ? place_within(edge_crossing(edge, y), cluster) : 0;
        }
    }
    int16_t top = (int16_t)piece->subrows.top;
    int16_t last = (int16_t)(piece->subrows.bottom - 1);
    int16_t rises = (int16_t)(edge->winding > 0);
    EACH_LINE {
        int16_t missed = (int16_t)((int16_t)((line - top) | (last - line)) >> 15);
        keys->lines[line] = (int16_t)((2 * (int16_t)places[line] + rises) | (missed & NO_CROSSING));
    }
}

/* Sorts each line's crossing down the layers. What is left over goes in one more. */
KERNEL_FN void stack_crossings(const Layer *crossings, Layer *restrict layers, int32_t depth) {
    Layer keys = *crossings;
    for (Layer *layer = layers; layer < layers + depth; layer++) {
        EACH_LINE {
            int16_t lower = MIN(keys.lines[line], layer->lines[line]);
            keys.lines[line] = MAX(keys.lines[line], layer->lines[line]);
            layer->lines[line] = lower;
        }
    }
    layers[depth] = keys;
}

KERNEL_FN bool has_crossings(const Layer *layer) {
    int16_t least = NO_CROSSING;
    EACH_LINE least = MIN(least, layer->lines[line]);
    return least != NO_CROSSING;
}

/* has_crossings for the layer left over, without waiting for it: `taken` has a bit for each line of each
 * layer. */
KERNEL_FN bool takes_new_layer(Rows subrows, uint32_t *taken, int32_t depth) {
    uint32_t lines = (uint32_t)((UINT64_C(1) << subrows.bottom) - (UINT64_C(1) << subrows.top));
    for (int32_t layer = 0; layer < depth; layer++) {
        uint32_t pushed = lines & taken[layer];
        taken[layer] |= lines;
        lines = pushed;
    }
    taken[depth] = lines;
    return lines != 0;
}

KERNEL_FN int32_t sum_of_lines(const Layer *layer) {
    int16_t sum = 0;
    EACH_LINE sum = (int16_t)(sum + layer->lines[line]);
    return sum;
}

/* Turns the layers' keys into places, with 1 in `signs` where a line enters the shape and -1 where it leaves.
 * Returns how many more lines are inside after them. */
KERNEL_FN int32_t follow_windings(RowScan *restrict scan, Layer *restrict layers, int32_t depth,
                                  Layer *restrict signs) {
    int16_t mask = (int16_t)scan->winding_mask;
    Layer entered = {0};
    for (int32_t layer = 0; layer < depth; layer++) {
        EACH_LINE {
            int16_t key = layers[layer].lines[line];
            int16_t before = scan->windings.lines[line];
            int16_t after = (int16_t)(before + (key == NO_CROSSING ? 0 : (key & 1) * 2 - 1));
            int16_t sign = (int16_t)(((int16_t)(before & mask) == 0) - ((int16_t)(after & mask) == 0));
            scan->windings.lines[line] = after;
            layers[layer].lines[line] = (int16_t)(key >> 1);
            signs[layer].lines[line] = sign;
            entered.lines[line] = (int16_t)(entered.lines[line] + sign);
        }
    }
    return sum_of_lines(&entered);
}

/* Leaves the pixels waiting. */
KERNEL_FN void cover_layers(RowScan *scan, Layer *layers, int32_t depth, int32_t first, int32_t end) {
    Layer signs[SMALL_CLUSTER];
    int32_t base = scan->inside_count * SUBPIXELS;
    scan->inside_count += follow_windings(scan, layers, depth, signs);
    for (int32_t x = first; x < end; x++) {
        int16_t right_side = (int16_t)((x - first + 1) * SUBPIXELS);
        Layer change = {0};
        for (int32_t layer = 0; layer < depth; layer++) {
            EACH_LINE {
                int16_t reach = (int16_t)(right_side - layers[layer].lines[line]);
                reach = MAX(reach, (int16_t)0);
                reach = MIN(reach, (int16_t)SUBPIXELS);
                change.lines[line] = (int16_t)(change.lines[line] + reach * signs[layer].lines[line]);
            }
        }
        add_waiting(scan, (Covered){x, x + 1, base + sum_of_lines(&change)});
    }
}

KERNEL_FN const RowEdge *edge_of_key(const RowScan *scan, uint64_t key) {
    return &scan->scratch.edges[(uint32_t)key];
}

KERNEL_FN int64_t left_side(const RowScan *scan, int32_t x) {
    return scan->window.start + (int64_t)x * SUBPIXELS;
}

KERNEL_FN void cover_at_once(RowScan *scan, const uint64_t *cluster, uint32_t count, int32_t end) {
    Layer layers[SMALL_CLUSTER];
    uint32_t taken[SMALL_CLUSTER];
    int32_t first = key_place(cluster[0]);
    Interval pixels = interval_make(left_side(scan, first), left_side(scan, end));
    int32_t depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        Layer keys;
        const RowEdge *piece = edge_of_key(scan, cluster[i]);
        find_crossings(scan, piece, pixels, &keys);
        stack_crossings(&keys, layers, depth);
        depth += takes_new_layer(piece->subrows, taken, depth);
    }
    cover_layers(scan, layers, depth, first, end);
}

/* Only those in the pixel. The row's first pixel takes all that lie left of it too. */
KERNEL_FN void find_pixel_crossings(const RowScan *scan, uint64_t key, int32_t x, Layer *restrict keys) {
    find_crossings(scan, edge_of_key(scan, key),
                   interval_make(left_side(scan, x) - 1, left_side(scan, x + 1)), keys);
    int16_t least = x ? 2 : 0;
    EACH_LINE {
        int16_t found = keys->lines[line];
        int16_t moved = (int16_t)(found < 2 ? found : found - 2);
        keys->lines[line] = (int16_t)(((found < least) | (moved >= 2 * SUBPIXELS)) ? NO_CROSSING : moved);
    }
}

/* Adds up the windings at each of a pixel's places, which sorts any number of crossings. */
KERNEL_FN void paint_crowded_pixel(const Pen *pen, RowScan *restrict scan, const uint64_t *edges,
                                   uint32_t count, int32_t x) {
    Layer changes[SUBPIXELS + 1] = {0};
    for (uint32_t i = 0; i < count; i++) {
        Layer keys;
        find_pixel_crossings(scan, edges[i], x, &keys);
        EACH_LINE keys.lines[line] = MIN((int16_t)(keys.lines[line] >> 1), (int16_t)SUBPIXELS);
        int32_t winding = edge_of_key(scan, edges[i])->edge->winding;
        UNROLL
        for (int line = 0; line < SUBROWS; line++) {
            int16_t *change = &changes[keys.lines[line]].lines[line];
            *change = (int16_t)(*change + winding);
        }
    }
    int16_t mask = (int16_t)scan->winding_mask;
    Layer windings = scan->windings;
    Layer outside = {0};
    for (int32_t place = 0; place < SUBPIXELS; place++) {
        EACH_LINE {
            windings.lines[line] = (int16_t)(windings.lines[line] + changes[place].lines[line]);
            outside.lines[line] =
                (int16_t)(outside.lines[line] + ((int16_t)(windings.lines[line] & mask) == 0));
        }
    }
    int32_t coverage = FULL_COVERAGE;
    scan->windings = windings;
    scan->inside_count = 0;
    EACH_LINE {
        coverage -= outside.lines[line];
        scan->inside_count += (windings.lines[line] & mask) != 0;
    }
    brush_dot(&pen->brush, x, coverage_alpha(&pen->brush, coverage));
}

KERNEL_FN void paint_pixel_by_pixel(const Pen *pen, RowScan *scan, const uint64_t *cluster, uint32_t count,
                                    int32_t end) {
    uint64_t *active = scan->scratch.line_keys;
    uint32_t active_count = 0;
    uint32_t next = 0;
    for (int32_t x = key_place(cluster[0]); x < end; x++) {
        while (next < count && key_place(cluster[next]) == x)
            active[active_count++] = cluster[next++];
        if (active_count > SMALL_CLUSTER) {
            paint_crowded_pixel(pen, scan, active, active_count, x);
        } else {
            Layer layers[SMALL_CLUSTER];
            int32_t depth = 0;
            for (uint32_t i = 0; i < active_count; i++) {
                Layer keys;
                find_pixel_crossings(scan, active[i], x, &keys);
                stack_crossings(&keys, layers, depth);
                depth += has_crossings(&layers[depth]);
            }
            cover_layers(scan, layers, depth, x, x + 1);
            brush_dot(&pen->brush, x,
                      coverage_alpha(&pen->brush, scan->waiting[--scan->waiting_count].coverage));
        }
        uint32_t kept = 0;
        for (uint32_t i = 0; i < active_count; i++) {
            active[kept] = active[i];
            kept += edge_of_key(scan, active[i])->end_pixel > x + 1;
        }
        active_count = kept;
    }
}

static inline void paint_line_by_line(const Pen *pen, RowScan *scan, const uint64_t *cluster, uint32_t count,
                                      int32_t end) {
    Scratch scratch = scan->scratch;
    int32_t first = key_place(cluster[0]);
    int32_t lines_inside = scan->inside_count;
    memset(scratch.cells, 0, (size_t)(end - first + 1) * sizeof *scratch.cells);
    for (int32_t line = 0; line < SUBROWS; line++) {
        uint32_t found = 0;
        for (uint32_t i = 0; i < count; i++) {
            const RowEdge *piece = &scratch.edges[(uint32_t)cluster[i]];
            if (line >= piece->subrows.top && line < piece->subrows.bottom)
                scratch.line_keys[found++] =
                    make_key(subrow_crossing(scan, piece->edge, line) - first * SUBPIXELS,
                             (uint32_t)piece->edge->winding);
        }
        sort_keys(scratch.line_keys, scratch.spare_keys, found, (end - first) * SUBPIXELS);
        int32_t winding = scan->windings.lines[line];
        for (uint32_t i = 0; i < found; i++) {
            int32_t was_inside = (winding & scan->winding_mask) != 0;
            winding += (int32_t)scratch.line_keys[i];
            int32_t change = ((winding & scan->winding_mask) != 0) - was_inside;
            if (change)
                add_crossing(scratch.cells, key_place(scratch.line_keys[i]), change);
            scan->inside_count += change;
        }
        scan->windings.lines[line] = (int16_t)winding;
    }
    paint_cells(&pen->brush, scratch.cells, first, end - first, lines_inside);
}

/* An edge takes about as long at a pixel as it does on two lines, so shallow ones are better taken by lines.
 */
KERNEL_FN bool is_steep(const RowScan *scan, const uint64_t *cluster, uint32_t count) {
    int64_t balance = 0;
    for (uint32_t i = 0; i < count; i++) {
        const RowEdge *piece = edge_of_key(scan, cluster[i]);
        balance +=
            piece->subrows.bottom - piece->subrows.top - 2 * (piece->end_pixel - key_place(cluster[i]));
    }
    return balance > 0;
}

/* `cluster` holds the keys of its edges, in the order of their first pixels. */
KERNEL_FN void paint_cluster(const Pen *pen, RowScan *scan, const uint64_t *cluster, uint32_t count,
                             int32_t end) {
    int32_t width = end - key_place(cluster[0]);
    /* Of up to UINT16_MAX edges, a winding is 0 just where its low 16 bits are. */
    if (count <= SMALL_CLUSTER && width <= NARROW_CLUSTER)
        cover_at_once(scan, cluster, count, end);
    else if (width && count <= UINT16_MAX && is_steep(scan, cluster, count))
        paint_pixel_by_pixel(pen, scan, cluster, count, end);
    else
        paint_line_by_line(pen, scan, cluster, count, end);
}
