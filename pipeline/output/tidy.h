/* Removes the state that a finished run or merge has made useless. */
#pragma once

#include "pipeline/output/folder.h"

/* Removes the parts of shards of another count than this run's, so that no merge can take them. */
void drop_other_parts(const Folder *folder);
/* After a run over all the items of its shard. */
void tidy_after_run(const Folder *folder);
void tidy_after_merge(const Folder *folder, uint64_t shard_count);
