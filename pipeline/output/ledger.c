#include "pipeline/output/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

uint64_t record_stamp(const Record *record, uint64_t file_stamp) {
    uint64_t facts[] = {record->recipe, record->nbytes};
    return stamp_tie(stamp_tie(file_stamp, facts, sizeof facts), &record->sha256, sizeof record->sha256);
}

Seal seal_make(const Folder *folder, Digest job, uint64_t covers_all) {
    uint64_t listed = folder->shard.count ? stamp_of(folder->state, part_name(folder->shard).text)
                                          : stamp_of(folder->root, MANIFEST_NAME);
    listed = stamp_tie(stamp_tie(listed, &job, sizeof job), &covers_all, sizeof covers_all);
    return (Seal){SEAL_MAGIC, listed, stamp_of(folder->root, SUMS_NAME), job, covers_all};
}

ShortName staged_name(uint64_t recipe) {
    ShortName name;
    snprintf(name.text, sizeof name.text, STAGED_PREFIX "%016" PRIx64, recipe);
    return name;
}

bool for_each_record(int file, uint64_t offset, RecordVisitor *visit, void *context, Error *error) {
    Record records[512];
    for (uint64_t slot = 0;;) {
        ssize_t got = pread(file, records, sizeof records, (off_t)(offset + slot * sizeof(Record)));
        if (got < (ssize_t)sizeof(Record))
            return got >= 0 || fail_system(error, "cannot read the state in " STATE_FOLDER_NAME);
        for (size_t i = 0; i < (size_t)got / sizeof(Record); i++, slot++)
            if (records[i].count && !visit(context, slot, &records[i], error))
                return false;
    }
}

typedef struct {
    Ledger *ledger;
    const Selection *selection; /* of a shard, which learns only of its own items; else NULL */
    bool trusted;               /* the stamps of the file being read */
    bool ok;
    Error *error;
} Loading;

static bool learn(void *context, uint64_t slot, Record *record, Error *error) {
    (void)slot;
    const Loading *loading = context;
    const Selection *selection = loading->selection;
    /* A shard without items still has its .jsonl parts, under its first index. */
    if (selection && record->index != selection->first_item &&
        (record->index < selection->first_item || record->index >= selection->end_item))
        return true;
    Record *known = key_table_put(&loading->ledger->known, record->recipe);
    if (!known)
        return fail_memory(error);
    if (!loading->trusted)
        record->stamp = 0;
    if (!known->stamp || !digest_equal(&known->sha256, &record->sha256))
        *known = *record;
    return true;
}

static bool read_seal(int file, Seal *seal) {
    return file >= 0 && pread(file, seal, sizeof *seal, 0) == sizeof *seal && seal->magic == SEAL_MAGIC;
}

static void load_stamps(void *context, int parent, const char *name) {
    Loading *loading = context;
    int file = open_plain_file(parent, name);
    Seal seal;
    Ledger *ledger = loading->ledger;
    loading->trusted = true;
    /* Another split may have made files that this manifest lacks. */
    ledger->settled &= strcmp(name, tagged_name(STAMPS_PREFIX, ledger->folder->shard).text) == 0;
    if (loading->ok && read_seal(file, &seal))
        loading->ok = for_each_record(file, sizeof seal, learn, loading, loading->error);
    close_quietly(&file);
}

static void load_journal(void *context, int parent, const char *name) {
    Loading *loading = context;
    int file = open_plain_file(parent, name);
    loading->trusted = false;
    loading->ledger->covers_all = false;
    if (loading->ok && file >= 0)
        loading->ok = for_each_record(file, 0, learn, loading, loading->error);
    close_quietly(&file);
}

static void load_work_folder(void *context, int parent, const char *name) {
    int work = open_subfolder(parent, name);
    for_each_name(work, JOURNAL_PREFIX, load_journal, context);
    close_quietly(&work);
}

