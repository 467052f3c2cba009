/* How a job's items are numbered: by split, then by combination of the matrix, then by count. */
#pragma once

#include "pipeline/job/job.h"

/* Sets the slots of the index, the count and each axis. */
void sweep_locate(const Job *job, uint64_t index, Value *values);
/* By keying, for a scope's `keys`. NULL when memory runs out. */
const DrawKey *sweep_draw_keys(const Job *job, const Value *values, Arena *arena);

/* For a file that gathers items: how many of the outermost axes settle all that its path uses, directly or
 * through params. `split` counts as one. Fails if the path uses anything else that varies, or skips an axis,
 * since the items that share a path would then not lie together. */
bool sweep_outer_axes(const Job *job, const Uses *path_uses, Position at, uint32_t *axis_count, Error *error);

typedef struct {
    uint64_t first, end;
} ItemRange;

/* The items that agree with this one on the outermost `axis_count` axes; all of them for 0. */
ItemRange sweep_items_sharing(const Job *job, uint32_t axis_count, uint64_t index);
