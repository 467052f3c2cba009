/* Which files gather the run's items, and what each of them needs. */
#include "pipeline/item/shared_paths.h"
#include "pipeline/output/gathered.h"
#include "pipeline/run/gathering.h"

#include <stdlib.h>

enum { ITEMS_PER_TURN = 1024, FILES_PER_TURN = 16 };

/* A .jsonl file of the whole job, whose items read no files, follows from the job's digests. That spares a
 * pass over the items, and is the recipe that stored folders have. */
static bool sums_its_items(const Job *job, const GatheredFile *file) {
    const Sink *sink = &job->sinks[file->sink];
    return sink->outer_axis_count || file->format.kind != FILE_JSONL || sink->readers.count ||
           job->params_read_files;
}

static uint64_t base_recipe(const Job *job, const GatheredFile *file, const char *path) {
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_digest(&hasher, &job->sinks[file->sink].digest);
    if (!sums_its_items(job, file))
        hasher_add_digest(&hasher, &job->sweep_digest);
    hasher_add_whole(&hasher, (uint64_t)job->rules->encoder);
    hasher_add_text(&hasher, path);
    return hasher_finish_key(&hasher);
}

static uint64_t key_of(const uint64_t *numbers, size_t count) {
    Hasher hasher;
    hasher_start(&hasher);
    for (size_t i = 0; i < count; i++)
        hasher_add_whole(&hasher, numbers[i]);
    return hasher_finish_key(&hasher);
}

uint64_t gathered_item_term(const GatheredFile *file, const Item *item) {
    uint64_t numbers[] = {item->outputs[file->sink].recipe, item->index - file->all.first};
    return sums_its_items(item->job, file) ? key_of(numbers, COUNT_OF(numbers)) : 0;
}

Record gathered_record(const Run *run, const GatheredFile *file, uint64_t entry_count) {
    uint64_t recipe = base_recipe(run->job, file, file->path);
    /* A shard's range can move while the job's entries stay the same, as when the archives change size. */
    if (file->into)
        recipe = key_of((const uint64_t[]){recipe, file->items.first, file->items.end}, 3);
    recipe += file->recipe_sum;
    /* A partial file gets a recipe that matches nothing, so that a whole run redoes it. */
    return (Record){.recipe = file->is_partial ? ~recipe : recipe,
                    .index = (uint32_t)file->items.first,
                    .count = (uint32_t)entry_count + 1};
}

void gathered_describe(const Run *run, const GatheredFile *file, ManifestEntry *entry) {
    entry->kind = gathered_entry_kind(file->format.kind);
    entry->path = file->path;
    if (!file->into)
        return;
    entry->into = file->into;
    entry->into_recipe = base_recipe(run->job, file, file->into);
    entry->into_sum = file->recipe_sum;
    entry->zlib_level = (uint64_t)file->format.zlib_level;
    entry->partial = file->is_partial;
}

bool gathered_is_wanted(const Run *run, const GatheredFile *file) {
    return file->task != GATHER_NOTHING && (file->task == GATHER_ALL) == run->is_second_pass;
}

/* `number` counts the sinks that gather. Of a sink's files, only a shard's first and last can be parts. */
static bool name_file(Run *run, GatheredFile *file, uint32_t number, const Item *item, Error *error) {
    const Output *output = &item->outputs[file->sink];
    file->format = output->file;
    file->path = arena_text(&run->arena, output->path, strlen(output->path));
    bool reaches_beyond = file->all.first < file->items.first || file->all.end > file->items.end;
    if (file->path && run->options->shard.count &&
        (reaches_beyond || !run->job->sinks[file->sink].outer_axis_count)) {
        char path[128];
        int length = snprintf(path, sizeof path, STATE_FOLDER_NAME "/%s.%u%s",
                              tagged_name(LINES_PART_PREFIX, run->options->shard).text, number,
                              file->items.first > run->selection->first_item ? ".last" : "");
        file->into = file->path;
        file->path = arena_text(&run->arena, path, (size_t)length);
    }
    return file->path || fail_memory(error);
}

