#include "pipeline/output/commit.h"

#include "pipeline/output/leftovers.h"
#include "pipeline/output/prune.h"
#include "pipeline/output/tidy.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    Ledger *ledger;
    const CommitRequest *request;
    ManifestWriter writer;
    OutFile stamps;
    ParentCache parent;
    KeyTable paths; /* that this run has, if there is an older manifest to compare */
    ManifestReader old;
    ManifestEntry old_entry;
    bool has_old_entry, old_is_doubtful;
    Leftovers leftovers;
} Commit;

static bool describe(const Commit *commit, uint64_t slot, const Record *record, ManifestEntry *entry,
                     Error *error) {
    *entry = (ManifestEntry){.nbytes = record->nbytes,
                             .sha256 = record->sha256,
                             .index = record->index,
                             .count = record->count - 1,
                             .recipe = record->recipe};
    return commit->request->describe(commit->request->context, slot, record, entry, error);
}

static bool note_path(void *context, uint64_t slot, Record *record, Error *error) {
    Commit *commit = context;
    ManifestEntry entry;
    return describe(commit, slot, record, &entry, error) &&
           (key_table_put(&commit->paths, text_key(entry.path)) || fail_memory(error));
}

static bool advance_old(Commit *commit, Error *error) {
    do
        commit->has_old_entry = manifest_next(&commit->old, &commit->old_entry, error);
    while (!commit->has_old_entry && error->kind == ERROR_INPUT);
    return commit->has_old_entry || error->kind == ERROR_NONE;
}

static bool open_old(Commit *commit, Error *error) {
    const Folder *folder = commit->ledger->folder;
    if (folder->shard.count && selection_fills_shard(commit->request->selection))
        return true;
    if (!manifest_open_previous(&commit->old, folder, &commit->old_is_doubtful, error))
        return error->kind == ERROR_INPUT;
    return for_each_record(commit->ledger->journal, 0, note_path, commit, error) &&
           advance_old(commit, error);
}

static bool add_stamp(void *context, uint64_t slot, Record *record, Error *error) {
    (void)slot;
    return writer_put(out_file_writer(&((Commit *)context)->stamps), record, sizeof *record, error);
}

/* An older entry stays if this run was not about its item. */
static bool settle_old_entry(Commit *commit, Error *error) {
    const ManifestEntry *entry = &commit->old_entry;
    const Selection *selection = commit->request->selection;
    if (key_table_find(&commit->paths, text_key(entry->path)))
        return true;
    if (entry_gathers(entry->kind) || entry->index < selection->first_item ||
        entry->index >= selection->end_item || selection_has_item(selection, entry->index)) {
        if (!commit->ledger->folder->shard.count)
            leftovers_add(&commit->leftovers, entry);
        return true;
    }
    if (commit->old_is_doubtful && !ledger_confirm(commit->ledger, &commit->parent, entry, error))
        return error->kind == ERROR_INPUT;
    const Record *known = key_table_find(&commit->ledger->known, entry->recipe);
    Record record = known ? *known : (Record){0};
    return manifest_writer_add(&commit->writer, entry, commit->old.line, error) &&
           add_stamp(commit, 0, &record, error);
}

static bool settle_old_before(Commit *commit, uint64_t index, Error *error) {
    while (commit->has_old_entry &&
           (commit->old_entry.index < index || entry_gathers(commit->old_entry.kind)))
        if (!settle_old_entry(commit, error) || !advance_old(commit, error))
            return false;
    return true;
}

static bool add_entry(void *context, uint64_t slot, Record *record, Error *error) {
    Commit *commit = context;
    ManifestEntry entry;
    return describe(commit, slot, record, &entry, error) &&
           (entry_gathers(entry.kind) || settle_old_before(commit, record->index, error)) &&
           manifest_writer_add(&commit->writer, &entry, NULL, error);
}

static bool place_if_staged(void *context, uint64_t slot, Record *record, Error *error) {
    Commit *commit = context;
    if (record->stamp)
        return true;
    const Folder *folder = commit->ledger->folder;
    ManifestEntry entry;
    const char *name = NULL;
    int parent = describe(commit, slot, record, &entry, error)
                     ? open_parent(folder, &commit->parent, entry.path, true, &name, error)
                     : -1;
    if (parent < 0)
        return false;
    if (renameat(folder->work, staged_name(record->recipe).text, parent, name) != 0)
        return fail_system(error, "cannot replace %s/%s", folder->path, entry.path);
    record->stamp = record_stamp(record, stamp_of(parent, name));
    return ledger_note(commit->ledger, slot, record, 1, error);
}

/* Nothing may vouch for a file while it is replaced, nor for the new one until that is on disk. */
static bool replace_files(Commit *commit, Error *error) {
    Folder *folder = commit->ledger->folder;
    drop_other_parts(folder);
    unlinkat(folder->state, part_name(folder->shard).text, 0);
    return manifest_retire(folder, error) &&
           for_each_record(commit->ledger->journal, 0, place_if_staged, commit, error) &&
           folder_sync(folder, error);
}

