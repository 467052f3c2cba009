/* The rule of `avoid`: whether a box keeps clear of those that were placed before it. */
#pragma once

#include "ops/core/transform.h"
#include "pipeline/base/buffer.h"
#include "pipeline/surface/layout.h"

/* In pixels, on the image or off it. */
typedef struct {
    Point low, high;
} Extents;

/* 1, 0 and 1 set no limit. */
typedef struct {
    double overlap, distance, outside;
} Clearance;

/* The boxes so far, binned in a grid over the image so that a test looks only at those nearby.
 * Zeroed at first. */
typedef struct {
    Format image;
    int32_t across, down;
    double cells_per_pixel;
    Buffer boxes, marks, lists, links;
} Placement;

/* These two return false when memory runs out. */
bool placement_start(Placement *placement, Format image, uint32_t most_boxes);
bool placement_add(Placement *placement, Extents box, uint32_t mark);
/* Takes back the boxes that were added with this mark or a later one. */
void placement_forget_from(Placement *placement, uint32_t mark);
bool placement_fits(const Placement *placement, Extents box, Clearance clearance);
void placement_free(Placement *placement);
