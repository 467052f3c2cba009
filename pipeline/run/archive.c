/* A tar shard, to which claims add their members in order. */
#include "pipeline/item/shared_paths.h"
#include "pipeline/output/tar.h"
#include "pipeline/run/gathering.h"

#include <stdlib.h>

struct Archive {
    uint64_t ordinal;
    pthread_mutex_t lock; /* for the decision */
    bool decided, wanted, replaces;
    Buffer path;
    Record record;
    Turnstile turn; /* for the rest */
    OutFile file;
    BackloggedFile unhashed;
    Hasher recipe; /* of the items so far */
    uint64_t item_count;
    Spool entries; /* for gathered files, which take them after those of earlier archives */
    bool lost_entries;
    atomic_bool broken;
};

Archive *archive_create(uint64_t ordinal) {
    Archive *archive = calloc(1, sizeof *archive);
    if (archive)
        *archive = (Archive){.ordinal = ordinal, .lock = PTHREAD_MUTEX_INITIALIZER, .turn = TURNSTILE_START};
    return archive;
}

void archive_free(Run *run, Archive *archive) {
    if (!archive)
        return;
    hash_backlog_settle(&run->backlog, &archive->unhashed);
    out_file_free(&archive->file);
    buffer_free(&archive->path);
    spool_free(&archive->entries);
    free(archive);
}

/* Fills in the record as a run without faults would. A fault is left for the rendering to report. */
static bool predict_record(Worker *worker, Archive *archive, uint64_t item_count) {
    const Run *run = worker->run;
    const Job *job = run->job;
    Item *item = &worker->pending[0].item;
    Hasher hasher = archive->recipe;
    Error ignored;
    for (uint64_t i = 0; i < item_count; i++) {
        if (run->status->cancelled || !item_load(item, job, archive->record.index + i, &ignored) ||
            !item_find_recipes(item, &ignored))
            return false;
        for (uint32_t sink = 0; sink < job->sink_count; sink++)
            if (!job->sinks[sink].gathers)
                hasher_add_whole(&hasher, item->outputs[sink].recipe);
    }
    archive->record.recipe = hasher_finish_key(&hasher);
    archive->record.count = (uint32_t)item_count + 1;
    return true;
}

static bool decide(Worker *worker, Archive *archive, Error *error) {
    Run *run = worker->run;
    ItemRange items = selection_unit(run->selection, archive->ordinal);
    Found found = FOUND_NOTHING;
    if (!archive_path_of(run->job, items.first, &worker->pending[0].item, &archive->path, error))
        return false;
    const char *path = buffer_text(&archive->path);
    archive->record.index = (uint32_t)items.first;
    hasher_start(&archive->recipe);
    hasher_add_text(&archive->recipe, path);
    if (!result_find(run, &worker->parent, path, &found, error))
        return false;
    if (found == FOUND_OTHER && !run->options->force &&
        predict_record(worker, archive, items.end - items.first) &&
        !result_check(run, &worker->parent, path, &archive->record, &found, error))
        return false;
    if (found == FOUND_INTACT)
        return ledger_note(&run->ledger, gathered_count(run) + archive->ordinal, &archive->record, 1, error);
    archive->replaces = found == FOUND_OTHER;
    archive->unhashed.hasher = &archive->file.hasher;
    archive->wanted = out_file_start(&archive->file, run->folder, path, error);
    return archive->wanted;
}

bool archive_wants_items(Worker *worker) {
    Archive *archive = worker->claim.archive;
    Error error;
    pthread_mutex_lock(&archive->lock);
    if (!archive->decided && !decide(worker, archive, &error))
        run_fail(worker->run, &error, 1);
    archive->decided = true;
    bool wanted = archive->wanted && !archive->broken;
    pthread_mutex_unlock(&archive->lock);
    return wanted;
}

static bool finish(Worker *worker, Archive *archive, Error *error) {
    Run *run = worker->run;
    archive->record.recipe = hasher_finish_key(&archive->recipe);
    /* Under --keep-going an archive may lack items. Its recipe then matches nothing, so it is tried again. */
    ItemRange items = selection_unit(run->selection, archive->ordinal);
    if (archive->item_count < items.end - items.first)
        archive->record.recipe = ~archive->record.recipe;
    archive->record.count = (uint32_t)archive->item_count + 1;
    return tar_finish(out_file_writer(&archive->file), error) &&
           result_publish(run, &worker->parent, &archive->file, archive->replaces,
                          gathered_count(run) + archive->ordinal, &archive->record, error);
}

static void add_recipes(const Worker *worker, Archive *archive) {
    const Job *job = worker->run->job;
    for (size_t i = 0; i < (worker->claim.end - worker->claim.first) * job->sink_count; i++)
        if (!job->sinks[i % job->sink_count].gathers)
            hasher_add_whole(&archive->recipe, worker->records[i].recipe);
}

static bool add_members(Worker *worker, Archive *archive, Error *error) {
    HashBacklog *backlog = &worker->run->backlog;
    Spool *members = &worker->ordered;
    if (backlog->most_nbytes && !members->spilled_nbytes && !worker->claim.ends_archive)
        return out_file_write_unhashed(&archive->file, &members->held, error) &&
               hash_backlog_add(backlog, &archive->unhashed, &members->held, error);
    hash_backlog_settle(backlog, &archive->unhashed);
    return spool_drain(members, out_file_writer(&archive->file), error);
}

void archive_take_claim(Worker *worker) {
    const Claim *claim = &worker->claim;
    Archive *archive = claim->archive;
    Error error;
    turnstile_enter(&archive->turn, claim->ticket);
    archive->item_count += worker->items_whole;
    if (archive->wanted)
        add_recipes(worker, archive);
    if (worker->ordered_broken)
        archive->broken = true;
    if (archive->wanted && !archive->broken &&
        !(add_members(worker, archive, &error) &&
          (!claim->ends_archive || finish(worker, archive, &error)))) {
        archive->broken = true;
        run_fail(worker->run, &error, 1);
    }
    archive->entries.folder = worker->run->folder;
    if (!archive->lost_entries && !spool_drain(&worker->entries, spool_writer(&archive->entries), &error)) {
        archive->lost_entries = true;
        spool_clear(&archive->entries);
        run_abort(worker->run, &error);
    }
    turnstile_leave(&archive->turn);
    if (!claim->ends_archive) {
        hash_backlog_work(&worker->run->backlog);
        return;
    }
    if (worker->run->gathering)
        gathering_hand_in(worker->run, archive->ordinal, &archive->entries, claim->end);
    archive_free(worker->run, archive);
}
