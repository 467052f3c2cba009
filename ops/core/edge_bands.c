#include "ops/core/edge_bands.h"

#include "ops/core/contour_edges.h"

enum { REPEATS_PER_EDGE = 3 };

/* Counted from the top of the bounds. */
static Rows rows_of_edge(const Edge *edge, Box bounds) {
    int64_t top = (edge->top + SUBPIXELS / 2) >> 8;
    int64_t bottom = first_pixel_from(edge->bottom + SUBPIXELS / 2);
    return (Rows){(int32_t)CLAMP(top, bounds.top, bounds.bottom) - bounds.top,
                  (int32_t)CLAMP(bottom, bounds.top, bounds.bottom) - bounds.top};
}

static Rows bands_of_edge(const Edge *edge, Box bounds, int32_t shift) {
    Rows rows = rows_of_edge(edge, bounds);
    return rows.top < rows.bottom ? (Rows){rows.top >> shift, ((rows.bottom - 1) >> shift) + 1}
                                  : (Rows){0, 0};
}

/* A counting sort: each start first marks its band's end, and moves down as the band fills. */
static void sort_into_bands(const EdgeList *list, Box bounds, uint32_t *restrict starts) {
    const Edge *edges = edges_of(list);
    int32_t shift = list->band_shift;
    int32_t band_count = list->band_count;
    for (const Edge *edge = edges, *end = edges + list->count; edge < end; edge++) {
        Rows bands = bands_of_edge(edge, bounds, shift);
        starts[bands.top]++;
        starts[bands.bottom]--;
    }
    uint32_t size = 0;
    uint32_t total = 0;
    for (int32_t band = 0; band <= band_count; band++) {
        size += starts[band];
        starts[band] = total += size;
    }
    uint32_t *picks = starts + band_count + 1;
    for (uint32_t i = (uint32_t)list->count; i-- > 0;) {
        Rows bands = bands_of_edge(&edges[i], bounds, shift);
        if (bands.top == bands.bottom)
            continue;
        /* Most edges meet one band or two, and a branch could not tell which. */
        picks[--starts[bands.top]] = i;
        picks[starts[bands.bottom - 1] -= bands.bottom - 1 > bands.top] = i;
        for (int32_t band = bands.top + 1; band < bands.bottom - 1; band++)
            picks[--starts[band]] = i;
    }
}

bool edge_bands_add(Buffer *args, size_t list_offset, Box bounds) {
    EdgeList *list = (EdgeList *)(void *)(args->bytes + list_offset);
    int64_t count = list->count;
    if (count <= FEW_EDGES || box_is_empty(bounds))
        return true;
    /* The bands are as low as they can be while the lists stay in proportion to the edges. */
    int64_t row_total = bounds.bottom - bounds.top;
    for (const Edge *edge = edges_of(list); edge < edges_of(list) + count; edge++) {
        Rows rows = rows_of_edge(edge, bounds);
        row_total += rows.bottom - rows.top;
    }
    int32_t shift = 0;
    while (row_total >> shift > REPEATS_PER_EDGE * count)
        shift++;
    int32_t band_count = ((bounds.bottom - bounds.top - 1) >> shift) + 1;
    size_t most_picks = (size_t)((row_total >> shift) + 2 * count);
    size_t nbytes = round_up(((size_t)band_count + 1 + most_picks) * sizeof(uint32_t), 8);
    uint32_t *starts = buffer_extend(args, nbytes);
    if (!starts)
        return false;
    memset(starts, 0, nbytes);
    list = (EdgeList *)(void *)(args->bytes + list_offset);
    list->band_top = bounds.top;
    list->band_shift = shift;
    list->band_count = band_count;

    sort_into_bands(list, bounds, starts);
    args->size -= nbytes - round_up(((size_t)band_count + 1 + starts[band_count]) * sizeof(uint32_t), 8);
    return true;
}