static bool list_files(Run *run, uint32_t sink, uint32_t number, Item *item, Error *error) {
    const Selection *selection = run->selection;
    uint32_t axis_count = run->job->sinks[sink].outer_axis_count;
    GatheredFile file = {.items = {.end = selection->first_item}};
    if (axis_count && selection->first_item == selection->end_item)
        return true;
    do {
        ItemRange all = sweep_items_sharing(run->job, axis_count, file.items.end);
        file = (GatheredFile){sink, all, {file.items.end, MIN(all.end, selection->end_item)}};
        if (!axis_count || item_load_any(item, run->job, all, error)) {
            if (!name_file(run, &file, number, axis_count ? item : run->sample, error))
                return false;
        } else if (error->kind != ERROR_INPUT) {
            return false;
        } else if (selection_count_in(run->selection, file.items)) {
            run->has_item_fault = true;
            run_fail(run, error, 1);
        }
        buffer_append(&run->gathered, &file, sizeof file);
    } while (file.items.end < selection->end_item);
    return !run->gathered.failed || fail_memory(error);
}

typedef struct {
    const Run *run;
    const GatheredFile *file;
    atomic_uint_fast64_t sum;
    atomic_bool failed;
} RecipeSum;

/* A fault is left for the rendering to report. */
static void add_terms(void *context, size_t turn) {
    RecipeSum *work = context;
    uint64_t first = work->file->items.first + turn * ITEMS_PER_TURN;
    uint64_t sum = 0;
    Item item = {0};
    Error ignored;
    for (uint64_t index = first; !work->failed && index < MIN(first + ITEMS_PER_TURN, work->file->items.end);
         index++) {
        if (run_is_stopping(work->run) || !item_load(&item, work->run->job, index, &ignored) ||
            !item_find_recipes(&item, &ignored))
            work->failed = true;
        else
            sum += gathered_item_term(work->file, &item);
    }
    work->sum += sum;
    item_free(&item);
}

static bool check_intact(Run *run, GatheredFile *file, ParentCache *parent, Record *record, Found *found,
                         Error *error) {
    uint64_t item_count = file->items.end - file->items.first;
    RecipeSum work = {run, file};
    if (sums_its_items(run->job, file))
        pool_for(run->pool, (item_count + ITEMS_PER_TURN - 1) / ITEMS_PER_TURN, add_terms, &work);
    file->recipe_sum = work.sum;
    *record = gathered_record(run, file, item_count);
    return work.failed || result_check(run, parent, file->path, record, found, error);
}

uint64_t excerpt_recipe(const Record *record) {
    return key_of((const uint64_t[]){record->index, record->count}, 2);
}

/* The entries of a COCO file number their classes by its opening. */
static bool has_same_opening(Run *run, const GatheredFile *file, ParentCache *parent, bool *is_same,
                             Error *error) {
    const char *opening = run->job->sinks[file->sink].opening;
    const char *name = NULL;
    GatherReader reader = {0};
    int folder = opening ? open_parent(run->folder, parent, file->path, false, &name, error) : -1;
    bool ok = !opening || (folder >= 0 &&
                           gather_reader_open(&reader, folder, name, file->path, file->format.kind, error));
    *is_same = !opening || (ok && reader.opening.size == strlen(opening) &&
                            memcmp(reader.opening.bytes, opening, reader.opening.size) == 0);
    gather_reader_close(&reader);
    return ok;
}

/* Under --only, entries are kept only from a file that is as a run left it. */
static bool choose_how_to_update(Run *run, GatheredFile *file, ParentCache *parent, Error *error) {
    const Record *known = NULL;
    bool has_same_classes = true;
    if (!ledger_identify(&run->ledger, parent, file->path, &known, error) ||
        (known && !has_same_opening(run, file, parent, &has_same_classes, error)))
        return false;
    if (!known) {
        report(run->options->reporter, SEVERITY_WARNING, NOWHERE,
               "%s/%s is not as a run left it, so all its items are written again", run->folder->path,
               file->path);
        file->task = GATHER_ALL;
    } else if (!has_same_classes) {
        report(run->options->reporter, SEVERITY_NOTE, NOWHERE,
               "%s/%s has other classes, so all its items are written again", run->folder->path, file->path);
        file->task = GATHER_ALL;
    } else if (format_spec(file->format.kind)->gather_style != GATHER_FRAMES) {
        file->task = GATHER_SPLICED;
    } else if (known->recipe == excerpt_recipe(known)) {
        report(run->options->reporter, SEVERITY_NOTE, NOWHERE,
               "%s/%s held the frames of an earlier --only, and gets those of this one in their place",
               run->folder->path, file->path);
        file->task = GATHER_SELECTED;
    } else {
        report(run->options->reporter, SEVERITY_NOTE, NOWHERE,
               "%s/%s is of a whole run, so the whole video is rendered", run->folder->path, file->path);
        file->task = GATHER_ALL;
    }
    return true;
}

