/* What is known of the files in an output folder, so that a run redoes only what it must.
 *
 * A file is intact if it has the digest that its recipe last gave. Reading it is spared when its stamp
 * (inode, size and times) is one that a finished run stored after syncing. A run that did not finish leaves a
 * journal, whose files are always read. A file that would replace another waits in the work folder until the
 * commit. */
#pragma once

#include "pipeline/base/key_table.h"
#include "pipeline/output/manifest_reader.h"
#include "pipeline/output/out_file.h"
#include "pipeline/output/stamp.h"

typedef struct {
    uint64_t recipe;
    uint64_t stamp; /* 0 if the file is staged, or not to be trusted unread */
    uint64_t nbytes;
    Digest sha256;
    uint32_t index;
    uint32_t count; /* 1 + the items in an archive or a gathered file; 0 for no record */
} Record;

/* The start of a stamps file. Records follow. */
typedef struct {
    uint64_t magic;
    uint64_t manifest_stamp, sums_stamp;
    Digest job;
    uint64_t covers_all; /* the run had no --only and no failure */
} Seal;

#define SEAL_MAGIC UINT64_C(0x317370616d617473)

/* For the manifest, or the shard's part, as it is now. */
Seal seal_make(const Folder *folder, Digest job, uint64_t covers_all);
/* What a record stores of its file's stamp. */
uint64_t record_stamp(const Record *record, uint64_t file_stamp);

typedef struct {
    Folder *folder;
    KeyTable known; /* of Record, by recipe; read-only once loaded */
    bool has_manifest;
    bool settled; /* the manifest is as the last run of this job left it */
    bool covers_all;
    int journal; /* this run's results, each in its own slot */
    ShortName journal_name;
    atomic_bool changed, has_staged;
} Ledger;

/* Fails unless new files can take the places of the manifest, SHA256SUMS and the shard's part. Removes a
 * damaged part. */
bool manifest_check_replaceable(const Folder *folder, Error *error);
/* ledger_close follows either way. */
bool ledger_open(Ledger *ledger, Folder *folder, const Job *job, const Selection *selection,
                 const Reporter *reporter, Error *error);
/* Knows only the stamps of one shard, and serves only ledger_confirm. */
bool ledger_open_stamps(Ledger *ledger, Folder *folder, Shard shard, Error *error);
void ledger_close(Ledger *ledger);

typedef enum { FOUND_NOTHING, FOUND_OTHER, FOUND_INTACT } Found;

/* Takes `record` with its recipe, index and count, and fills in the rest if the file is intact. */
bool ledger_check(Ledger *ledger, ParentCache *cache, const char *path, bool force, Record *record,
                  Found *found, Error *error);
/* Gives a closed file its name, or stages it, and stamps the record. */
bool ledger_publish(Ledger *ledger, ParentCache *cache, OutFile *file, bool replaces, Record *record,
                    Error *error);
bool ledger_note(Ledger *ledger, uint64_t first_slot, const Record *records, size_t count, Error *error);

/* Whether the file is still as the entry says. If it is missing or changed, the error is ERROR_INPUT. */
bool ledger_confirm(const Ledger *ledger, ParentCache *cache, const ManifestEntry *entry, Error *error);
/* Reads the file, and finds the record of a run that wrote those bytes; NULL if there is none. */
bool ledger_identify(const Ledger *ledger, ParentCache *cache, const char *path, const Record **known,
                     Error *error);
/* For --only: the gathered files that the previous manifest lists. The caller frees the table. */
bool ledger_read_listed(const Ledger *ledger, KeyTable *listed, Error *error);
/* Notes a file as it was listed there, if it was and still is so. */
bool ledger_keep_listed(Ledger *ledger, ParentCache *cache, const KeyTable *listed, const char *path,
                        uint64_t slot, Error *error);
ShortName staged_name(uint64_t recipe);

typedef bool RecordVisitor(void *context, uint64_t slot, Record *record, Error *error);
/* Visits the records that are there, from `offset` on. */
bool for_each_record(int file, uint64_t offset, RecordVisitor *visit, void *context, Error *error);
