/* The checks that need items, made before anything is written. */
#pragma once

#include "pipeline/item/item.h"
#include "pipeline/item/selection.h"

#include <stdatomic.h>

/* Refuses clashing paths, and a fault that every item has. Leaves a prepared item in `sample`. */
bool preflight(const Job *job, const Selection *selection, Item *sample, const Reporter *reporter);
/* Tries items spread over the job, for faults that only some have. `tried` gets how many. */
bool check_items(const Job *job, const Reporter *reporter, uint64_t *tried);
/* Warns of a prepared item's rows that are too long for encoder 1, unless `warned` is set, and sets it. */
void warn_of_encoder_cliff(const Item *item, atomic_bool *warned, const Reporter *reporter);