/* A damaged manifest only costs work. */
static bool load_manifest(Loading *loading, const Reporter *reporter) {
    Ledger *ledger = loading->ledger;
    ManifestReader reader;
    bool retired = false;
    Error fault;
    bool opened = manifest_open_last(&reader, ledger->folder, &retired, &fault);
    bool warned = !opened && !retired && fault.kind == ERROR_INPUT;
    Error first = fault;
    ledger->has_manifest = ledger->has_manifest || opened;
    loading->trusted = false;
    while (opened && loading->ok) {
        ManifestEntry entry;
        if (manifest_next(&reader, &entry, &fault)) {
            Record record = {entry.recipe,          0,
                             entry.nbytes,          entry.sha256,
                             (uint32_t)entry.index, (uint32_t)entry.count + 1};
            loading->ok = entry.count > MAX_ITEMS || key_table_find(&ledger->known, entry.recipe) ||
                          learn(loading, 0, &record, loading->error);
        } else if (fault.kind != ERROR_INPUT) {
            break;
        } else if (!warned) {
            warned = true;
            first = fault;
        }
    }
    manifest_close(&reader);
    if (warned)
        report(reporter, SEVERITY_WARNING, NOWHERE, "%s; what it listed will be rendered again", first.text);
    if (loading->ok && fault.kind == ERROR_SYSTEM) {
        *loading->error = fault;
        return false;
    }
    return loading->ok;
}

/* Returns whether the stamps file lists exactly what the manifest does. */
static bool check_seal(Ledger *ledger, const Job *job) {
    const Folder *folder = ledger->folder;
    bool sharded = folder->shard.count > 0;
    int file = open_plain_file(folder->state, tagged_name(STAMPS_PREFIX, folder->shard).text);
    Seal seal = {0};
    bool sealed = read_seal(file, &seal);
    close_quietly(&file);
    Seal found = seal_make(folder, seal.job, seal.covers_all);
    bool current = sealed && stamps_match(seal.manifest_stamp, found.manifest_stamp);
    ledger->has_manifest = found.manifest_stamp != STAMP_NONE;
    ledger->settled = current && digest_equal(&seal.job, &job->digest) &&
                      (sharded || stamps_match(seal.sums_stamp, found.sums_stamp));
    ledger->covers_all = ledger->settled && seal.covers_all;
    return current;
}

