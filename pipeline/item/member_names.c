/* WebDataset makes a sample of each run of members whose names agree up to the first dot after the last
 * slash. */
#include "pipeline/item/member_names.h"

#include "pipeline/item/item.h"
#include "pipeline/job/sweep.h"

enum { MAX_TRIED_PAIRS = 2048 };

static size_t key_length(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return (size_t)(name - path) + strcspn(name, ".");
}

static bool same_key(const char *a, const char *b) {
    return key_length(a) == key_length(b) && strncmp(a, b, key_length(a)) == 0;
}

/* It takes a first part in double underscores for a note about the archive. */
static bool is_skipped(const char *path) {
    size_t length = strcspn(path, "/");
    return !key_length(path) ||
           (length >= 4 && has_prefix(path, "__") && has_prefix(path + length - 2, "__"));
}

/* `before` is the item before it in the same archive, or NULL. */
static bool groups_alone(const Item *item, const Item *before, Error *warning) {
    const char *first = NULL;
    for (uint32_t sink = 0; sink < item->job->sink_count; sink++) {
        const char *path = item->outputs[sink].path;
        Position at = item->job->sinks[sink].path.at;
        if (item->job->sinks[sink].gathers)
            continue;
        if (is_skipped(path))
            return fail_at(warning, at, "WebDataset would skip '%s'; start the name with a letter or a digit",
                           path);
        if (first && !same_key(first, path))
            return fail_at(
                warning, at,
                "WebDataset would read '%s' and '%s' as two samples; let an item's names agree up to "
                "the first dot, as {index}.png and {index}.mask.png",
                first, path);
        if (before && same_key(before->outputs[sink].path, path))
            return fail_at(
                warning, at,
                "WebDataset would read '%s' and '%s' as one sample, since they agree up to the first "
                "dot; put {index} before that",
                before->outputs[sink].path, path);
        first = path;
    }
    return true;
}

bool check_member_names(const Job *job, const Reporter *reporter, Error *error) {
    uint64_t pair_count = job->archive_items ? MIN(job->item_count, MAX_TRIED_PAIRS) : 0;
    Item item = {0};
    Item before = {0};
    bool ok = true;
    for (uint64_t pair = 0; ok && pair < pair_count; pair++) {
        uint64_t index = pair_count > 1 ? (job->item_count - 1) * pair / (pair_count - 1) : 0;
        bool has_before =
            (index - sweep_items_sharing(job, job->archive_axis_count, index).first) % job->archive_items > 0;
        Error warning;
        if (!item_load(&item, job, index, error) ||
            (has_before && !item_load(&before, job, index - 1, error))) {
            ok = error->kind == ERROR_INPUT;
        } else if (!groups_alone(&item, has_before ? &before : NULL, &warning)) {
            report(reporter, SEVERITY_WARNING, warning.at, "%s", warning.text);
            break;
        }
    }
    item_free(&item);
    item_free(&before);
    return ok;
}
