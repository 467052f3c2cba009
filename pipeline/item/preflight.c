#include "pipeline/item/preflight.h"

#include "pipeline/base/key_table.h"
#include "pipeline/item/path_proof.h"

enum {
    FEW_ITEMS = 16,
    MAX_WALKED_PATHS = 50 * 1000 * 1000,
    MAX_SAMPLE_TRIES = 1000,
    MAX_CHECKED_ITEMS = 20000,
    MAX_TRIED_MARKS = 20 * 1000 * 1000,
    MAX_CHECK_FAULTS = 20,
};

typedef struct {
    uint64_t key;
    uint32_t index, sink_plus_one;
} SeenPath;

/* Keys are only 64 bits, so a hit is confirmed on the paths themselves. */
static bool check_path_new(const Item *item, uint32_t sink, SeenPath seen, Error *error) {
    const Job *job = item->job;
    const char *path = item->outputs[sink].path;
    uint32_t other_sink = seen.sink_plus_one - 1;
    Item other = {0};
    bool ok = item_load(&other, job, seen.index, error);
    bool clashes = ok && strcmp(other.outputs[other_sink].path, path) == 0;
    item_free(&other);
    if (!clashes)
        return ok;
    if (other_sink != sink)
        return fail_at(error, job->sinks[sink].path.at, "this sink and the one on line %u both write '%s'",
                       job->sinks[other_sink].path.at.line, path);
    return fail_at(error, job->sinks[sink].path.at,
                   "items %u and %u both write '%s'; put {index} in the path", seen.index, item->index, path);
}

static bool note_paths(const Item *item, KeyTable *paths, Error *error) {
    for (uint32_t sink = 0; sink < item->job->sink_count; sink++) {
        const Sink *spec = &item->job->sinks[sink];
        if (spec->to_stdout)
            continue;
        SeenPath *seen = key_table_put(paths, text_key(item->outputs[sink].path));
        if (!seen)
            return fail_memory(error);
        if (!seen->sink_plus_one)
            *seen = (SeenPath){seen->key, item->index, sink + 1};
        else if (!(spec->whole_job && seen->sink_plus_one == sink + 1) &&
                 !check_path_new(item, sink, *seen, error))
            return false;
    }
    return true;
}

static bool check_paths(const Job *job, Error *error) {
    if (job->item_count > FEW_ITEMS && paths_proven_distinct(job))
        return true;
    /* In a job too big to walk, the first items still make for a clearer message if they clash. */
    bool too_many = job->item_count * job->sink_count > MAX_WALKED_PATHS;
    KeyTable paths = {.record_nbytes = sizeof(SeenPath)};
    Item item = {0};
    bool ok = true;
    for (uint64_t index = 0;
         ok && index < (too_many ? MIN(job->item_count, MAX_SAMPLE_TRIES) : job->item_count); index++)
        ok = item_load(&item, job, index, error) ? note_paths(&item, &paths, error)
                                                 : error->kind == ERROR_INPUT;
    item_free(&item);
    key_table_free(&paths);
    return ok &&
           (!too_many || fail_at(error, job->sinks[0].path.at,
                                 "the job has too many paths to compare one by one; put {index} in each, and "
                                 "give each sink its own folder or ending"));
}

static bool check_archive_path(const Job *job, Error *error) {
    Buffer path = {0};
    bool ok = !job->archive_items || job_expand_path(job, job->archive_path, 0, &path, error);
    buffer_free(&path);
    return ok;
}

static bool try_item(Item *item, const Job *job, uint64_t index, uint64_t *marks, Error *error) {
    bool ok = item_load(item, job, index, error) && item_prepare(item, NULL, error);
    *marks += BUFFER_COUNT(&item->scene.marks, Mark) + job->op_count;
    return ok;
}

static uint64_t spread_index(const Job *job, uint64_t turn, uint64_t turn_count) {
    return turn_count > 1 ? (job->item_count - 1) * turn / (turn_count - 1) : 0;
}

static void report_faults(Item *item, const Job *job, uint64_t index, const Error *last,
                          const Reporter *reporter) {
    Error error = *last;
    if (error.kind != ERROR_INPUT) {
        report_error(reporter, &error);
    } else if (!item_load(item, job, index, &error)) {
        item_blame(item, &error);
        report_error(reporter, &error);
    } else if (item_prepare(item, reporter, &error)) {
        report_error(reporter, last);
    }
}

bool preflight(const Job *job, const Selection *selection, Item *sample, const Reporter *reporter) {
    Error error;
    bool paths_ok = (check_archive_path(job, &error) && check_paths(job, &error));
    if (!paths_ok)
        report_error(reporter, &error);
    uint64_t first = selection->item_count ? selection_item(selection, 0) : 0;
    uint64_t marks = 0;
    uint64_t turn_count = job->item_count > 1 ? MIN(job->item_count, MAX_SAMPLE_TRIES) : 0;
    bool found = try_item(sample, job, first, &marks, &error);
    for (uint64_t turn = 0;
         !found && error.kind == ERROR_INPUT && turn < turn_count && marks < MAX_TRIED_MARKS; turn++)
        found = try_item(sample, job, spread_index(job, turn, turn_count), &marks, &error);
    if (!found)
        report_faults(sample, job, first, &error, reporter);
    for (uint32_t op = 0; found && op < job->op_count; op++)
        if (sample->scene.ops[op].warning)
            report(reporter, SEVERITY_WARNING, job->ops[op].at, "%s", sample->scene.ops[op].warning);
    input_cache_report(job->inputs, reporter);
    return found && paths_ok;
}

bool check_items(const Job *job, const Reporter *reporter, uint64_t *tried) {
    Item item = {0};
    Position reported[MAX_CHECK_FAULTS];
    size_t fault_count = 0;
    uint64_t marks = 0;
    uint64_t turn_count = MIN(job->item_count, MAX_CHECKED_ITEMS);
    for (*tried = 0; *tried < turn_count && marks < MAX_TRIED_MARKS && fault_count < MAX_CHECK_FAULTS;
         ++*tried) {
        Error error;
        if (try_item(&item, job, spread_index(job, *tried, turn_count), &marks, &error))
            continue;
        size_t same = 0;
        while (same < fault_count &&
               (reported[same].line != error.at.line || reported[same].column != error.at.column))
            same++;
        if (same < fault_count)
            continue;
        reported[fault_count++] = error.at;
        item_blame(&item, &error);
        report_error(reporter, &error);
    }
    item_free(&item);
    input_cache_report(job->inputs, reporter);
    return fault_count == 0;
}
