#pragma once

#include "pipeline/base/key_table.h"
#include "pipeline/output/folder.h"

typedef struct {
    bool deletes;
    bool clears_journals;    /* so what unfinished runs wrote must be remembered now */
    const char *own_journal; /* in the work folder; may be NULL */
    const KeyTable *inputs;  /* the file_identity of those to spare; may be NULL */
    uint64_t deleted_count;  /* the result */
} Pruning;

/* Once the whole folder's manifest is in place. Deletes the leftovers that are as they were written, or else
 * gathers their lists into one. It can fail only if it deletes. */
bool prune_leftovers(Folder *folder, Pruning *pruning, const Reporter *reporter, Error *error);
