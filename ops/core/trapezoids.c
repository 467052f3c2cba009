#include "ops/core/trapezoids.h"

#include <math.h>

/* A list with more edges is mostly curves, which have a corner in every row. */
enum { MAX_EDGES = 128, MAX_CROSSED = 2 * MAX_TRAPEZOIDS, LEAST_ROWS = 3, WINDOW_ROWS = 64 };

/* An edge by its crossings of the run's first and last lines. */
typedef struct {
    const Edge *edge;
    int64_t upper, lower;
} Crossed;

/* A bit for each of 64 rows from `top` on in which an edge starts or ends. */
static uint64_t rows_with_corners(const EdgeList *list, int32_t top) {
    uint64_t corners = 0;
    for (const Edge *edge = edges_of(list); edge < edges_of(list) + list->count; edge++) {
        uint64_t first = (uint64_t)(((edge->top + SUBPIXELS / 2) >> 8) - top);
        uint64_t last = (uint64_t)(((edge->bottom + SUBPIXELS / 2) >> 8) - top);
        corners |= (uint64_t)(first < WINDOW_ROWS) << first % WINDOW_ROWS | (uint64_t)(last < WINDOW_ROWS)
                                                                                << last % WINDOW_ROWS;
    }
    return corners;
}

/* From left to right. Returns -1 if they are too many or too long. */
static int32_t list_crossed(const EdgeList *list, Rows rows, Crossed *crossed) {
    EdgeSet set = edges_near(list, rows.top, rows.top + 1);
    int32_t count = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        const Edge *edge = edge_in(set, i);
        if (!edge_spans(edge, first_subrow(rows.top)))
            continue;
        if (count == MAX_CROSSED || !edge_is_short(edge))
            return -1;
        Crossed next = {edge, edge_crossing(edge, first_subrow(rows.top)),
                        edge_crossing(edge, first_subrow(rows.bottom) - SUBROW_STEP)};
        int32_t place = count++;
        for (; place && crossed[place - 1].upper > next.upper; place--)
            crossed[place] = crossed[place - 1];
        crossed[place] = next;
    }
    return count;
}

/* Straight edges that are in order on the first and last lines are so between them. */
static bool pair_up(const EdgeList *list, Trapezoids *found) {
    Crossed crossed[MAX_CROSSED];
    int32_t count = list_crossed(list, found->rows, crossed);
    int32_t winding = 0;
    found->count = 0;
    for (int32_t i = 0; i < count; i++) {
        const Edge *edge = crossed[i].edge;
        bool enters = !(winding & list->winding_mask);
        /* Two trapezoids must keep a pixel apart, and as much again as one slants in a row. */
        int64_t gap = enters ? SUBPIXELS + 2 + (int64_t)(fabs(edge->slope) * SUBPIXELS) : 1;
        if (i &&
            (crossed[i].upper - crossed[i - 1].upper < gap || crossed[i].lower - crossed[i - 1].lower < gap))
            return false;
        winding += edge->winding;
        if (enters || !(winding & list->winding_mask)) {
            Edge *side = &found->sides[found->count][!enters];
            *side = *edge;
            side->winding = enters ? 1 : -1;
            side->of_hole = false;
            found->count += !enters;
        }
    }
    return count >= 0;
}

/* A run that fails often does so at one end, where edges meet, so its halves are tried too. */
static bool find_in_run(const EdgeList *list, Rows run, Trapezoids *found) {
    if (run.bottom - run.top < LEAST_ROWS)
        return false;
    found->rows = run;
    int32_t middle = (run.top + run.bottom) / 2;
    return pair_up(list, found) || find_in_run(list, (Rows){run.top, middle}, found) ||
           find_in_run(list, (Rows){middle, run.bottom}, found);
}

void trapezoids_find(const EdgeList *list, Rows rows, Trapezoids *found) {
    for (int32_t top = rows.top; list->count <= MAX_EDGES && top < rows.bottom; top += WINDOW_ROWS) {
        int32_t count = MIN(rows.bottom - top, WINDOW_ROWS);
        uint64_t corners = rows_with_corners(list, top);
        for (int32_t first = 0, end = 0; first < count; first = end + 1) {
            end = corners >> first ? first + __builtin_ctzll(corners >> first) : count;
            if (find_in_run(list, (Rows){top + first, top + MIN(end, count)}, found))
                return;
        }
    }
    found->rows = (Rows){rows.bottom, rows.bottom};
    found->count = 0;
}
