#pragma once

#include "pipeline/base/error.h"
#include "pipeline/base/pool.h"

/* `how` is "missing", "changed" or "unreadable". */
typedef void DifferenceNote(void *context, const char *path, const char *how);

/* Reads every file that the folder's manifest lists. False if the manifest itself is at fault. */
bool verify_folder(const char *folder, Pool *pool, DifferenceNote *note, void *context, uint64_t *file_count,
                   const Reporter *reporter, Error *error);
