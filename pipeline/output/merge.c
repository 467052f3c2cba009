#include "pipeline/output/merge.h"

#include "pipeline/codec/container.h"
#include "pipeline/output/ledger.h"
#include "pipeline/output/leftovers.h"
#include "pipeline/output/prune.h"
#include "pipeline/output/tidy.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_NAMED_SHARDS = 40 };

/* A .jsonl file being joined. */
typedef struct Joined {
    struct Joined *next;
    ManifestEntry entry;
    OutFile file;
    Container container;
} Joined;

typedef struct {
    Folder folder;
    Pool *pool;
    Buffer shards; /* of Shard, as found */
    ManifestHeader header;
    Arena arena;
    Joined *joined;
    ManifestWriter writer;
    ParentCache parent;
    KeyTable paths;
    bool notes_paths;
    MergeTotals *totals;
} Merge;

static void note_part(void *context, int parent, const char *name) {
    (void)parent;
    Shard shard;
    /* The exact name, or a backup copy of one part would stand in for another. */
    if (parse_tag(name + strlen(PART_PREFIX), &shard) && shard.count &&
        strcmp(name, part_name(shard).text) == 0)
        buffer_append(context, &shard, sizeof shard);
}

static int compare_shards(const void *a, const void *b) {
    uint64_t first = ((const Shard *)a)->number;
    uint64_t second = ((const Shard *)b)->number;
    return (first > second) - (first < second);
}

static bool open_part(Merge *merge, Shard shard, ManifestReader *reader, Error *error) {
    if (!manifest_open_part(reader, &merge->folder, shard, error))
        return false;
    const ManifestHeader *header = &reader->header;
    if (header->shard.number != shard.number || header->shard.count != shard.count)
        return fail(error, ERROR_INPUT, "%s holds another shard", reader->name);
    return (header->encoder >= 1 && header->encoder <= LATEST_ENCODER) ||
           fail(error, ERROR_INPUT, "%s comes from a render with another encoder", reader->name);
}

/* A bad part is a failed run, not bad usage. */
static bool blame_shard(Shard shard, Error *error) {
    if (error->kind == ERROR_INPUT) {
        error->kind = ERROR_SYSTEM;
        error_append(error, "; run shard %" PRIu64 "/%" PRIu64 " again", shard.number, shard.count);
    }
    return false;
}

static bool check_same_job(Merge *merge, const Shard *shards, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++) {
        ManifestReader reader;
        bool opened = open_part(merge, shards[i], &reader, error);
        ManifestHeader header = reader.header;
        manifest_close(&reader);
        if (!opened)
            return blame_shard(shards[i], error);
        if (i == 0)
            merge->header = (ManifestHeader){
                .job = header.job, .item_count = header.item_count, .encoder = header.encoder};
        if (!digest_equal(&header.job, &merge->header.job) || header.encoder != merge->header.encoder ||
            shards[i].count != shards[0].count)
            return fail(error, ERROR_SYSTEM,
                        "shards %" PRIu64 "/%" PRIu64 " and %" PRIu64 "/%" PRIu64
                        " come from different jobs; run "
                        "all of them with one job, one set of --set values and one count of shards",
                        shards[0].number, shards[0].count, shards[i].number, shards[i].count);
        if (header.failed_count)
            return fail(error, ERROR_SYSTEM,
                        "shard %" PRIu64 "/%" PRIu64 " had %" PRIu64 " failed files; run it again",
                        shards[i].number, shards[i].count, header.failed_count);
    }
    return true;
}

static bool check_none_missing(const Shard *shards, size_t count, Error *error) {
    uint64_t missing = shards[0].count - count;
    if (!missing)
        return true;
    error_set(error, ERROR_SYSTEM, NOWHERE, "%" PRIu64 " of %" PRIu64 " shards %s missing:", missing,
              shards[0].count, missing > 1 ? "are" : "is");
    for (uint64_t number = 0, found = 0, named = 0; number < shards[0].count && named < MAX_NAMED_SHARDS;
         number++) {
        if (found < count && shards[found].number == number)
            found++;
        else
            error_append(error, "%s %" PRIu64, named++ ? "," : "", number);
    }
    error_append(error, "%s", missing > MAX_NAMED_SHARDS ? ", ..." : "");
    return false;
}

static bool fail_no_shards(const char *path, Error *error) {
    return fail(error, ERROR_SYSTEM, "%s has no finished shards to merge; all are missing", path);
}

