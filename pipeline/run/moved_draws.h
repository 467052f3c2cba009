/* By default, version 1 keys draws by the index, so a new matrix value changes files that keep their names.
 */
#pragma once

#include "pipeline/item/item.h"
#include "pipeline/output/folder.h"

/* For an output that is about to replace another file. Only the run's first call looks. */
void warn_of_moved_draws(const Item *item, uint32_t sink, const Folder *folder, atomic_bool *has_looked,
                         const Reporter *reporter);
