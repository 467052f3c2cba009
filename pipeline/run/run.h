/* Renders a selection of a job's items. */
#pragma once

#include "pipeline/item/selection.h"
#include "pipeline/renderer/options.h"

#include <stdatomic.h>

typedef struct {
    const char *out;
    Shard shard;
    RendererOptions renderer;
    bool force, keep_going;
    bool prunes;   /* deletes what this run or an earlier one left out of the manifest */
    bool compares; /* writes nothing, and compares with the manifest in `out` */
    Trace *trace;
    const Reporter *reporter;
    /* For `compares`: gets each file that differs. */
    void (*note_difference)(void *context, const char *path, const char *how);
    void *difference_context;
} RunOptions;

enum { PROGRESS_PER_ITEM = 1024 };

/* Another thread may read this, and set `cancelled`, while the run goes on. */
typedef struct {
    atomic_uint_fast64_t progress;
    atomic_uint_fast64_t written, skipped, failed; /* files */
    atomic_uint_fast64_t nbytes;                   /* written */
    _Atomic(const char *) backend;                 /* NULL if the one asked for did not start */
    atomic_bool committed;                         /* the manifest is up to date */
    atomic_bool holds_folder;                      /* the temporary files there are this run's */
    atomic_bool cancelled;
    uint64_t pruned; /* files; set at the end */
} RunStatus;

/* `sample` is any prepared item. Faults go to the reporter. */
bool run_job(const Item *sample, const Selection *selection, const RunOptions *options, RunStatus *status);
/* For a process that must end while its run goes on: removes the run's temporary files. */
void run_abandon(const RunOptions *options, const RunStatus *status);
