/* How to cut an item into bands. Each band repeats some work, mostly the halo of rows that its filters read:
 *
 *     a band's bytes = repeated + (whole - repeated) / count
 *
 * Many small bands take the least memory, and few large ones the least time. */
#pragma once

#include "pipeline/renderer/lanes.h"

typedef struct {
    uint64_t count;
    size_t nbytes;       /* of each */
    size_t least_nbytes; /* of the thinnest band that there can be */
} BandSize;

/* In both, `rows` is room for one band's, by output. */
BandSize size_bands(Lane *lane, const Slice *whole, Rows *rows);
Slice cut_band(const Lane *lane, const Slice *whole, uint64_t band, uint64_t band_count, Rows *rows);
