/* What the parts of a run share. */
#pragma once

#include "pipeline/codec/container.h"
#include "pipeline/codec/dump_table.h"
#include "pipeline/item/regions.h"
#include "pipeline/output/ledger.h"
#include "pipeline/output/spool.h"
#include "pipeline/renderer/renderer.h"
#include "pipeline/run/run.h"

typedef struct Archive Archive;

/* What the manifest must know of a .jsonl file besides its record. */
typedef struct {
    uint64_t recipe_sum; /* of its items, where they read files */
    bool partial;
} LinesOutcome;

typedef struct {
    const Job *job;
    const Item *sample;
    const Selection *selection;
    const RunOptions *options;
    RunStatus *status;
    Renderer *renderer;
    Pool *pool;     /* the renderer's */
    Folder *folder; /* NULL if the run writes no file */
    Ledger ledger;
    KeyTable expected; /* of Expected, when comparing */

    /* Journal slots: the .jsonl files, then each archive, or each item's sinks. */
    uint32_t lines_file_count;
    Buffer lines_outcomes;
    bool has_item_sinks, has_stdout;

    pthread_mutex_t claim_lock;
    uint32_t claim_size;
    uint64_t claims_made, claim_count;
    uint64_t archives_at_once, claims_per_archive;
    Archive **open_archives;

    Turnstile stdout_turn;
    bool stdout_cut; /* guarded by the turnstile */
    atomic_bool stopping, has_item_fault, warned_of_cliff, looked_for_moved_draws;
    atomic_uint_fast64_t items_seen, items_wanted;
} Run;

/* A run of items that one thread takes. */
typedef struct {
    uint64_t ticket;     /* its turn in its archive, or on standard output */
    uint64_t first, end; /* places in the selection */
    Archive *archive;
    bool ends_archive;
} Claim;

/* One file of one item. */
typedef struct {
    bool wanted, replaces;
} Need;

typedef struct {
    Item item;
    Need *needs; /* by sink */
    Rows *rows;  /* by sink */
    uint64_t ordinal;
    uint32_t progress; /* reported so far */
} Pending;

/* One file on its way from pieces to its destination. */
typedef struct {
    Container container;
    OutFile file;
    Spool spool;
    DumpTable table;
    Regions regions;
    Buffer cells, text;
} Delivery;

typedef struct {
    Run *run;
    ParentCache parent;
    Pending *pending;
    Slice *slices;
    Delivery *deliveries; /* by sink */
    Record *records;      /* of the claim, by item and sink */
    Claim claim;
    Spool ordered;                           /* what the claim adds to its archive or to standard output */
    uint32_t items_whole, stdout_file_count; /* in the claim */
    bool ordered_broken;
    bool mid_item; /* some deliveries are open */
    Arena arena;
} Worker;

/* worker.c */
void work_until_done(void *context, size_t turn);
/* Reports a failure of some files, and stops the run unless it should keep going. */
void run_fail(Run *run, const Error *error, uint64_t file_count);
bool run_is_stopping(const Run *run);
void add_progress(Run *run, Pending *pending, uint32_t reached);

/* claims.c */
bool claims_start(Run *run, const Sizing *sizing, Error *error);
bool claim_next(Run *run, Claim *claim, Error *error);
void claims_end(Run *run);

/* delivery.c: renders and delivers what the first `count` pending items still want. */
bool deliver_pending(Worker *worker, size_t count, Error *error);
void delivery_free(Delivery *delivery);

/* results.c: a file's fate, whether the run writes it or compares it. */
bool result_check(Run *run, ParentCache *parent, const char *path, Record *record, Found *found,
                  Error *error);
/* Only whether some file is there, for when its recipe is dear to work out. */
bool result_find(Run *run, ParentCache *parent, const char *path, Found *found, Error *error);
bool result_publish(Run *run, ParentCache *parent, OutFile *file, bool replaces, uint64_t slot,
                    Record *record, Error *error);
bool expected_load(Run *run, Error *error);
bool expected_report_unseen(Run *run, Error *error);
bool results_commit(Run *run, Error *error);

/* archive.c */
Archive *archive_create(uint64_t ordinal);
/* False if the claim has nothing to render: the archive is intact, or has failed. */
bool archive_wants_items(Worker *worker);
void archive_take_claim(Worker *worker);
void archive_free(Archive *archive);

/* lines_file.c */
void write_lines_files(Run *run);
/* The entry's path, and in a shard what it is part of. The names go in `arena`. */
bool describe_lines_file(const Run *run, uint32_t number, Arena *arena, ManifestEntry *entry, Error *error);
