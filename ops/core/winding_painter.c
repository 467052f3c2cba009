/* A row's edges are sorted by their first pixel, and those that share pixels form a cluster. Between clusters
 * the coverage is constant. */
#include "ops/core/winding_painter.h"

#include "ops/core/edge_clusters.h"
#include "ops/core/op.h"

#include <math.h>
#include <stdlib.h>

enum { STACK_EDGES = SMALL_SORT, STACK_CELLS = 1024 };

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

KERNEL_FN uint32_t gather_row_edges(const RowScan *scan, EdgeSet set, int32_t width) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        if (edge->bottom <= scan->top || edge->top > scan->top + SUBPIXELS - SUBROW_STEP)
            continue;
        Rows subrows = edge_subrows(edge, scan->top);
        /* The pixels need only hold the crossings, so estimates with a margin do. */
        double down =
            (double)(scan->top - edge->top) + (subrows.top + subrows.bottom - 1) * (SUBROW_STEP / 2.0);
        double middle = (double)(edge->x - scan->window.start) + down * edge->slope;
        double half = (subrows.bottom - 1 - subrows.top) * (SUBROW_STEP / 2.0) * fabs(edge->slope) + 1;
        double least = (middle - half) / SUBPIXELS;
        double most = (middle + half) / SUBPIXELS + 1;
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
        if (scan->waiting_count + 1 + NARROW_CLUSTER > MAX_WAITING)
            paint_waiting(pen, scan, isa);
        add_waiting(scan, (Covered){end, key_place(keys[first]), scan->inside_count * SUBPIXELS});
        if (key_place(keys[first]) == width)
            break;
        /* Where the windings between clusters might not fit in 16 bits, the row is one cluster. */
        do {
            int32_t own_end = scan->scratch.edges[(uint32_t)keys[next++]].end_pixel;
            end = MAX(end, own_end);
        } while (next < count && (key_place(keys[next]) < end || count > INT16_MAX));
        paint_cluster(pen, scan, keys + first, next - first, end);
    }
    paint_waiting(pen, scan, isa);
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
