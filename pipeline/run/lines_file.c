/* A .jsonl sink: one file for the job. Labels need no pixels, so it gets a pass of its own over the items,
 * which leaves the images free to finish in any order. A shard writes its lines to a part that `merge` joins.
 */
#include "pipeline/item/labels.h"
#include "pipeline/run/state.h"

#include <unistd.h>
#include <zlib.h>

typedef struct {
    Run *run;
    const Sink *sink;
    const Selection *selection; /* the run's, or else `whole_shard` */
    Selection whole_shard;
    Container container;
    Turnstile turn;
    atomic_uint_fast64_t next_claim;
    atomic_uint_fast64_t recipe_sum; /* of the items, if they read files */
    atomic_bool failed;
    bool reports_faults;
    /* Guarded by the turnstile. */
    uint64_t line_count;
    Error error;
    gzFile old; /* under --only: the earlier file, whose other lines stay */
    Buffer old_line;
    uint64_t old_index;
} LinesFile;

static const Sink *lines_sink(const Job *job, uint32_t number) {
    const Sink *sink = job->sinks;
    while (!sink->whole_job || number-- > 0)
        sink++;
    return sink;
}

/* All items agree on a whole-job file, so the sample speaks for them. */
static FileFormat lines_format(const Run *run, const Sink *sink) {
    return run->sample->outputs[sink - run->job->sinks].file;
}

static uint64_t lines_recipe(const Job *job, const Sink *sink, const char *path) {
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_digest(&hasher, &sink->digest);
    hasher_add_digest(&hasher, &job->sweep_digest);
    hasher_add_whole(&hasher, (uint64_t)job->rules->encoder);
    hasher_add_text(&hasher, path);
    return hasher_finish_key(&hasher);
}

/* A shard's range can move while the job's lines stay the same, as when the archives change size. */
static uint64_t part_recipe(uint64_t recipe, const Selection *selection) {
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_whole(&hasher, recipe);
    hasher_add_whole(&hasher, selection->first_item);
    hasher_add_whole(&hasher, selection->end_item);
    return hasher_finish_key(&hasher);
}

bool describe_lines_file(const Run *run, uint32_t number, Arena *arena, ManifestEntry *entry, Error *error) {
    const Sink *sink = lines_sink(run->job, number);
    entry->kind = ENTRY_LINES;
    entry->path = run->sample->outputs[sink - run->job->sinks].path;
    if (!run->options->shard.count)
        return true;
    entry->into = entry->path;
    entry->into_recipe = lines_recipe(run->job, sink, entry->into);
    entry->zlib_level = (uint64_t)lines_format(run, sink).zlib_level;
    char path[128];
    int length = snprintf(path, sizeof path, STATE_FOLDER_NAME "/%s.%u",
                          tagged_name(LINES_PART_PREFIX, run->options->shard).text, number);
    entry->path = arena_text(arena, path, (size_t)length);
    LinesOutcome outcome = BUFFER_ITEMS(&run->lines_outcomes, LinesOutcome)[number];
    entry->into_sum = outcome.recipe_sum;
    entry->partial = outcome.partial;
    return entry->path || fail_memory(error);
}

static bool depends_on_files(const LinesFile *lines) {
    return lines->sink->readers.count || lines->run->job->params_read_files;
}

/* A sum, so that threads and shards can add their items in any order. */
static bool add_item_recipe(LinesFile *lines, Item *item, Error *error) {
    if (!depends_on_files(lines))
        return true;
    if (!item_find_recipes(item, error))
        return false;
    lines->recipe_sum += item->outputs[lines->sink - item->job->sinks].recipe;
    return true;
}

/* A fault is left for the writing to report. */
static void sum_recipes(void *context, size_t turn) {
    LinesFile *lines = context;
    const Run *run = lines->run;
    Item item = {0};
    Error ignored;
    for (uint64_t ordinal = turn; !lines->failed && ordinal < lines->selection->item_count;
         ordinal += (uint64_t)pool_thread_count(run->pool))
        if (run->status->cancelled ||
            !item_load(&item, run->job, selection_item(lines->selection, ordinal), &ignored) ||
            !add_item_recipe(lines, &item, &ignored))
            lines->failed = true;
    item_free(&item);
}

static void read_old_line(LinesFile *lines) {
    static const char START[] = "{\"index\": ";
    char part[4096];
    Buffer *line = &lines->old_line;
    buffer_clear(line);
    while (lines->old && (!line->size || line->bytes[line->size - 1] != '\n') &&
           gzgets(lines->old, part, sizeof part))
        buffer_puts(line, part);
    const char *text = buffer_text(line);
    bool whole = line->size && text[line->size - 1] == '\n' && has_prefix(text, START);
    if (!whole || !parse_whole(text + strlen(START), &lines->old_index))
        lines->old_index = UINT64_MAX;
}