static bool start_journal(Ledger *ledger, Error *error) {
    for (unsigned number = 0; ledger->journal < 0; number++) {
        snprintf(ledger->journal_name.text, sizeof ledger->journal_name.text, JOURNAL_PREFIX "%u", number);
        ledger->journal = openat(ledger->folder->work, ledger->journal_name.text,
                                 O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (ledger->journal < 0 && errno != EEXIST)
            return fail_system(error, "cannot write in %s/" STATE_FOLDER_NAME, ledger->folder->path);
    }
    return true;
}

bool manifest_check_replaceable(const Folder *folder, Error *error) {
    if (!check_replaceable(folder, folder->root, MANIFEST_NAME, MANIFEST_NAME, error) ||
        !check_replaceable(folder, folder->root, SUMS_NAME, SUMS_NAME, error))
        return false;
    /* Opening fails with ERROR_SYSTEM on a newer format; a damaged manifest only costs work. */
    ManifestReader reader;
    bool retired = false;
    bool ok = manifest_open_last(&reader, folder, &retired, error) || error->kind == ERROR_INPUT;
    manifest_close(&reader);
    if (ok && folder->shard.count && !manifest_open_part(&reader, folder, folder->shard, error)) {
        ok = error->kind == ERROR_INPUT;
        if (ok && reader.file)
            unlinkat(folder->state, part_name(folder->shard).text, 0);
    }
    manifest_close(&reader);
    return ok;
}

bool ledger_open(Ledger *ledger, Folder *folder, const Job *job, const Selection *selection,
                 const Reporter *reporter, Error *error) {
    *ledger = (Ledger){.folder = folder, .known = {.record_nbytes = sizeof(Record)}, .journal = -1};
    if (!manifest_check_replaceable(folder, error))
        return false;
    Loading loading = {ledger, folder->shard.count ? selection : NULL, false, true, error};
    bool current = check_seal(ledger, job);
    /* A shard of a huge set reads only its own state, if it has any. */
    if (folder->shard.count && current) {
        load_stamps(&loading, folder->state, tagged_name(STAMPS_PREFIX, folder->shard).text);
        load_work_folder(&loading, folder->state, tagged_name(WORK_PREFIX, folder->shard).text);
    } else {
        for_each_name(folder->state, STAMPS_PREFIX, load_stamps, &loading);
        for_each_name(folder->state, WORK_PREFIX, load_work_folder, &loading);
    }
    return loading.ok && (current || load_manifest(&loading, reporter)) && start_journal(ledger, error);
}

bool ledger_open_stamps(Ledger *ledger, Folder *folder, Shard shard, Error *error) {
    *ledger = (Ledger){.folder = folder, .known = {.record_nbytes = sizeof(Record)}, .journal = -1};
    Loading loading = {ledger, NULL, false, true, error};
    load_stamps(&loading, folder->state, tagged_name(STAMPS_PREFIX, shard).text);
    return loading.ok;
}

void ledger_close(Ledger *ledger) {
    struct stat status;
    if (ledger->journal >= 0 &&
        (!ledger->changed || (fstat(ledger->journal, &status) == 0 && !status.st_size)))
        unlinkat(ledger->folder->work, ledger->journal_name.text, 0);
    close_quietly(&ledger->journal);
    key_table_free(&ledger->known);
}

/* Leaves errno 0 if the file was read to its end, or is not there to be read. */
static bool has_content(int parent, const char *name, const Record *record) {
    int file = open_plain_file(parent, name);
    struct stat status;
    Digest digest;
    uint64_t nbytes = 0;
    bool sized = file >= 0 && fstat(file, &status) == 0;
    bool same_size = sized && (uint64_t)status.st_size == record->nbytes;
    bool was_read = same_size && digest_file(file, &digest, &nbytes);
    close_quietly(&file);
    if (was_read || (sized && !same_size) || (file < 0 && is_no_plain_file(errno)))
        errno = 0;
    return was_read && digest_equal(&digest, &record->sha256);
}

bool ledger_check(Ledger *ledger, ParentCache *cache, const char *path, bool force, Record *record,
                  Found *found, Error *error) {
    const Folder *folder = ledger->folder;
    const char *name = NULL;
    struct stat status;
    *found = FOUND_NOTHING;
    /* Looking for a missing file takes its folder's lock, for which the threads that write would then queue.
     */
    if (folder->was_empty)
        return true;
    int parent = open_parent(folder, cache, path, false, &name, error);
    if (parent < 0)
        return error->kind == ERROR_NONE;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || fail_system(error, "cannot write %s/%s", folder->path, path);
    const Record *known = force ? NULL : key_table_find(&ledger->known, record->recipe);
    uint64_t stamp = known ? record_stamp(known, stamp_from_status(&status)) : STAMP_NONE;
    bool in_place = known && (stamps_match(known->stamp, stamp) || has_content(parent, name, known));
    if (!in_place && !check_replaceable(folder, parent, name, path, error))
        return false;
    *found = FOUND_OTHER;
    if (!in_place && !(known && has_content(folder->work, staged_name(known->recipe).text, known)))
        return true;
    *found = FOUND_INTACT;
    *record = (Record){known->recipe, in_place ? stamp : 0, known->nbytes,
                       known->sha256, record->index,        record->count};
    if (!in_place)
        ledger->has_staged = true;
    if (known->stamp != stamp || known->index != record->index)
        ledger->changed = true;
    return true;
}

static bool matches_entry(const Ledger *ledger, int parent, const char *name, const ManifestEntry *entry) {
    const Record *known = key_table_find(&ledger->known, entry->recipe);
    return (known && known->stamp && digest_equal(&known->sha256, &entry->sha256) &&
            known->nbytes == entry->nbytes &&
            stamps_match(known->stamp, record_stamp(known, stamp_of(parent, name)))) ||
           has_content(parent, name, &(Record){.nbytes = entry->nbytes, .sha256 = entry->sha256});
}

bool ledger_confirm(const Ledger *ledger, ParentCache *cache, const ManifestEntry *entry, Error *error) {
    const char *name = NULL;
    int parent = open_parent(ledger->folder, cache, entry->path, false, &name, error);
    if (parent < 0 && error->kind != ERROR_NONE)
        return false;
    if (parent >= 0 && matches_entry(ledger, parent, name, entry))
        return true;
    return parent >= 0 && errno
               ? fail_system(error, "cannot read %s/%s", ledger->folder->path, entry->path)
               : fail(error, ERROR_INPUT, "%s/%s is missing or changed", ledger->folder->path, entry->path);
}

bool ledger_identify(const Ledger *ledger, ParentCache *cache, const char *path, const Record **known,
                     Error *error) {
    const char *name = NULL;
    int parent = open_parent(ledger->folder, cache, path, true, &name, error);
    if (parent < 0)
        return false;
    int file = open_plain_file(parent, name);
    Digest digest;
    uint64_t nbytes = 0;
    bool was_read = file >= 0 && digest_file(file, &digest, &nbytes);
    close_quietly(&file);
    const Record *records = BUFFER_ITEMS(&ledger->known.records, Record);
    *known = NULL;
    for (size_t i = 0; was_read && i < BUFFER_COUNT(&ledger->known.records, Record); i++)
        if (digest_equal(&records[i].sha256, &digest))
            *known = &records[i];
    return was_read || fail_system(error, "cannot read %s/%s", ledger->folder->path, path);
}

typedef struct {
    uint64_t path_key;
    Record record;
} ListedFile;

/* They head a manifest. */
bool ledger_read_listed(const Ledger *ledger, KeyTable *listed, Error *error) {
    ManifestReader reader;
    ManifestEntry entry;
    bool retired = false;
    listed->record_nbytes = sizeof(ListedFile);
    bool goes_on = manifest_open_previous(&reader, ledger->folder, &retired, error);
    while (goes_on && manifest_next(&reader, &entry, error) && entry_gathers(entry.kind)) {
        ListedFile *file = key_table_put(listed, text_key(entry.path));
        goes_on = file || fail_memory(error);
        if (file)
            file->record = (Record){entry.recipe,          0,
                                    entry.nbytes,          entry.sha256,
                                    (uint32_t)entry.index, (uint32_t)entry.count + 1};
    }
    manifest_close(&reader);
    return error->kind != ERROR_SYSTEM;
}

bool ledger_keep_listed(Ledger *ledger, ParentCache *cache, const KeyTable *listed, const char *path,
                        uint64_t slot, Error *error) {
    const ListedFile *file = key_table_find(listed, text_key(path));
    if (!file)
        return true;
    Record record = file->record;
    ManifestEntry entry = {
        .path = path, .nbytes = record.nbytes, .sha256 = record.sha256, .recipe = record.recipe};
    const char *name = NULL;
    int parent = open_parent(ledger->folder, cache, path, false, &name, error);
    record.stamp = parent < 0 ? STAMP_NONE : record_stamp(&record, stamp_of(parent, name));
    if (ledger_confirm(ledger, cache, &entry, error))
        return ledger_note(ledger, slot, &record, 1, error);
    ledger->changed = true;
    return error->kind == ERROR_INPUT;
}

bool ledger_publish(Ledger *ledger, ParentCache *cache, OutFile *file, bool replaces, Record *record,
                    Error *error) {
    ledger->changed = true;
    record->stamp = 0;
    if (replaces) {
        ledger->has_staged = true;
        return out_file_move(file, ledger->folder->work, staged_name(record->recipe).text, error);
    }
    const char *name = NULL;
    int parent = open_parent(ledger->folder, cache, file->path, true, &name, error);
    if (parent < 0 || !out_file_move(file, parent, name, error))
        return false;
    record->stamp = record_stamp(record, stamp_of(parent, name));
    return record->stamp ||
           fail_system(error, "%s/%s went away as it was written", ledger->folder->path, file->path);
}

bool ledger_note(Ledger *ledger, uint64_t first_slot, const Record *records, size_t count, Error *error) {
    return write_fully_at(ledger->journal, records, count * sizeof *records, first_slot * sizeof *records) ||
           fail_system(error, "cannot write the journal in %s/" STATE_FOLDER_NAME, ledger->folder->path);
}
