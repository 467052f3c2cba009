#include "pipeline/item/shared_paths.h"

#include "pipeline/expr/template.h"
#include "pipeline/job/paths.h"

enum { MAX_TRIED_ITEMS = 1000, MAX_WALKED_FILES = 1000 * 1000 };

bool item_load_any(Item *item, const Job *job, ItemRange items, Error *error) {
    if (item_load(item, job, items.first, error))
        return true;
    item_blame(item, error);
    Error later = *error;
    for (uint64_t index = items.first + 1;
         later.kind == ERROR_INPUT && index < MIN(items.end, items.first + MAX_TRIED_ITEMS); index++)
        if (item_load(item, job, index, &later))
            return true;
    return false;
}

bool archive_path_of(const Job *job, uint64_t index, Item *scratch, Buffer *path, Error *error) {
    ItemRange sharing = sweep_items_sharing(job, job->archive_axis_count, index);
    if (job->archive_axis_count && !item_load_any(scratch, job, sharing, error))
        return false;
    Value values[MAX_SLOTS];
    memcpy(values, job->archive_axis_count ? scratch->values : job->fixed_values,
           job->first_let * sizeof(Value));
    uint64_t shard = (index - sharing.first) / job->archive_items;
    values[SLOT_SHARD] = (double)shard;
    Scope scope = {.values = values, .first_let = job->first_let, .length = 1};
    buffer_clear(path);
    return template_expand(job->archive_path.expr, &scope, 0, path, error) &&
           path_check_output(buffer_text(path), job->archive_path.at, error);
}

typedef struct {
    uint64_t key, index_plus_one;
} SeenFile;

static bool note_file(KeyTable *seen, const char *path, uint64_t index, Position at, Error *error) {
    SeenFile *file = key_table_put(seen, text_key(path));
    if (!file)
        return fail_memory(error);
    if (file->index_plus_one)
        return fail_at(error, at, "the items from %ju on and those from %ju on would both write '%s'",
                       (uintmax_t)file->index_plus_one - 1, (uintmax_t)index, path);
    file->index_plus_one = index + 1;
    return true;
}

static bool walk_sink(const Job *job, uint32_t place, Item *item, KeyTable *seen, Error *error) {
    const Sink *sink = &job->sinks[place];
    ItemRange items = {0, 0};
    for (int count = 0; sink->outer_axis_count && items.end < job->item_count && count < MAX_WALKED_FILES;
         count++) {
        items = sweep_items_sharing(job, sink->outer_axis_count, items.end);
        if (item_load_any(item, job, items, error)
                ? !note_file(seen, item->outputs[place].path, items.first, sink->path.at, error)
                : error->kind != ERROR_INPUT)
            return false;
    }
    return true;
}

/* Without outer axes only {shard} changes, so two archives tell for all. */
static bool walk_archives(const Job *job, Item *item, KeyTable *seen, Buffer *path, Error *error) {
    int most = job->archive_axis_count ? MAX_WALKED_FILES : 2;
    for (uint64_t index = 0; index < job->item_count && most-- > 0;) {
        ItemRange sharing = sweep_items_sharing(job, job->archive_axis_count, index);
        if (!archive_path_of(job, index, item, path, error)) {
            if (error->kind != ERROR_INPUT || !job->archive_axis_count)
                return false;
        } else if (!note_file(seen, buffer_text(path), index, job->archive_path.at, error)) {
            error_append(
                error, "%s",
                index > sharing.first ? "; the items fill several archives, so the path needs {shard}" : "");
            return false;
        }
        index = MIN(index + job->archive_items, sharing.end);
    }
    return true;
}

bool check_shared_paths(const Job *job, Error *error) {
    KeyTable seen = {.record_nbytes = sizeof(SeenFile)};
    Item item = {0};
    Buffer path = {0};
    bool ok = !job->archive_items || walk_archives(job, &item, &seen, &path, error);
    for (uint32_t sink = 0; ok && sink < job->sink_count; sink++)
        ok = walk_sink(job, sink, &item, &seen, error);
    item_free(&item);
    buffer_free(&path);
    key_table_free(&seen);
    return ok;
}
