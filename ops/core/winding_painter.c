/* A row's edges are sorted by their first pixel. Those that share pixels form a cluster, and only within one
 * does each of the 32 lines, a vector lane apiece, need its own order. Between clusters the coverage is
 * constant. */
#include "ops/core/winding_painter.h"

#include "ops/core/edges.h"
#include "ops/core/op.h"
#include "ops/core/pen.h"

#include <stdlib.h>

/* In a narrow cluster, twice a crossing's place fits in 16 bits. */
enum { SMALL_SORT = 48, SMALL_CLUSTER = 48, NARROW_CLUSTER = 32 };
enum { STACK_EDGES = SMALL_SORT, STACK_CELLS = 1024, NO_CROSSING = INT16_MAX };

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

/* A key is a place in its high half, and what lies there in its low half. */
typedef struct {
    RowEdge *edges;
    uint64_t *keys, *line_keys, *spare_keys;
    int32_t *cells;
} Scratch;

typedef struct {
    Layer windings;
    int32_t winding_mask;
    int32_t inside_count; /* of the lines, where the windings stand */
    int64_t top;
    Interval window;
    Scratch scratch;
} RowScan;

KERNEL_FN uint64_t make_key(int32_t place, uint32_t what) {
    return (uint64_t)place << 32 | what;
}

KERNEL_FN int32_t key_place(uint64_t key) {
    return (int32_t)(key >> 32);
}

/* By places, which are at most `most`. */
static void radix_sort(uint64_t *keys, uint64_t *spare, uint32_t count, int32_t most) {
    for (int shift = 32; most; shift += 8, most >>= 8) {
        uint32_t starts[257] = {0};
        for (uint32_t i = 0; i < count; i++)
            starts[(keys[i] >> shift & 255) + 1]++;
        for (int digit = 0; digit < MIN(most, 255); digit++)
            starts[digit + 1] += starts[digit];
        for (uint32_t i = 0; i < count; i++)
            spare[starts[keys[i] >> shift & 255]++] = keys[i];
        memcpy(keys, spare, count * sizeof *keys);
    }
}