static bool find_shards(Merge *merge, Error *error) {
    if (!for_each_name(merge->folder.state, PART_PREFIX, note_part, &merge->shards))
        return fail_system(error, "cannot read %s/" STATE_FOLDER_NAME, merge->folder.path);
    Shard *shards = BUFFER_ITEMS(&merge->shards, Shard);
    size_t count = merge->totals->shard_count = BUFFER_COUNT(&merge->shards, Shard);
    if (merge->shards.failed)
        return fail_memory(error);
    if (!count)
        return fail_no_shards(merge->folder.path, error);
    qsort(shards, count, sizeof *shards, compare_shards);
    return check_same_job(merge, shards, count, error) && check_none_missing(shards, count, error);
}

static Joined *find_joined(Merge *merge, const ManifestEntry *part, Error *error) {
    Joined **link = &merge->joined;
    while (*link && strcmp((*link)->entry.path, part->into) != 0)
        link = &(*link)->next;
    if (*link)
        return *link;
    Joined *joined = ARENA_NEW(&merge->arena, Joined, 1);
    const char *path = arena_text(&merge->arena, part->into, strlen(part->into));
    if (!joined || !path) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    *link = joined;
    joined->entry = (ManifestEntry){.kind = ENTRY_LINES, .path = path, .recipe = part->into_recipe};
    FileFormat file = {.zlib_level = (int)MIN(part->zlib_level, 9)};
    bool ok = file_format_from_path(path, NOWHERE, &file, error) &&
              (format_spec(file.kind)->gathers ||
               fail(error, ERROR_INPUT, "%s is not a file that gathers items", path)) &&
              out_file_start(&joined->file, &merge->folder, path, error) &&
              container_start(&joined->container, file, out_file_writer(&joined->file), merge->pool, error);
    return ok ? joined : NULL;
}

static bool join_lines(Merge *merge, const ManifestEntry *part, Error *error) {
    Joined *joined = find_joined(merge, part, error);
    const char *name = NULL;
    int parent = joined ? open_parent(&merge->folder, &merge->parent, part->path, true, &name, error) : -1;
    if (parent < 0)
        return false;
    int file = open_plain_file(parent, name);
    bool ok = (file >= 0 || fail_system(error, "cannot read %s/%s", merge->folder.path, part->path)) &&
              copy_file(file, part->path, container_plain_writer(&joined->container), error);
    close_quietly(&file);
    joined->entry.count += part->count;
    joined->entry.recipe += part->into_sum;
    joined->entry.partial = joined->entry.partial || part->partial;
    return ok;
}

static bool add_entry(Merge *merge, const ManifestEntry *entry, const char *line, Error *error) {
    merge->totals->file_count++;
    merge->totals->nbytes += entry->nbytes;
    return manifest_writer_add(&merge->writer, entry, line, error) &&
           (!merge->notes_paths || key_table_put(&merge->paths, text_key(entry->path)) || fail_memory(error));
}

/* A file may have changed since its shard ran, even at the hands of a shard of another job. */
static bool take_entry(Merge *merge, const Ledger *stamps, const ManifestEntry *entry, const char *line,
                       Error *error) {
    if (!ledger_confirm(stamps, &merge->parent, entry, error))
        return false;
    return entry->into ? join_lines(merge, entry, error) : add_entry(merge, entry, line, error);
}

static bool read_part(Merge *merge, Shard shard, bool for_lines, Error *error) {
    ManifestReader reader;
    ManifestEntry entry;
    Ledger stamps = {.folder = &merge->folder, .journal = -1};
    bool ok = open_part(merge, shard, &reader, error) &&
              (for_lines || ledger_open_stamps(&stamps, &merge->folder, shard, error));
    while (ok) {
        if (!manifest_next(&reader, &entry, error)) {
            ok = error->kind == ERROR_NONE;
            break;
        }
        if (for_lines && !entry.into)
            break;
        if (for_lines || !entry.into)
            ok = take_entry(merge, &stamps, &entry, reader.line, error);
    }
    ledger_close(&stamps);
    manifest_close(&reader);
    return ok || blame_shard(shard, error);
}

/* The .jsonl parts head each shard's list, and the joined files head the manifest; hence two passes. */
static bool read_parts(Merge *merge, bool for_lines, Error *error) {
    for (size_t i = 0; i < BUFFER_COUNT(&merge->shards, Shard); i++)
        if (!read_part(merge, BUFFER_ITEMS(&merge->shards, Shard)[i], for_lines, error))
            return false;
    return true;
}

