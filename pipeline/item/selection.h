/* Which part of a job a run covers. It counts in units: items, or whole archives where the job has them. */
#pragma once

#include "pipeline/job/job.h"

typedef struct {
    uint64_t number, count; /* count is 0 in a run that is not sharded */
} Shard;

typedef struct {
    uint64_t first, end;
    uint64_t before; /* selected units in earlier ranges */
} UnitRange;

typedef struct {
    Buffer ranges; /* rising and apart */
    uint64_t unit_items, unit_count, item_count;
    uint64_t job_items;
    uint64_t first_item, end_item; /* of the shard, whatever --only leaves of it */
} Selection;

/* `only` is a list as 3,10-19, or NULL. */
bool selection_make(Selection *selection, const Job *job, const char *only, Shard shard, Error *error);
void selection_free(Selection *selection);

/* The job's unit that is `ordinal` places into the selection. */
uint64_t selection_unit(const Selection *selection, uint64_t ordinal);
uint64_t selection_item(const Selection *selection, uint64_t ordinal);
uint64_t unit_item_count(const Selection *selection, uint64_t unit);
bool selection_has_item(const Selection *selection, uint64_t index);

static inline bool selection_fills_shard(const Selection *selection) {
    return selection->item_count == selection->end_item - selection->first_item;
}
