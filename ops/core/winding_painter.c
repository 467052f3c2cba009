/* A row's edges are sorted by their first pixel. Those that share pixels form a cluster, and only within one
 * does each of the 32 lines, a vector lane apiece, need its own order. Between clusters the coverage is
 * constant. */
#include "ops/core/winding_painter.h"

#include "ops/core/edges.h"
#include "ops/core/op.h"
#include "ops/core/pen.h"

#include <stdlib.h>

enum { SMALL_SORT = 48, SMALL_CLUSTER = 48, STACK_EDGES = SMALL_CLUSTER, NO_CROSSING = 1 << 29 };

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
    _Alignas(64) int32_t windings[SUBROWS];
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

/* For each line, twice the crossing, plus 1 for a winding of 1. */
KERNEL_FN void find_crossings(const RowScan *scan, const RowEdge *piece, int32_t *restrict keys) {
    const Edge *edge = piece->edge;
    Rows subrows = piece->subrows;
    int32_t rises = edge->winding > 0;
    if (!edge_is_short(edge)) {
        _Alignas(64) int32_t far[SUBROWS];
        for (int32_t line = 0; line < SUBROWS; line++)
            far[line] = line >= subrows.top && line < subrows.bottom
                            ? 2 * subrow_crossing(scan, edge, line) + rises
                            : 2 * NO_CROSSING;
        memcpy(keys, far, sizeof far);
        return;
    }
    EdgeRun run = edge_run(edge, scan->top + (int64_t)subrows.top * SUBROW_STEP, SUBROW_STEP, scan->window);
    edge_run_skip(&run, -subrows.top);
    LANE_LOOP
    for (int32_t line = 0; line < SUBROWS; line++) {
        bool spans = (uint32_t)(line - subrows.top) < (uint32_t)(subrows.bottom - subrows.top);
        int32_t x = edge_run_next(&run);
        keys[line] = spans ? 2 * x + rises : 2 * NO_CROSSING;
    }
}

/* A bit for each line whose word is not `none`. */
KERNEL_FN uint32_t lines_with(const int32_t *words, int32_t none, Isa isa) {
    _Alignas(64) int32_t differences[SUBROWS];
    LANE_LOOP
    for (int32_t line = 0; line < SUBROWS; line++)
        differences[line] = words[line] ^ none;
    return nonzero_lanes(differences, isa) | nonzero_lanes(differences + 16, isa) << 16;
}

/* Sorts each line's crossings down the layers, and returns how many layers that takes. */
KERNEL_FN int32_t stack_crossings(const RowScan *scan, const uint64_t *cluster, uint32_t count,
                                  int32_t (*layers)[SUBROWS], Isa isa) {
    int32_t depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        _Alignas(64) int32_t keys[SUBROWS];
        find_crossings(scan, &scan->scratch.edges[(uint32_t)cluster[i]], keys);
        for (int32_t layer = 0; layer < depth; layer++) {
            LANE_LOOP
            for (int32_t line = 0; line < SUBROWS; line++) {
                int32_t lower = MIN(keys[line], layers[layer][line]);
                keys[line] = MAX(keys[line], layers[layer][line]);
                layers[layer][line] = lower;
            }
        }
        memcpy(layers[depth], keys, sizeof keys);
        depth += lines_with(keys, 2 * NO_CROSSING, isa) != 0;
    }
    return depth;
}

KERNEL_FN void paint_cluster(const Pen *pen, RowScan *scan, const uint64_t *cluster, uint32_t count,
                             int32_t end, Isa isa) {
    _Alignas(64) int32_t layers[SMALL_CLUSTER][SUBROWS];
    _Alignas(64) int32_t exits[SMALL_CLUSTER][SUBROWS];
    Side entering[SMALL_CLUSTER];
    Side leaving[SMALL_CLUSTER];
    Sides sides = {entering, leaving, 0, 0, scan->inside_count * SUBPIXELS};
    int32_t depth = stack_crossings(scan, cluster, count, layers, isa);
    int32_t mask = scan->winding_mask;
    for (int32_t layer = 0; layer < depth; layer++) {
        LANE_LOOP
        for (int32_t line = 0; line < SUBROWS; line++) {
            int32_t key = layers[layer][line];
            int32_t before = scan->windings[line];
            int32_t after = before + (key == 2 * NO_CROSSING ? 0 : (key & 1) * 2 - 1);
            scan->windings[line] = after;
            /* The winding moves by one, so a line that was outside enters, and one that is now outside left.
             */
            layers[layer][line] = before & mask ? NO_CROSSING : key >> 1;
            exits[layer][line] = after & mask ? NO_CROSSING : key >> 1;
        }
        uint32_t enter = lines_with(layers[layer], NO_CROSSING, isa);
        uint32_t leave = lines_with(exits[layer], NO_CROSSING, isa);
        entering[sides.entering_count] = layers[layer];
        leaving[sides.leaving_count] = exits[layer];
        sides.entering_count += enter != 0;
        sides.leaving_count += leave != 0;
        scan->inside_count += __builtin_popcount(enter) - __builtin_popcount(leave);
    }
    pen_sides(pen, key_place(cluster[0]), end, sides, isa);
}

/* A line at a time, as the layers would take time in the square of the edges. */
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
        for (uint32_t i = 0; i < found; i++) {
            int32_t was_inside = (scan->windings[line] & scan->winding_mask) != 0;
            scan->windings[line] += (int32_t)scratch.line_keys[i];
            int32_t change = ((scan->windings[line] & scan->winding_mask) != 0) - was_inside;
            if (change)
                add_crossing(scratch.cells, key_place(scratch.line_keys[i]), change);
            scan->inside_count += change;
        }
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
    memset(scan->windings, 0, sizeof scan->windings);
    scan->inside_count = 0;
    int32_t end = 0;
    for (uint32_t first = 0, next = 0; first < count; first = next) {
        if (scan->inside_count)
            pen_span(pen, end, key_place(keys[first]),
                     coverage_alpha(&pen->brush, scan->inside_count * SUBPIXELS), isa);
        if (key_place(keys[first]) == width)
            return;
        do {
            int32_t own_end = scan->scratch.edges[(uint32_t)keys[next++]].end_pixel;
            end = MAX(end, own_end);
        } while (next < count && key_place(keys[next]) < end);
        if (next - first <= SMALL_CLUSTER)
            paint_cluster(pen, scan, keys + first, next - first, end, isa);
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
    if (most <= STACK_EDGES) {
        RowEdge edges[STACK_EDGES];
        uint64_t keys[STACK_EDGES];
        paint_with(list, brush, bottom, pitch, (Scratch){edges, keys});
        return;
    }
    size_t cell_count = (size_t)(brush->right - brush->left) + 1;
    RowEdge *edges = malloc(most * (sizeof *edges + 3 * sizeof(uint64_t)) + cell_count * sizeof(int32_t));
    if (edges) {
        uint64_t *keys = (uint64_t *)(void *)(edges + most);
        paint_with(
            list, brush, bottom, pitch,
            (Scratch){edges, keys, keys + most, keys + 2 * most, (int32_t *)(void *)(keys + 3 * most)});
    }
    /* The kernel body needs no memory. */
    for (Brush row = *brush; !edges && row.left < row.right && row.y < bottom; row.y++, row.pixels += pitch)
        edges_row(list, &row);
    free(edges);
}
