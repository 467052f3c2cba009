#include "pipeline/output/prune.h"

#include "pipeline/base/letter_case.h"
#include "pipeline/output/ledger.h"
#include "pipeline/output/leftovers.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
    uint64_t file_stamp;
    Record record;
} Stray;

typedef struct {
    Folder *folder;
    Pruning *pruning;
    const Reporter *reporter;
    uint64_t (*path_key)(const char *path);
    KeyTable paths, recipes; /* of the manifest */
    KeyTable seen;           /* leftovers, by path and content */
    KeyTable strays;         /* what the journals of unfinished runs hold */
    Buffer lists;            /* of ShortName */
    Buffer prefix;           /* while walking */
    bool is_in_own_work;
    Leftovers kept;
    ParentCache parent;
    Error *error;
    bool ok;
} Pruner;

static void note_list(void *context, int parent, const char *name) {
    (void)parent;
    ShortName list;
    snprintf(list.text, sizeof list.text, "%s", name);
    buffer_append(context, &list, sizeof list);
}

static bool note_stray(void *context, uint64_t slot, Record *record, Error *error) {
    (void)slot;
    Stray *stray =
        record->stamp > STAMP_TOO_NEW ? key_table_put(context, record_stamp(record, record->stamp)) : NULL;
    if (stray)
        stray->record = *record;
    return stray || record->stamp <= STAMP_TOO_NEW || fail_memory(error);
}

static void read_journal(void *context, int parent, const char *name) {
    Pruner *pruner = context;
    const char *own = pruner->pruning->own_journal;
    int file = pruner->is_in_own_work && own && strcmp(name, own) == 0 ? -1 : open_plain_file(parent, name);
    pruner->ok =
        pruner->ok && (file < 0 || for_each_record(file, 0, note_stray, &pruner->strays, pruner->error));
    close_quietly(&file);
}

static void read_journals(void *context, int parent, const char *name) {
    Pruner *pruner = context;
    int work = open_subfolder(parent, name);
    pruner->is_in_own_work = strcmp(name, tagged_name(WORK_PREFIX, (Shard){0}).text) == 0;
    for_each_name(work, JOURNAL_PREFIX, read_journal, pruner);
    close_quietly(&work);
}

static bool read_manifest(Pruner *pruner, Error *error) {
    ManifestReader reader;
    ManifestEntry entry;
    bool ok = manifest_open(&reader, open_plain_file(pruner->folder->root, MANIFEST_NAME),
                            pruner->folder->path, MANIFEST_NAME, error);
    while (ok && manifest_next(&reader, &entry, error))
        ok = (key_table_put(&pruner->paths, pruner->path_key(entry.path)) &&
              (!pruner->strays.records.size || key_table_put(&pruner->recipes, entry.recipe))) ||
             fail_memory(error);
    manifest_close(&reader);
    return ok && error->kind == ERROR_NONE;
}

/* A file that has changed is the user's now, and is forgotten. */
static bool settle(Pruner *pruner, const ManifestEntry *entry, Error *error) {
    uint64_t key = digest_key(&entry->sha256) + text_key(entry->path);
    if (entry->into || key_table_find(&pruner->paths, pruner->path_key(entry->path)) ||
        key_table_find(&pruner->seen, key))
        return true;
    if (!key_table_put(&pruner->seen, key))
        return fail_memory(error);
    const char *name = NULL;
    int parent = open_parent(pruner->folder, &pruner->parent, entry->path, false, &name, error);
    if (parent < 0 || stamp_of(parent, name) == STAMP_NONE)
        return true;
    const Pruning *pruning = pruner->pruning;
    if (!pruning->deletes ||
        (pruning->inputs && key_table_find(pruning->inputs, file_identity(parent, name)))) {
        leftovers_add(&pruner->kept, entry);
        return true;
    }
    if (!ledger_confirm(&(Ledger){.folder = pruner->folder}, &pruner->parent, entry, error)) {
        if (error->kind == ERROR_INPUT)
            report(pruner->reporter, SEVERITY_NOTE, NOWHERE,
                   "%s/%s has changed since it was written, so it is not pruned", pruner->folder->path,
                   entry->path);
        return error->kind == ERROR_INPUT;
    }
    if (unlinkat(parent, name, 0) != 0)
        return fail_system(error, "cannot delete %s/%s", pruner->folder->path, entry->path);
    pruner->pruning->deleted_count++;
    return true;
}

