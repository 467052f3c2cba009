/* What becomes of a finished file: it goes into the ledger, or is compared with the manifest. */
#include "pipeline/item/labels.h"
#include "pipeline/item/shared_paths.h"
#include "pipeline/output/commit.h"
#include "pipeline/run/gathering.h"

typedef struct {
    uint64_t key;
    Digest sha256;
    bool seen;
} Expected;

bool result_check(Run *run, ParentCache *parent, const char *path, Record *record, Found *found,
                  Error *error) {
    *found = FOUND_NOTHING;
    if (run->folder && !ledger_check(&run->ledger, parent, path, run->options->force, record, found, error))
        return false;
    if (*found == FOUND_INTACT)
        run->status->skipped++;
    return true;
}

bool result_find(Run *run, ParentCache *parent, const char *path, Found *found, Error *error) {
    *found = FOUND_NOTHING;
    return !run->folder || ledger_check(&run->ledger, parent, path, true, &(Record){0}, found, error);
}

static void note_difference(Run *run, const char *path, const char *how) {
    run->options->note_difference(run->options->difference_context, path, how);
}

bool result_publish(Run *run, ParentCache *parent, OutFile *file, bool replaces, uint64_t slot,
                    Record *record, Error *error) {
    if (!out_file_finish(file, error))
        return false;
    record->nbytes = file->nbytes;
    record->sha256 = file->digest;
    if (run->options->compares) {
        Expected *expected = key_table_find(&run->expected, text_key(file->path));
        if (expected)
            expected->seen = true;
        if (!expected || !digest_equal(&expected->sha256, &file->digest))
            note_difference(run, file->path, expected ? "changed" : "unlisted");
    } else if (!ledger_publish(&run->ledger, parent, file, replaces, record, error) ||
               !ledger_note(&run->ledger, slot, record, 1, error)) {
        return false;
    }
    run->status->written++;
    run->status->nbytes += file->nbytes;
    return true;
}

static bool is_covered(const Run *run, const ManifestEntry *entry) {
    bool whole = run->selection->item_count == run->job->item_count;
    return whole || (!entry_gathers(entry->kind) && selection_has_item(run->selection, entry->index));
}

/* The first pass learns the digests; the second names what the run did not make. */
static bool read_expected(Run *run, bool learning, Error *error) {
    ManifestReader reader;
    ManifestEntry entry;
    bool ok = manifest_open_in(&reader, run->options->out, error);
    while (ok && manifest_next(&reader, &entry, error)) {
        if (!is_covered(run, &entry))
            continue;
        Expected *expected = key_table_put(&run->expected, text_key(entry.path));
        ok = expected || fail_memory(error);
        if (ok && learning)
            expected->sha256 = entry.sha256;
        else if (ok && !expected->seen)
            note_difference(run, entry.path, "not made");
    }
    manifest_close(&reader);
    return ok && error->kind == ERROR_NONE;
}

bool expected_load(Run *run, Error *error) {
    run->expected.record_nbytes = sizeof(Expected);
    return read_expected(run, true, error);
}

bool expected_report_unseen(Run *run, Error *error) {
    return read_expected(run, false, error);
}

typedef struct {
    const Run *run;
    Item item;
    bool has_item;
    Buffer text;
} Description;

static bool describe(void *context, uint64_t slot, const Record *record, ManifestEntry *entry, Error *error) {
    Description *description = context;
    const Run *run = description->run;
    const Job *job = run->job;
    if (slot < gathered_count(run)) {
        gathered_describe(run, BUFFER_ITEMS(&run->gathered, GatheredFile) + slot, entry);
        return true;
    }
    if (job->archive_items) {
        entry->kind = ENTRY_ARCHIVE;
        bool ok = archive_path_of(job, record->index, &description->item, &description->text, error);
        entry->path = buffer_text(&description->text);
        return ok;
    }
    if (!description->has_item || description->item.index != record->index) {
        if (!item_load(&description->item, job, record->index, error))
            return false;
        buffer_clear(&description->text);
        labels_put_params(&description->text, job, description->item.values);
        description->has_item = true;
    }
    entry->path = description->item.outputs[(slot - gathered_count(run)) % job->sink_count].path;
    entry->params = buffer_text(&description->text);
    return !description->text.failed || fail_memory(error);
}

bool results_commit(Run *run, Error *error) {
    Description description = {.run = run};
    KeyTable inputs = {.record_nbytes = sizeof(uint64_t)};
    CommitRequest request = {{run->job->digest, run->job->item_count, (uint64_t)run->job->rules->encoder,
                              run->options->shard, run->status->failed},
                             run->selection,
                             describe,
                             &description,
                             run->options->reporter,
                             run->options->prunes ? &run->status->pruned : NULL,
                             &inputs};
    bool ok =
        (!run->options->prunes || input_cache_identify(run->job->inputs, &inputs) || fail_memory(error)) &&
        ledger_commit(&run->ledger, &request, error);
    key_table_free(&inputs);
    item_free(&description.item);
    buffer_free(&description.text);
    return ok;
}
