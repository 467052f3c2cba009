/* The paths of files that hold many items: archives, and the files that gather. */
#pragma once

#include "pipeline/item/item.h"
#include "pipeline/job/sweep.h"

/* Loads the first of these items that has no fault. Otherwise the error is the first one's. */
bool item_load_any(Item *item, const Job *job, ItemRange items, Error *error);
/* Of the archive that holds the item. `scratch` is any item, and is loaded anew. */
bool archive_path_of(const Job *job, uint64_t index, Item *scratch, Buffer *path, Error *error);
/* Fails if two values of the outer axes, or two archives, give one path. */
bool check_shared_paths(const Job *job, Error *error);