static bool settle_list(Pruner *pruner, const char *name, Error *error) {
    ManifestReader reader;
    ManifestEntry entry;
    bool ok = true;
    bool opened =
        manifest_open(&reader, open_plain_file(pruner->folder->state, name), STATE_FOLDER_NAME, name, error);
    while (opened && ok) {
        if (manifest_next(&reader, &entry, error))
            ok = settle(pruner, &entry, error);
        else if (error->kind != ERROR_INPUT)
            break;
    }
    manifest_close(&reader);
    return ok && error->kind != ERROR_SYSTEM;
}

/* A journal holds no paths, so its files are found by their stamps. */
static void find_strays(void *context, int parent, const char *name) {
    Pruner *pruner = context;
    if (!pruner->ok || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
        strcmp(name, STATE_FOLDER_NAME) == 0)
        return;
    size_t length = pruner->prefix.size;
    buffer_puts(&pruner->prefix, name);
    uint64_t stamp = stamp_of(parent, name);
    const Stray *stray = key_table_find(&pruner->strays, stamp);
    if (stray) {
        ManifestEntry entry = {.path = buffer_text(&pruner->prefix),
                               .nbytes = stray->record.nbytes,
                               .sha256 = stray->record.sha256};
        pruner->ok =
            (!pruner->prefix.failed || fail_memory(pruner->error)) && settle(pruner, &entry, pruner->error);
    }
    int child = stamp == STAMP_NONE ? open_subfolder(parent, name) : -1;
    buffer_putc(&pruner->prefix, '/');
    for_each_name(child, "", find_strays, pruner);
    close_quietly(&child);
    pruner->prefix.size = length;
}

static bool has_unlisted_strays(const Pruner *pruner) {
    for (size_t i = 0; i < BUFFER_COUNT(&pruner->strays.records, Stray); i++)
        if (!key_table_find(&pruner->recipes, BUFFER_ITEMS(&pruner->strays.records, Stray)[i].record.recipe))
            return true;
    return false;
}

static bool settle_all(Pruner *pruner, Error *error) {
    const ShortName *lists = BUFFER_ITEMS(&pruner->lists, ShortName);
    size_t list_count = BUFFER_COUNT(&pruner->lists, ShortName);
    if (!read_manifest(pruner, error))
        return false;
    for (size_t i = 0; i < list_count; i++)
        if (!settle_list(pruner, lists[i].text, error))
            return false;
    if (has_unlisted_strays(pruner))
        for_each_name(pruner->folder->root, "", find_strays, pruner);
    /* The new list may get the name of an old one. */
    for (size_t i = 0; pruner->ok && !pruner->kept.failed && i < list_count; i++)
        unlinkat(pruner->folder->state, lists[i].text, 0);
    leftovers_store(&pruner->kept);
    return pruner->ok;
}

bool prune_leftovers(Folder *folder, Pruning *pruning, const Reporter *reporter, Error *error) {
    KeyTable keys = {.record_nbytes = sizeof(uint64_t)};
    Pruner pruner = {folder,
                     pruning,
                     reporter,
                     folder_ignores_case(folder) ? caseless_key : text_key,
                     keys,
                     keys,
                     keys,
                     {.record_nbytes = sizeof(Stray)},
                     .kept = {folder},
                     .error = error,
                     .ok = true};
    pruner.ok = (for_each_name(folder->state, LEFTOVERS_PREFIX, note_list, &pruner.lists) ||
                 fail_system(error, "cannot read %s/" STATE_FOLDER_NAME, folder->path)) &&
                (!pruner.lists.failed || fail_memory(error));
    if (pruning->clears_journals)
        for_each_name(folder->state, WORK_PREFIX, read_journals, &pruner);
    bool ok = pruner.ok && (!(pruner.lists.size || pruner.strays.records.size) || settle_all(&pruner, error));
    KeyTable *tables[] = {&pruner.paths, &pruner.recipes, &pruner.seen, &pruner.strays};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        key_table_free(tables[i]);
    buffer_free(&pruner.lists);
    buffer_free(&pruner.prefix);
    leftovers_free(&pruner.kept);
    parent_cache_free(&pruner.parent);
    return ok || !pruning->deletes;
}
