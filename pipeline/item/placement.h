/* The rule of `avoid`: whether a box keeps clear of those that were placed before it. */
#pragma once

#include "ops/core/transform.h"
#include "pipeline/base/buffer.h"
#include "pipeline/surface/layout.h"

/* In pixels, on the image or off it. */
typedef struct {
    Point low, high;
} Extents;

static inline Extents extents_joined(Extents a, Extents b) {
    return (Extents){{MIN(a.low.x, b.low.x), MIN(a.low.y, b.low.y)},
                     {MAX(a.high.x, b.high.x), MAX(a.high.y, b.high.y)}};
}

/* 1, 0 and 1 set no limit. */
typedef struct {
    double overlap, distance, outside;
} Clearance;

/* The boxes so far, binned in a grid so that a test looks only at those nearby.
 * Zeroed at first. */
typedef struct {
    Format image;
    Point origin;
    int32_t across, down;  /* 0 while the boxes are too few for a grid */
    uint32_t next_binning; /* the count of boxes at which the grid is made again; 0 before the start */
    double cells_per_pixel;
    Buffer boxes, marks, lists, links;
} Placement;

/* Once, on a zeroed placement. */
void placement_start(Placement *placement, Format image);
/* False when memory runs out. */
bool placement_add(Placement *placement, Extents box, uint32_t mark);
/* Takes back the boxes that were added with this mark or a later one. */
void placement_forget_from(Placement *placement, uint32_t mark);
bool placement_fits(const Placement *placement, Extents box, Clearance clearance);
void placement_free(Placement *placement);