static bool decide(Run *run, GatheredFile *file, ParentCache *parent, const KeyTable *listed, Error *error) {
    uint64_t slot = (uint64_t)(file - BUFFER_ITEMS(&run->gathered, GatheredFile));
    uint64_t selected_count = selection_count_in(run->selection, file->items);
    bool is_all_selected = selected_count == file->items.end - file->items.first;
    if (!selected_count && !file->into)
        return ledger_keep_listed(&run->ledger, parent, listed, file->path, slot, error);
    Found found = FOUND_NOTHING;
    Record record;
    /* --only must not read the inputs of every item. */
    bool can_check =
        !run->options->force &&
        (is_all_selected || !(run->job->sinks[file->sink].readers.count || run->job->params_read_files));
    if (!result_find(run, parent, file->path, &found, error) ||
        (found == FOUND_OTHER && can_check && !check_intact(run, file, parent, &record, &found, error)))
        return false;
    if (found == FOUND_INTACT)
        return ledger_note(&run->ledger, slot, &record, 1, error);
    file->recipe_sum = 0;
    file->replaces = found == FOUND_OTHER;
    if (file->replaces && !is_all_selected)
        return choose_how_to_update(run, file, parent, error);
    file->task = GATHER_SELECTED;
    return true;
}

typedef struct {
    Run *run;
    KeyTable listed;
} Deciding;

static void decide_some(void *context, size_t turn) {
    const Deciding *work = context;
    Run *run = work->run;
    GatheredFile *files = BUFFER_ITEMS(&run->gathered, GatheredFile);
    ParentCache parent = {0};
    Error error;
    for (size_t i = turn * FILES_PER_TURN; i < MIN((turn + 1) * FILES_PER_TURN, gathered_count(run)); i++)
        if (files[i].path && !run_is_stopping(run) && !decide(run, &files[i], &parent, &work->listed, &error))
            run_fail(run, &error, 1);
    parent_cache_free(&parent);
}

/* As the manifest lists them, and as `merge` meets them: every shard has a part of the whole job's files. */
static int compare_files(const void *a, const void *b, void *sinks) {
    const GatheredFile *files[] = {a, b};
    uint64_t ranks[2];
    for (int i = 0; i < 2; i++)
        ranks[i] = ((const Sink *)sinks)[files[i]->sink].outer_axis_count ? files[i]->all.first + 1 : 0;
    if (ranks[0] != ranks[1])
        return ranks[0] < ranks[1] ? -1 : 1;
    return (files[0]->sink > files[1]->sink) - (files[0]->sink < files[1]->sink);
}

bool gathered_files_find(Run *run, Error *error) {
    const Job *job = run->job;
    if (run->options->compares && run->selection->item_count < job->item_count)
        return true;
    Item item = {0};
    bool ok = true;
    for (uint32_t sink = 0, number = 0; ok && sink < job->sink_count; sink++)
        ok = !job->sinks[sink].gathers || list_files(run, sink, number++, &item, error);
    item_free(&item);
    if (!ok || !gathered_count(run))
        return ok;
    qsort_r(run->gathered.bytes, gathered_count(run), sizeof(GatheredFile), compare_files, job->sinks);
    Deciding work = {run};
    ok = selection_fills_shard(run->selection) || ledger_read_listed(&run->ledger, &work.listed, error);
    if (ok)
        pool_for(run->pool, (gathered_count(run) + FILES_PER_TURN - 1) / FILES_PER_TURN, decide_some, &work);
    key_table_free(&work.listed);
    return ok;
}
