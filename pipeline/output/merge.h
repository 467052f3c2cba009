#pragma once

#include "pipeline/base/error.h"
#include "pipeline/base/pool.h"

typedef struct {
    uint64_t shard_count, file_count, nbytes, pruned_count;
} MergeTotals;

/* Joins the shards' parts into the manifest, SHA256SUMS and gathered files of an unsharded run. */
bool merge_shards(const char *path, bool prunes, Pool *pool, const Reporter *reporter, MergeTotals *totals,
                  Error *error);
