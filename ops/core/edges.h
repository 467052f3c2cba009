/* The kernel body of every straight-sided shape: a list of edges. */
#pragma once

#include "ops/core/scan.h"

/* From (x, top) down to (x + dx, bottom). Two shapes that share an edge store it alike, whichever way they
 * run. */
typedef struct {
    int64_t x, dx, top, bottom, winding;
} Edge;

/* The edges follow. */
typedef struct {
    int32_t count;
    int32_t winding_mask; /* a point is inside if its winding number has one of these bits */
} EdgeList;

/* The first coordinate on the level line that is on the edge or right of it. Exact. */
KERNEL_FN int64_t edge_crossing(const Edge *edge, int64_t y) {
    int64_t down = y - edge->top;
    int64_t height = edge->bottom - edge->top;
    if (height < INT32_MAX && edge->dx < INT32_MAX && edge->dx > -INT32_MAX)
        return edge->x + ceil_div(down * edge->dx, height);
    /* The product needs up to 82 bits. An estimate is off by little, so its remainder fits in 64. */
    int64_t estimate = (int64_t)((double)down * (double)edge->dx / (double)height);
    int64_t remainder =
        (int64_t)((uint64_t)down * (uint64_t)edge->dx - (uint64_t)estimate * (uint64_t)height);
    return edge->x + estimate + ceil_div(remainder, height);
}

/* Walks from crossing to crossing, so that it needs no list of them. */
KERNEL_FN Interval edges_next_inside(const void *args, int64_t y, Interval within) {
    const EdgeList *list = (const EdgeList *)args;
    const Edge *edges = (const Edge *)(const void *)(list + 1);
    int64_t start = within.end;
    for (int64_t x = within.start; x < within.end;) {
        int64_t winding = 0;
        int64_t next = within.end;
        for (const Edge *edge = edges; edge < edges + list->count; edge++) {
            if (y < edge->top || y >= edge->bottom)
                continue;
            int64_t crossing = edge_crossing(edge, y);
            if (crossing <= x)
                winding += edge->winding;
            else
                next = MIN(next, crossing);
        }
        if (winding & list->winding_mask)
            start = MIN(start, x);
        else if (start < x)
            return interval_make(start, x);
        x = next;
    }
    return interval_make(start, within.end);
}

KERNEL_FN void edges_row(const void *args, const Brush *brush) {
    scan_shape(brush, edges_next_inside, args);
}