KERNEL_FN void sort_keys(uint64_t *keys, uint64_t *spare, uint32_t count, int32_t most) {
    if (count > SMALL_SORT) {
        radix_sort(keys, spare, count, most);
        return;
    }
    for (uint32_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        uint32_t place = i;
        for (; place && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

KERNEL_FN void paint_sharp_row(const Pen *pen, const RowScan *scan, EdgeSet set, int32_t y, Interval pixels,
                               Isa isa) {
    uint64_t *keys = scan->scratch.keys;
    uint32_t count = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        if (edge_spans(edge, (int64_t)y * SUBPIXELS))
            keys[count++] = make_key(edge_pixel(edge, y, pixels), (uint32_t)edge->winding);
    }
    sort_keys(keys, scan->scratch.spare_keys, count, pen->brush.right);
    int32_t winding = 0;
    for (uint32_t i = 0; i + 1 < count; i++) {
        winding += (int32_t)keys[i];
        if (winding & scan->winding_mask)
            pen_span(pen, key_place(keys[i]), key_place(keys[i + 1]), pen->brush.opacity, isa);
    }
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

/* Sorts each line's crossings down the layers, and returns how many layers that takes. */
KERNEL_FN int32_t stack_crossings(const RowScan *scan, const uint64_t *cluster, uint32_t count,
                                  Interval pixels, Layer *restrict layers) {
    int32_t depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        Layer keys;
        find_crossings(scan, &scan->scratch.edges[(uint32_t)cluster[i]], pixels, &keys);
        for (Layer *layer = layers; layer < layers + depth; layer++) {
            EACH_LINE {
                int16_t lower = MIN(keys.lines[line], layer->lines[line]);
                keys.lines[line] = MAX(keys.lines[line], layer->lines[line]);
                layer->lines[line] = lower;
            }
        }
        int16_t least = NO_CROSSING;
        EACH_LINE {
            layers[depth].lines[line] = keys.lines[line];
            least = MIN(least, keys.lines[line]);
        }
        depth += least != NO_CROSSING;
    }
    return depth;
}

/* Turns the layers' keys into places, with 1 in `signs` where a line enters the shape and -1 where it leaves.
 * Returns how many more lines are inside after them. */
KERNEL_FN int32_t follow_windings(RowScan *restrict scan, Layer *restrict layers, int32_t depth,
                                  Layer *restrict signs) {
    int16_t mask = (int16_t)scan->winding_mask;
    int16_t entered = 0;
    for (int32_t layer = 0; layer < depth; layer++) {
        EACH_LINE {
            int16_t key = layers[layer].lines[line];
            int16_t before = scan->windings.lines[line];
            int16_t after = (int16_t)(before + (key == NO_CROSSING ? 0 : (key & 1) * 2 - 1));
            int16_t sign = (int16_t)(((int16_t)(before & mask) == 0) - ((int16_t)(after & mask) == 0));
            scan->windings.lines[line] = after;
            layers[layer].lines[line] = (int16_t)(key >> 1);
            signs[layer].lines[line] = sign;
            entered = (int16_t)(entered + sign);
        }
    }
    return entered;
}

KERNEL_FN void paint_cluster(const Pen *pen, RowScan *scan, const uint64_t *cluster, uint32_t count,
                             int32_t end) {
    Layer layers[SMALL_CLUSTER];
    Layer signs[SMALL_CLUSTER];
    int32_t first = key_place(cluster[0]);
    Interval pixels = interval_make(scan->window.start + (int64_t)first * SUBPIXELS,
                                    scan->window.start + (int64_t)end * SUBPIXELS);
    int32_t depth = stack_crossings(scan, cluster, count, pixels, layers);
    int32_t base = scan->inside_count * SUBPIXELS;
    scan->inside_count += follow_windings(scan, layers, depth, signs);
    for (int32_t x = first; x < end; x++) {
        int16_t right_side = (int16_t)((x - first + 1) * SUBPIXELS);
        int16_t change = 0;
        for (int32_t layer = 0; layer < depth; layer++) {
            EACH_LINE {
                int16_t reach = (int16_t)(right_side - layers[layer].lines[line]);
                reach = MAX(reach, (int16_t)0);
                reach = MIN(reach, (int16_t)SUBPIXELS);
                change = (int16_t)(change + reach * signs[layer].lines[line]);
            }
        }
        brush_dot(&pen->brush, x, coverage_alpha(&pen->brush, base + change));
    }
}

/* A line at a time, as the layers would take time in the square of the edges, or for every pixel. */
static void paint_large_cluster(const Pen *pen, RowScan *scan, const uint64_t *cluster, uint32_t count,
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

KERNEL_FN uint32_t gather_row_edges(const RowScan *scan, EdgeSet set, int32_t width) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        if (edge->bottom <= scan->top || edge->top > scan->top + SUBPIXELS - SUBROW_STEP)
            continue;
        Rows subrows = edge_subrows(edge, scan->top);
        /* The pixels need only hold the crossings, so estimates with a margin do. */
        double x = (double)(edge->x - scan->window.start);
        double down = (double)(scan->top - edge->top);
        double upper = x + (down + subrows.top * SUBROW_STEP) * edge->slope;
        double lower = x + (down + (subrows.bottom - 1) * SUBROW_STEP) * edge->slope;
        double least = (MIN(upper, lower) - 1) / SUBPIXELS;
        double most = (MAX(upper, lower) + 1) / SUBPIXELS + 1;
        scan->scratch.edges[count] = (RowEdge){edge, subrows, pixel_within(most, width)};
        scan->scratch.keys[count] = make_key(pixel_within(least, width), count);
        count += subrows.top < subrows.bottom;
    }
    return count;
}

KERNEL_FN void paint_smooth_row(const Pen *pen, RowScan *scan, EdgeSet set, Isa isa) {
    const uint64_t *keys = scan->scratch.keys;
    int32_t width = pen->brush.right;
    uint32_t count = gather_row_edges(scan, set, width);
    sort_keys(scan->scratch.keys, scan->scratch.spare_keys, count, width);
    scan->windings = (Layer){0};
    scan->inside_count = 0;
    int32_t end = 0;
    for (uint32_t first = 0, next = 0; first < count; first = next) {
        if (scan->inside_count)
            pen_span(pen, end, key_place(keys[first]),
                     coverage_alpha(&pen->brush, scan->inside_count * SUBPIXELS), isa);
        if (key_place(keys[first]) == width)
            return;
        /* Where the windings between clusters might not fit in 16 bits, the row is one cluster. */
        do {
            int32_t own_end = scan->scratch.edges[(uint32_t)keys[next++]].end_pixel;
            end = MAX(end, own_end);
        } while (next < count && (key_place(keys[next]) < end || count > INT16_MAX));
        if (next - first <= SMALL_CLUSTER && end - key_place(keys[first]) <= NARROW_CLUSTER)
            paint_cluster(pen, scan, keys + first, next - first, end);
        else
            paint_large_cluster(pen, scan, keys + first, next - first, end);
    }
}

KERNEL_FN void paint_rows(const EdgeList *list, const Brush *brush, int32_t bottom, ptrdiff_t pitch,
                          Scratch scratch, Isa isa) {
    Pen pen;
    pen_start(&pen, brush, brush->right, isa);
    RowScan scan = {.winding_mask = list->winding_mask,
                    .window = {pixel_start(brush->left), pixel_start(brush->right)},
                    .scratch = scratch};
    for (int32_t y = brush->y; y < bottom; y++, pen.brush.pixels += pitch) {
        EdgeSet set = edges_near(list, y, y + 1);
        scan.top = first_subrow(y);
        if (brush->flags & MARK_ANTIALIAS)
            paint_smooth_row(&pen, &scan, set, isa);
        else
            paint_sharp_row(&pen, &scan, set, y, interval_make(brush->left, brush->right), isa);
    }
}

AVX512_FN static void paint_rows_avx512(const EdgeList *list, const Brush *brush, int32_t bottom,
                                        ptrdiff_t pitch, Scratch scratch) {
    paint_rows(list, brush, bottom, pitch, scratch, ISA_AVX512);
}

AVX2_FN static void paint_rows_avx2(const EdgeList *list, const Brush *brush, int32_t bottom, ptrdiff_t pitch,
                                    Scratch scratch) {
    paint_rows(list, brush, bottom, pitch, scratch, ISA_AVX2);
}

static void paint_with(const EdgeList *list, const Brush *brush, int32_t bottom, ptrdiff_t pitch,
                       Scratch scratch) {
    if (isa_has_avx512())
        paint_rows_avx512(list, brush, bottom, pitch, scratch);
    else if (isa_has_avx2())
        paint_rows_avx2(list, brush, bottom, pitch, scratch);
    else
        paint_rows(list, brush, bottom, pitch, scratch, ISA_PORTABLE);
}

void paint_by_winding(const void *args, const Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    const EdgeList *list = args;
    size_t most = 0;
    for (int32_t y = brush->y; y < bottom; y++)
        most = MAX(most, edges_near(list, y, y + 1).count);
    size_t cell_count = (size_t)(brush->right - brush->left) + 1;
    if (most <= STACK_EDGES && cell_count <= STACK_CELLS) {
        RowEdge edges[STACK_EDGES];
        uint64_t keys[2][STACK_EDGES];
        int32_t cells[STACK_CELLS];
        paint_with(list, brush, bottom, pitch, (Scratch){edges, keys[0], keys[1], NULL, cells});
        return;
    }
    RowEdge *edges = malloc(most * (sizeof *edges + 3 * sizeof(uint64_t)) + cell_count * sizeof(int32_t));
    if (edges) {
        uint64_t *keys = (uint64_t *)(void *)(edges + most);
        paint_with(
            list, brush, bottom, pitch,
            (Scratch){edges, keys, keys + most, keys + 2 * most, (int32_t *)(void *)(keys + 3 * most)});
    }
    /* The kernel body needs no memory. */
    for (Brush row = *brush; !edges && row.y < bottom; row.y++, row.pixels += pitch)
        edges_row(list, &row);
    free(edges);
}
