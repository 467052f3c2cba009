/* Ends a run: writes the manifest from the journal, and puts the staged files in their places. */
#pragma once

#include "pipeline/output/ledger.h"

/* Fills in what a record does not hold: the entry's kind, path and params. They last until the next call. */
typedef bool Describer(void *context, uint64_t slot, const Record *record, ManifestEntry *entry,
                       Error *error);

typedef struct {
    ManifestHeader header;
    const Selection *selection;
    Describer *describe;
    void *context;
    const Reporter *reporter;
    uint64_t *pruned_count; /* NULL unless leftovers should be deleted */
    const KeyTable *inputs; /* see Pruning */
} CommitRequest;

bool ledger_commit(Ledger *ledger, const CommitRequest *request, Error *error);
