#include "pipeline/output/merge.h"

#include "pipeline/output/gathered.h"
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

/* A gathered file: one that a shard wrote whole, or one that is being joined from parts. */
typedef struct Gathered {
    struct Gathered *next, *next_joined;
    ManifestEntry entry;
    GatherWriter *writer; /* of one that is joined */
} Gathered;

typedef struct {
    Folder folder;
    Pool *pool;
    Buffer shards; /* of Shard, as found */
    ManifestHeader header;
    Arena arena;
    Gathered *gathered, **gathered_end; /* in the manifest's order */
    Gathered *joined;
    bool checks_counts; /* the parts are of a release that did not mark partial ones */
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
                        "all of them with one job, one set of --set values, the same input files and one "
                        "count of shards",
                        shards[0].number, shards[0].count, shards[i].number, shards[i].count);
        merge->checks_counts = merge->checks_counts || !header.has_end;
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

static Gathered *add_gathered(Merge *merge, ManifestEntry entry, Error *error) {
    entry.path = arena_text(&merge->arena, entry.path, strlen(entry.path));
    Gathered *gathered =
        entry.path ? arena_copy(&merge->arena, &(Gathered){.entry = entry}, sizeof *gathered) : NULL;
    if (!gathered) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    *merge->gathered_end = gathered;
    merge->gathered_end = &gathered->next;
    return gathered;
}

static Gathered *find_joined(Merge *merge, const ManifestEntry *part, FileFormat format, const char *opening,
                             Error *error) {
    for (Gathered *joined = merge->joined; joined; joined = joined->next_joined)
        if (strcmp(joined->entry.path, part->into) == 0)
            return joined;
    Gathered *joined = add_gathered(
        merge, (ManifestEntry){part->kind, part->into, .index = part->index, .recipe = part->into_recipe},
        error);
    GatherWriter *writer = joined ? ARENA_NEW(&merge->arena, GatherWriter, 1) : NULL;
    if (!writer) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    joined->writer = writer;
    joined->next_joined = merge->joined;
    merge->joined = joined;
    return gather_writer_start(writer, &merge->folder, joined->entry.path, format, opening, merge->pool,
                               error)
               ? joined
               : NULL;
}

static bool join_part(Merge *merge, const ManifestEntry *part, Error *error) {
    FileFormat format = {.zlib_level = (int)MIN(part->zlib_level, 9), .encoder = (int)merge->header.encoder};
    if (!file_format_from_path(part->into, NOWHERE, &format, error))
        return false;
    if (gathered_entry_kind(format.kind) != part->kind ||
        !(format_spec(format.kind)->gathers || format_spec(format.kind)->gather_style))
        return fail(error, ERROR_INPUT, "%s is not a file that gathers items", part->into);
    const char *name = NULL;
    int parent = open_parent(&merge->folder, &merge->parent, part->path, true, &name, error);
    GatherReader reader = {0};
    Gathered *joined =
        parent >= 0 && gather_reader_open(&reader, parent, name, part->path, format.kind, error)
            ? find_joined(merge, part, format, buffer_text(&reader.opening), error)
            : NULL;
    bool ok = joined != NULL;
    while (ok && reader.index != NO_ENTRY)
        ok = gather_writer_put(joined->writer, reader.entry.bytes, reader.entry.size, error) &&
             gather_reader_next(&reader, error);
    gather_reader_close(&reader);
    if (!ok) {
        error->kind = ERROR_SYSTEM; /* which no shard's running again would mend */
        return false;
    }
    joined->entry.recipe += part->into_sum;
    joined->entry.partial = joined->entry.partial || part->partial;
    return true;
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
    return entry->into || (ledger_confirm(stamps, &merge->parent, entry, error) &&
                           (entry_gathers(entry->kind) || add_entry(merge, entry, line, error)));
}

static bool take_gathered(Merge *merge, const Ledger *stamps, const ManifestEntry *entry, Error *error) {
    return entry->into
               ? ledger_confirm(stamps, &merge->parent, entry, error) && join_part(merge, entry, error)
               : add_gathered(merge, *entry, error) != NULL;
}

static bool read_part(Merge *merge, Shard shard, bool for_gathered, Error *error) {
    ManifestReader reader;
    ManifestEntry entry;
    Ledger stamps = {.folder = &merge->folder, .journal = -1};
    bool ok = open_part(merge, shard, &reader, error) &&
              (for_gathered || ledger_open_stamps(&stamps, &merge->folder, shard, error));
    while (ok) {
        if (!manifest_next(&reader, &entry, error)) {
            ok = error->kind == ERROR_NONE;
            break;
        }
        if (for_gathered && !entry_gathers(entry.kind))
            break;
        ok = for_gathered ? take_gathered(merge, &stamps, &entry, error)
                          : take_entry(merge, &stamps, &entry, reader.line, error);
    }
    ledger_close(&stamps);
    manifest_close(&reader);
    return ok || blame_shard(shard, error);
}

/* Gathered files head each shard's list, and the manifest too; hence two passes. */
static bool read_parts(Merge *merge, bool for_gathered, Error *error) {
    for (size_t i = 0; i < BUFFER_COUNT(&merge->shards, Shard); i++)
        if (!read_part(merge, BUFFER_ITEMS(&merge->shards, Shard)[i], for_gathered, error))
            return false;
    return true;
}

static bool finish_joined(Merge *merge, Gathered *joined, Error *error) {
    GatherWriter *writer = joined->writer;
    ManifestEntry *entry = &joined->entry;
    if (!gather_writer_finish(writer, error) || !out_file_close(&writer->file, error))
        return false;
    entry->nbytes = writer->file.nbytes;
    entry->sha256 = writer->file.digest;
    entry->count = writer->entry_count;
    if (entry->partial || (merge->checks_counts && entry->count != merge->header.item_count))
        entry->recipe = ~entry->recipe; /* so that a later run completes it */
    return true;
}

static bool list_gathered(Merge *merge, Error *error) {
    for (Gathered *gathered = merge->gathered; gathered; gathered = gathered->next)
        if ((gathered->writer && !finish_joined(merge, gathered, error)) ||
            !add_entry(merge, &gathered->entry, NULL, error))
            return false;
    return true;
}

/* Without `moves`, only makes sure that the files can be moved. */
static bool place_joined(Merge *merge, bool moves, Error *error) {
    for (Gathered *joined = merge->joined; joined; joined = joined->next_joined) {
        const char *name = NULL;
        int parent = open_parent(&merge->folder, &merge->parent, joined->entry.path, true, &name, error);
        if (parent < 0 ||
            !(moves ? out_file_move(&joined->writer->file, parent, name, error)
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
              read_parts(merge, true, error) && list_gathered(merge, error) &&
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
    merge.gathered_end = &merge.gathered;
    bool ok = folder_open(&merge.folder, path, (Shard){0}, error);
    if (ok)
        folder_warn_if_unlocked(&merge.folder, reporter);
    ok = ok && manifest_check_replaceable(&merge.folder, error) && find_shards(&merge, error) &&
         merge_found(&merge, prunes, reporter, error);
    for (Gathered *joined = merge.joined; joined; joined = joined->next_joined)
        gather_writer_free(joined->writer);
    manifest_writer_free(&merge.writer);
    parent_cache_free(&merge.parent);
    key_table_free(&merge.paths);
    buffer_free(&merge.shards);
    arena_free(&merge.arena);
    folder_close(&merge.folder);
    return ok;
}
