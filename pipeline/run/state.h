/* What the parts of a run share. */
#pragma once

#include "pipeline/base/sha256_lanes.h"
#include "pipeline/codec/container.h"
#include "pipeline/codec/dump_table.h"
#include "pipeline/item/regions.h"
#include "pipeline/output/hash_backlog.h"
#include "pipeline/output/ledger.h"
#include "pipeline/output/spool.h"
#include "pipeline/renderer/renderer.h"
#include "pipeline/run/run.h"

typedef struct Archive Archive;

typedef struct Gathering Gathering;

typedef enum {
    GATHER_NOTHING,  /* it is intact, or this run is not about it */
    GATHER_SELECTED, /* the entries of the selected items */
    GATHER_SPLICED,  /* those, among the others of the file that is there */
    GATHER_ALL,      /* --only cannot keep that file's entries, so a second pass makes them all */
} GatherTask;

/* See gathering.h. */
typedef struct {
    uint32_t sink;
    ItemRange all, items; /* the file's, and those in this shard */
    const char *path;     /* NULL if none of its items can be worked out */
    const char *into;     /* of a part: the whole file's path */
    FileFormat format;    /* of the whole file */
    GatherTask task;
    bool replaces;
    bool is_partial;     /* some entries are missing, or from an earlier run */
    uint64_t recipe_sum; /* of its items */
} GatheredFile;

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

    /* Journal slots: the gathered files, then each archive, or each item's sinks. */
    Buffer gathered;      /* of GatheredFile */
    Gathering *gathering; /* NULL while none is being written */
    bool is_second_pass;  /* which writes only those, for a selection of its own */
    Arena arena;
    uint32_t item_sink_count;
    bool has_stdout;

    pthread_mutex_t claim_lock;
    uint32_t claim_size;
    uint64_t claims_made, claim_count;
    uint64_t archives_at_once, claims_per_archive;
    Archive **open_archives;
    HashBacklog backlog; /* of the archives; it has no room if they are hashed as they are written */

    Turnstile stdout_turn;
    bool stdout_cut; /* guarded by the turnstile */
    atomic_bool stopping, has_item_fault, warned_of_cliff, looked_for_moved_draws;
    atomic_uint_fast64_t items_seen, items_wanted;
} Run;

static inline size_t gathered_count(const Run *run) {
    return BUFFER_COUNT(&run->gathered, GatheredFile);
}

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
    bool waits; /* see publishing.c; `file` is not used then */
    Spool spool;
    DumpTable table;
    Regions regions;
    Buffer cells, text, entry;
} Delivery;

enum { MAX_WAITING_FILES = 4 * HASH_LANES };

typedef struct {
    PartList bytes;
    size_t copy_start, copy_nbytes; /* in place of that, where nothing is lent */
    const Pending *pending;
    uint32_t sink;
} WaitingFile;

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
    bool wants_members; /* the claim has an archive that is being written */
    Spool entries;      /* what the claim adds to gathered files */
    bool mid_item;      /* some deliveries are open */
    WaitingFile waiting[MAX_WAITING_FILES];
    size_t waiting_count;
    Buffer copies; /* of waiting files */
    Arena arena;
} Worker;

/* worker.c */
void work_until_done(void *context, size_t turn);

/* status.c */
/* Reports a failure of some files, and stops the run unless it should keep going. */
void run_fail(Run *run, const Error *error, uint64_t file_count);
/* Stops it even then. */
void run_abort(Run *run, const Error *error);
bool run_is_stopping(const Run *run);
void add_progress(Run *run, Pending *items, size_t count, uint32_t reached);

/* claims.c */
bool claims_start(Run *run, const Sizing *sizing, Error *error);
bool claim_next(Run *run, Claim *claim, Error *error);
void claims_end(Run *run);

/* delivery.c: renders and delivers what the first `count` pending items still want. */
bool deliver_pending(Worker *worker, size_t count, Error *error);
void delivery_free(Delivery *delivery);

/* publishing.c */
bool publish_now(Worker *worker, OutFile *file, const Pending *pending, uint32_t sink, Error *error);
/* One file at a time. It waits for publish_waiting, which must come while its bytes are lent, or else before
 * the item is dropped. */
Writer waiting_file_start(Worker *worker, ByteRange lent);
void waiting_file_finish(Worker *worker, const Pending *pending, uint32_t sink);
/* A fault goes to run_fail. */
void publish_waiting(Worker *worker);
void publishing_free(Worker *worker);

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
/* False if the archive is intact, or has failed. */
bool archive_wants_items(Worker *worker);
void archive_take_claim(Worker *worker);
void archive_free(Run *run, Archive *archive);
