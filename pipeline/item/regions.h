/* What an item's objects come to in one sink's image, worked out from the runs of their mask.
 *
 *     regions_start(&regions, item, sink);
 *     ... append each of the sink's pieces to regions.piece, and call regions_take_piece ...
 *     regions_finish(&regions, item, sink, error);
 */
#pragma once

#include "pipeline/item/item.h"

typedef struct {
    double x, y;
    bool seen;
} Keypoint;

typedef struct {
    const char *label;    /* as JSON */
    int32_t class_number; /* -1 if the job has no such class */
    Box box;              /* all 0 without a pixel */
    uint64_t area, area_alone;
    uint32_t first_keypoint, keypoint_count;
} Region;

typedef struct {
    int32_t start, end;
    uint32_t value;
} Span;

/* Zeroed at first; keeps its memory from item to item. */
typedef struct {
    Buffer piece;
    Buffer regions;   /* by object: number 1 is first */
    Buffer keypoints; /* of Keypoint */
    Buffer spans;     /* the mask's runs, but for those of 0 */
    Buffer row_ends;  /* of size_t: where each row's spans end */
    Buffer counts, orders;
    Format format;
} Regions;

void regions_start(Regions *regions, const Item *item, uint32_t sink);
bool regions_take_piece(Regions *regions, Error *error);
/* The labels last as long as the item's scene. */
bool regions_finish(Regions *regions, const Item *item, uint32_t sink, Error *error);
void regions_free(Regions *regions);

static inline uint32_t region_count(const Regions *regions) {
    return (uint32_t)BUFFER_COUNT(&regions->regions, Region);
}

static inline const Region *region_at(const Regions *regions, uint32_t place) {
    return BUFFER_ITEMS(&regions->regions, Region) + place;
}

static inline double region_visible(const Region *region) {
    return region->area ? (double)region->area / (double)region->area_alone : 0;
}

/* Whether it belongs among a detector's targets. */
static inline bool region_shows(const Region *region, double min_visible) {
    return region->area && region_visible(region) >= min_visible;
}

/* A row outside the mask has none. `count` gets how many. */
const Span *regions_row(const Regions *regions, int32_t y, size_t *count);