static bool keep_old_lines_before(LinesFile *lines, uint64_t index, Error *error) {
    const Selection *selection = lines->selection;
    for (; lines->old_index < MIN(index, selection->end_item); read_old_line(lines)) {
        if (lines->old_index < selection->first_item || selection_has_item(selection, lines->old_index))
            continue;
        lines->line_count++;
        if (!writer_put_buffer(container_plain_writer(&lines->container), &lines->old_line, error))
            return false;
    }
    int code = Z_OK;
    const char *cause = lines->old ? gzerror(lines->old, &code) : "";
    return (code == Z_OK ||
            fail(error, ERROR_SYSTEM, "cannot read the earlier %s: %s", lines->sink->written_path, cause)) &&
           (!lines->old_line.failed || fail_memory(error));
}

/* A line's text ends at `end` in the claim's buffer. */
typedef struct {
    uint64_t index;
    size_t end;
} LineEnd;

static bool make_lines(LinesFile *lines, Item *item, uint64_t claim, Buffer *text, Buffer *ends,
                       Error *error) {
    Run *run = lines->run;
    uint64_t end = MIN((claim + 1) * run->claim_size, lines->selection->item_count);
    for (uint64_t ordinal = claim * run->claim_size; ordinal < end; ordinal++) {
        if (item_load(item, run->job, selection_item(lines->selection, ordinal), error) &&
            item_prepare(item, NULL, error) && add_item_recipe(lines, item, error)) {
            labels_put_item(text, run->job, lines->sink, item->values, &item->scene);
            buffer_append(ends, &(LineEnd){item->index, text->size}, sizeof(LineEnd));
            continue;
        }
        item_blame(item, error);
        if (error->kind != ERROR_INPUT || !run->options->keep_going)
            return false;
        if (lines->reports_faults)
            run_fail(run, error, 1);
    }
    if (!run->has_item_sinks && lines->selection == run->selection)
        run->status->progress += (end - claim * run->claim_size) * PROGRESS_PER_ITEM / run->lines_file_count;
    return (!run->status->cancelled || fail(error, ERROR_CANCELLED, "stopped")) &&
           (!(text->failed || ends->failed) || fail_memory(error));
}

static bool put_lines(LinesFile *lines, const Buffer *text, const Buffer *ends, Error *error) {
    for (size_t i = 0, start = 0; i < BUFFER_COUNT(ends, LineEnd); i++, lines->line_count++) {
        LineEnd line = BUFFER_ITEMS(ends, LineEnd)[i];
        if (!keep_old_lines_before(lines, line.index, error) ||
            !container_put_plain(&lines->container, text->bytes + start, line.end - start, error))
            return false;
        start = line.end;
    }
    return true;
}

static void work_on_lines(void *context, size_t turn) {
    (void)turn;
    LinesFile *lines = context;
    const Run *run = lines->run;
    Item item = {0};
    Buffer text = {0};
    Buffer ends = {0};
    for (uint64_t claim;
         !lines->failed && (claim = lines->next_claim++) * run->claim_size < lines->selection->item_count;) {
        Error error;
        buffer_clear(&text);
        buffer_clear(&ends);
        bool ok = make_lines(lines, &item, claim, &text, &ends, &error);
        turnstile_enter(&lines->turn, claim);
        if (!lines->failed && !(ok && put_lines(lines, &text, &ends, &error))) {
            lines->error = error;
            lines->failed = true;
        }
        turnstile_leave(&lines->turn);
    }
    item_free(&item);
    buffer_free(&text);
    buffer_free(&ends);
}

/* Lines are kept only from a file that is as a run left it. Any other is written anew, with every line. */
static bool open_old(LinesFile *lines, ParentCache *parent, const char *path, Error *error) {
    Run *run = lines->run;
    const char *name = NULL;
    int folder = open_parent(run->folder, parent, path, false, &name, error);
    int file = folder < 0 ? -1 : open_plain_file(folder, name);
    Digest digest;
    uint64_t nbytes = 0;
    bool was_read = file >= 0 && digest_file(file, &digest, &nbytes) && lseek(file, 0, SEEK_SET) == 0;
    if (was_read && !ledger_knows_content(&run->ledger, &digest)) {
        close_quietly(&file);
        report(run->options->reporter, SEVERITY_WARNING, NOWHERE,
               "%s/%s is not as a run left it, so all its lines are written again", run->folder->path, path);
        lines->selection = &lines->whole_shard;
        return selection_make(&lines->whole_shard, run->job, NULL, run->options->shard, error);
    }
    lines->old = was_read ? gzdopen(file, "rb") : NULL;
    if (!lines->old)
        close_quietly(&file);
    read_old_line(lines);
    return lines->old || fail_system(error, "cannot read %s/%s", run->folder->path, path);
}