static bool finish_joined(Merge *merge, Error *error) {
    for (Joined *joined = merge->joined; joined; joined = joined->next) {
        if (!container_finish(&joined->container, error) || !out_file_close(&joined->file, error))
            return false;
        joined->entry.nbytes = joined->file.nbytes;
        joined->entry.sha256 = joined->file.digest;
        if (joined->entry.partial || joined->entry.count != merge->header.item_count)
            joined->entry.recipe = ~joined->entry.recipe; /* so that a later run completes it */
        if (!add_entry(merge, &joined->entry, NULL, error))
            return false;
    }
    return true;
}

/* Without `moves`, only makes sure that the files can be moved. */
static bool place_joined(Merge *merge, bool moves, Error *error) {
    for (Joined *joined = merge->joined; joined; joined = joined->next) {
        const char *name = NULL;
        int parent = open_parent(&merge->folder, &merge->parent, joined->entry.path, true, &name, error);
        if (parent < 0 ||
            !(moves ? out_file_move(&joined->file, parent, name, error)
                    : check_replaceable(&merge->folder, parent, name, joined->entry.path, error)))
            return false;
    }
    return true;
}

static bool install(Merge *merge, Error *error) {
    const Folder *folder = &merge->folder;
    if (!place_joined(merge, false, error) || !manifest_writer_close(&merge->writer, error) ||
        !folder_sync(folder, error))
        return false;
    if (merge->joined &&
        !(manifest_retire(folder, error) && place_joined(merge, true, error) && folder_sync(folder, error)))
        return false;
    return manifest_writer_install(&merge->writer, error);
}

static bool merge_found(Merge *merge, bool prunes, const Reporter *reporter, Error *error) {
    ManifestReader old;
    bool retired = false;
    merge->notes_paths = manifest_open_last(&old, &merge->folder, &retired, error);
    bool ok = manifest_writer_start(&merge->writer, &merge->folder, &merge->header, error) &&
              read_parts(merge, true, error) && finish_joined(merge, error) &&
              read_parts(merge, false, error);
    Leftovers leftovers = {&merge->folder};
    ManifestEntry entry;
    while (ok && merge->notes_paths && manifest_next(&old, &entry, error))
        if (!key_table_find(&merge->paths, text_key(entry.path)))
            leftovers_add(&leftovers, &entry);
    manifest_close(&old);
    leftovers_store(&leftovers);
    leftovers_free(&leftovers);
    if (!ok || !install(merge, error))
        return false;
    if (!prunes)
        leftovers_report(&leftovers, reporter);
    Pruning pruning = {prunes, true};
    ok = prune_leftovers(&merge->folder, &pruning, reporter, error);
    merge->totals->pruned_count = pruning.deleted_count;
    tidy_after_merge(&merge->folder, merge->totals->shard_count);
    return ok;
}

bool merge_shards(const char *path, bool prunes, Pool *pool, const Reporter *reporter, MergeTotals *totals,
                  Error *error) {
    if (access(path, F_OK) != 0) {
        error_set_system(error, "cannot read the folder %s", path);
        error->kind = ERROR_INPUT;
        return false;
    }
    /* Asked first, so that a mistyped folder gets no state folder. */
    char state[PATH_MAX];
    snprintf(state, sizeof state, "%s/" STATE_FOLDER_NAME, path);
    if (access(state, F_OK) != 0 && errno == ENOENT)
        return fail_no_shards(path, error);
    Merge merge = {.pool = pool, .paths = {.record_nbytes = sizeof(uint64_t)}, .totals = totals};
    bool ok = folder_open(&merge.folder, path, (Shard){0}, error);
    if (ok)
        folder_warn_if_unlocked(&merge.folder, reporter);
    ok = ok && manifest_check_replaceable(&merge.folder, error) && find_shards(&merge, error) &&
         merge_found(&merge, prunes, reporter, error);
    for (Joined *joined = merge.joined; joined; joined = joined->next) {
        out_file_free(&joined->file);
        container_free(&joined->container);
    }
    manifest_writer_free(&merge.writer);
    parent_cache_free(&merge.parent);
    key_table_free(&merge.paths);
    buffer_free(&merge.shards);
    arena_free(&merge.arena);
    folder_close(&merge.folder);
    return ok;
}
