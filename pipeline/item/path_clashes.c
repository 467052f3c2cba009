#include "pipeline/item/path_clashes.h"

#include "pipeline/base/letter_case.h"
#include "pipeline/item/item.h"
#include "pipeline/item/path_proof.h"
#include "pipeline/job/paths.h"

enum { FEW_ITEMS = 16, MAX_WALKED_PATHS = 50 * 1000 * 1000, FIRST_ITEMS = 1000 };

typedef struct {
    uint64_t key;
    uint32_t index, sink_plus_one;
} SeenPath;

typedef struct {
    KeyTable paths;    /* the first of each spelling, whatever its case */
    KeyTable variants; /* the others, by their exact text */
    Item other;
    Error *case_clash;
} PathWalk;

static bool fail_same_path(const Item *item, uint32_t sink, SeenPath seen, Error *error) {
    const Sink *sinks = item->job->sinks;
    const char *path = item->outputs[sink].path;
    if (seen.sink_plus_one - 1 != sink)
        return fail_at(error, sinks[sink].path.at, "this sink and the one on line %u both write '%s'",
                       sinks[seen.sink_plus_one - 1].path.at.line, path);
    return fail_at(error, sinks[sink].path.at, "items %u and %u both write '%s'; put {index} in the path",
                   seen.index, item->index, path);
}

static void note_case_clash(PathWalk *walk, Position at, const char *first, const char *second) {
    if (walk->case_clash->kind == ERROR_NONE)
        error_set(walk->case_clash, ERROR_INPUT, at, "'%s' and '%s' differ only in letter case", first,
                  second);
}

/* Keys are only 64 bits, so a hit is confirmed on the paths themselves. */
static bool note_path(PathWalk *walk, KeyTable *table, uint64_t key, const Item *item, uint32_t sink,
                      Error *error) {
    const char *path = item->outputs[sink].path;
    SeenPath *seen = key_table_put(table, key);
    if (!seen)
        return fail_memory(error);
    if (!seen->sink_plus_one) {
        *seen = (SeenPath){key, item->index, sink + 1};
        return true;
    }
    if (item->job->sinks[sink].gathers && seen->sink_plus_one == sink + 1)
        return true;
    if (!item_load(&walk->other, item->job, seen->index, error))
        return false;
    const char *other = walk->other.outputs[seen->sink_plus_one - 1].path;
    if (strcmp(other, path) == 0)
        return fail_same_path(item, sink, *seen, error);
    if (table == &walk->variants)
        return true;
    note_case_clash(walk, item->job->sinks[sink].path.at, other, path);
    return note_path(walk, &walk->variants, text_key(path), item, sink, error);
}

static bool note_paths(PathWalk *walk, const Item *item, Error *error) {
    for (uint32_t sink = 0; sink < item->job->sink_count; sink++) {
        const char *path = item->outputs[sink].path;
        if (same_word(path, MANIFEST_NAME))
            note_case_clash(walk, item->job->sinks[sink].path.at, MANIFEST_NAME, path);
        if (!item->job->sinks[sink].to_stdout &&
            !note_path(walk, &walk->paths, caseless_key(path), item, sink, error))
            return false;
    }
    return true;
}

bool check_paths(const Job *job, Error *case_clash, Error *error) {
    case_clash->kind = ERROR_NONE;
    bool too_many = job->item_count * job->sink_count > MAX_WALKED_PATHS;
    /* In a job too big to walk, the first items still make for a clearer message if they clash. */
    uint64_t walked_count = too_many ? MIN(job->item_count, FIRST_ITEMS) : job->item_count;
    bool proven = job->item_count > FEW_ITEMS && paths_proven_distinct(job, true);
    PathWalk walk = {{sizeof(SeenPath)}, {sizeof(SeenPath)}, .case_clash = case_clash};
    Item item = {0};
    bool ok = true;
    for (uint64_t index = 0; ok && index < (proven ? 1 : walked_count); index++)
        ok = item_load(&item, job, index, error) ? note_paths(&walk, &item, error)
                                                 : error->kind == ERROR_INPUT;
    item_free(&item);
    item_free(&walk.other);
    key_table_free(&walk.paths);
    key_table_free(&walk.variants);
    return ok &&
           (proven || !too_many || paths_proven_distinct(job, false) ||
            fail_at(error, job->sinks[0].path.at,
                    "the job has too many paths to compare one by one; put {index} in each, and give each "
                    "sink its own folder or ending"));
}