static bool fill(LinesFile *lines, OutFile *file, Error *error) {
    Run *run = lines->run;
    FileFormat format = lines_format(run, lines->sink);
    format.gzip = format.gzip && !run->options->shard.count;
    if (!container_start(&lines->container, format, out_file_writer(file), run->pool, error))
        return false;
    pool_for(run->pool, (size_t)pool_thread_count(run->pool), work_on_lines, lines);
    if (lines->failed)
        *error = lines->error;
    return !lines->failed && keep_old_lines_before(lines, UINT64_MAX, error) &&
           container_finish(&lines->container, error);
}

static Record lines_record(const LinesFile *lines, const char *path, uint64_t line_count) {
    const Run *run = lines->run;
    uint64_t recipe = lines_recipe(run->job, lines->sink, path);
    if (run->options->shard.count)
        recipe = part_recipe(recipe, run->selection);
    return (Record){.recipe = recipe + lines->recipe_sum,
                    .index = (uint32_t)run->selection->first_item,
                    .count = (uint32_t)line_count + 1};
}

/* Where items read files, the recipe takes them all, which a run with --only should not have to. */
static bool check_old(LinesFile *lines, ParentCache *parent, const char *path, Record *record, Found *found,
                      Error *error) {
    Run *run = lines->run;
    const Selection *selection = run->selection;
    if (!result_find(run, parent, path, found, error))
        return false;
    if (*found == FOUND_NOTHING || run->options->force ||
        (depends_on_files(lines) && !selection_fills_shard(selection)))
        return true;
    if (depends_on_files(lines))
        pool_for(run->pool, (size_t)pool_thread_count(run->pool), sum_recipes, lines);
    *record = lines_record(lines, path, selection->end_item - selection->first_item);
    return atomic_exchange(&lines->failed, false) || result_check(run, parent, path, record, found, error);
}

static bool write_lines_file(LinesFile *lines, uint32_t number, ParentCache *parent, Arena *arena,
                             Error *error) {
    Run *run = lines->run;
    LinesOutcome *outcome = buffer_extend(&run->lines_outcomes, sizeof *outcome);
    if (!outcome)
        return fail_memory(error);
    *outcome = (LinesOutcome){0};
    ManifestEntry entry = {0};
    Record record;
    Found found = FOUND_NOTHING;
    if (!describe_lines_file(run, number, arena, &entry, error) ||
        !check_old(lines, parent, entry.path, &record, &found, error))
        return false;
    outcome->recipe_sum = atomic_exchange(&lines->recipe_sum, 0);
    if (found == FOUND_INTACT)
        return ledger_note(&run->ledger, number, &record, 1, error);
    OutFile file = {0};
    bool ok = (found != FOUND_OTHER || selection_fills_shard(run->selection) ||
               open_old(lines, parent, entry.path, error)) &&
              out_file_start(&file, run->folder, entry.path, error) && fill(lines, &file, error);
    *outcome = (LinesOutcome){lines->recipe_sum, !selection_fills_shard(lines->selection) ||
                                                     lines->line_count != lines->selection->item_count};
    record = lines_record(lines, entry.path, lines->line_count);
    /* A file with gaps or older lines gets a recipe that matches nothing, so that a whole run redoes it. */
    if (outcome->partial)
        record.recipe = ~record.recipe;
    ok = ok && result_publish(run, parent, &file, found == FOUND_OTHER, number, &record, error);
    out_file_free(&file);
    return ok;
}

void write_lines_files(Run *run) {
    if (run->options->compares && run->selection->item_count < run->job->item_count)
        return;
    for (uint32_t number = 0; number < run->lines_file_count && !run_is_stopping(run); number++) {
        LinesFile lines = {.run = run,
                           .sink = lines_sink(run->job, number),
                           .selection = run->selection,
                           .turn = TURNSTILE_START,
                           .reports_faults = !run->has_item_fault && !number,
                           .old_index = UINT64_MAX};
        ParentCache parent = {0};
        Arena arena = {0};
        Error error;
        if (!write_lines_file(&lines, number, &parent, &arena, &error))
            run_fail(run, &error, 1);
        if (lines.old)
            gzclose(lines.old);
        buffer_free(&lines.old_line);
        selection_free(&lines.whole_shard);
        container_free(&lines.container);
        parent_cache_free(&parent);
        arena_free(&arena);
    }
}
