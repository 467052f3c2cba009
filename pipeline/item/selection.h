/* Which part of a job a run covers. It counts in units: items, or whole archives where the job has them.
 * Archives start afresh with each value of the outer axes in their path, so the last of each value may be
 * short. */
#pragma once

#include "pipeline/job/sweep.h"

typedef struct {
    uint64_t number, count; /* count is 0 in a run that is not sharded */
} Shard;

typedef struct {
    Buffer ranges;       /* what is selected: rising and apart */
    Buffer unit_starts;  /* where units start afresh, and the job's end */
    uint64_t unit_items; /* at most */
    uint64_t unit_count, item_count;
    uint64_t first_item, end_item; /* of the shard, whatever --only leaves of it */
} Selection;

/* `only` is a list as 3,10-19, or NULL. selection_free follows either way. */
bool selection_make(Selection *selection, const Job *job, const char *only, Shard shard, Error *error);
/* Just these items of the shard that `whole` is about, in any order. Its units are items. */
bool selection_of_items(Selection *selection, const Selection *whole, const ItemRange *items, size_t count,
                        Error *error);
void selection_free(Selection *selection);

/* The unit, or the item, that is `ordinal` places into the selection. */
ItemRange selection_unit(const Selection *selection, uint64_t ordinal);
uint64_t selection_item(const Selection *selection, uint64_t ordinal);
/* How many selected items come before this one. */
uint64_t selection_rank(const Selection *selection, uint64_t index);

static inline uint64_t selection_count_in(const Selection *selection, ItemRange items) {
    return selection_rank(selection, items.end) - selection_rank(selection, items.first);
}

static inline bool selection_has_item(const Selection *selection, uint64_t index) {
    return selection_count_in(selection, (ItemRange){index, index + 1}) > 0;
}

static inline bool selection_fills_shard(const Selection *selection) {
    return selection->item_count == selection->end_item - selection->first_item;
}
