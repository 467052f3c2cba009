/* What a chunk of an object mask becomes when labels read it: a RunsHeader, then `count_count` counts of
 * uint64_t, then MaskRuns. The row 0 0 7 7 7 0 is the runs {0, 0}, {2, 7} and {5, 0}. */
#pragma once

#include "pipeline/base/portable.h"

/* A run starts at each multiple of this in a row, so that 16 bits hold its start. */
enum { RUN_SEGMENT = 65536 };

typedef struct {
    uint16_t x, value;
} MaskRun;

/* The first chunk of a band has the band's counts, by object; see plan/tally.h. The others have none. */
typedef struct {
    uint64_t count_count;
} RunsHeader;

KERNEL_FN size_t runs_offset(size_t count_count) {
    return sizeof(RunsHeader) + count_count * sizeof(uint64_t);
}

KERNEL_FN size_t runs_bound(size_t count_count, int32_t width, int32_t row_count) {
    return runs_offset(count_count) + (size_t)width * (size_t)row_count * sizeof(MaskRun);
}