static struct timespec file_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

/* File times move in ticks, so a change within the tick of our last write would leave its stamp as it was. */
static void wait_for_next_tick(struct timespec last_write) {
    for (int tries = 0; tries < 40 && file_clock().tv_nsec == last_write.tv_nsec; tries++)
        nanosleep(&(struct timespec){0, 250000}, NULL);
}

static bool covers_all(const CommitRequest *request) {
    return selection_fills_shard(request->selection) && !request->header.failed_count;
}

static bool write_stamps(Commit *commit, Error *error) {
    const Folder *folder = commit->ledger->folder;
    Seal seal = seal_make(folder, commit->request->header.job, covers_all(commit->request));
    OutFile *stamps = &commit->stamps;
    if (!for_each_record(commit->ledger->journal, 0, add_stamp, commit, error) ||
        !out_file_close(stamps, error))
        return false;
    /* The seal goes in last, over the blank that held its place. */
    int file = openat(folder->work, stamps->temp.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    bool ok = file >= 0 && write_fully_at(file, &seal, sizeof seal, 0);
    ok = (file >= 0 && close(file) == 0 && ok) ||
         fail_system(error, "cannot write in %s/" STATE_FOLDER_NAME, folder->path);
    return ok && out_file_move(stamps, folder->state, tagged_name(STAMPS_PREFIX, folder->shard).text, error);
}

/* Stamps only spare reading, so the set is whole without them. */
static void try_to_write_stamps(Commit *commit) {
    Error fault;
    if (!write_stamps(commit, &fault))
        report(commit->request->reporter, SEVERITY_WARNING, NOWHERE,
               "%s; the set is complete, but the next run will have to read it", fault.text);
}

/* After a run with --only, what an interrupted run finished elsewhere is still worth keeping. */
static bool tidy_state(const Ledger *ledger, const CommitRequest *request, Error *error) {
    Folder *folder = ledger->folder;
    Pruning pruning = {request->pruned_count && !request->header.failed_count,
                       selection_fills_shard(request->selection), ledger->journal_name.text, request->inputs};
    bool is_as_before =
        ledger->covers_all && !ledger->changed && !request->header.failed_count && !pruning.deletes;
    bool ok =
        folder->shard.count || is_as_before || prune_leftovers(folder, &pruning, request->reporter, error);
    if (request->pruned_count)
        *request->pruned_count = pruning.deleted_count;
    if (selection_fills_shard(request->selection))
        tidy_after_run(folder);
    else if (!folder->shard.count)
        unlinkat(folder->state, RETIRED_NAME, 0);
    unlinkat(folder->work, ledger->journal_name.text, 0);
    return ok;
}

bool ledger_commit(Ledger *ledger, const CommitRequest *request, Error *error) {
    bool nothing_new = ledger->settled && !ledger->changed && !request->header.failed_count;
    if (nothing_new && (ledger->covers_all || !selection_fills_shard(request->selection)))
        return tidy_state(ledger, request, error);
    Commit commit = {.ledger = ledger,
                     .request = request,
                     .paths = {.record_nbytes = sizeof(uint64_t)},
                     .leftovers = {ledger->folder}};
    struct timespec last_write = file_clock();
    bool ok = manifest_writer_start(&commit.writer, ledger->folder, &request->header, error) &&
              out_file_start(&commit.stamps, ledger->folder, STATE_FOLDER_NAME, error) &&
              writer_put(out_file_writer(&commit.stamps), &(Seal){0}, sizeof(Seal), error) &&
              open_old(&commit, error) && for_each_record(ledger->journal, 0, add_entry, &commit, error) &&
              settle_old_before(&commit, UINT64_MAX, error) && manifest_writer_close(&commit.writer, error) &&
              folder_sync(ledger->folder, error);
    if (ok) {
        leftovers_store(&commit.leftovers);
        leftovers_keep_parts(ledger->folder, &request->header.job);
    }
    if (ok && ledger->has_staged) {
        ok = replace_files(&commit, error);
        last_write = file_clock();
    }
    ok = ok && manifest_writer_install(&commit.writer, error);
    if (ok)
        try_to_write_stamps(&commit);
    manifest_writer_free(&commit.writer);
    out_file_free(&commit.stamps);
    parent_cache_free(&commit.parent);
    key_table_free(&commit.paths);
    manifest_close(&commit.old);
    leftovers_free(&commit.leftovers);
    if (!ok)
        return false;
    ok = tidy_state(ledger, request, error);
    if (!request->header.failed_count && !request->pruned_count)
        leftovers_report(&commit.leftovers, request->reporter);
    wait_for_next_tick(last_write);
    return ok;
}
