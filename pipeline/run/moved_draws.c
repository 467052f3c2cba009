#include "pipeline/run/moved_draws.h"

#include "pipeline/output/manifest_reader.h"

#include <inttypes.h>

static bool draws_by_default_key(const Job *job, const Sink *sink) {
    Uses uses = sink->uses;
    for (uint32_t i = job->params.count; i-- > 0;)
        if (uses_has(&uses, job->params.items[i].slot))
            uses_merge(&uses, &job->params.items[i].uses);
    return !job->rules->draws_follow_values && !job->keying_count && job->matrix.axis_count &&
           uses_has(&uses, SLOT_DRAWS);
}

void warn_of_moved_draws(const Item *item, uint32_t sink, const Folder *folder, atomic_bool *has_looked,
                         const Reporter *reporter) {
    const Sink *spec = &item->job->sinks[sink];
    if (*has_looked || !draws_by_default_key(item->job, spec) || atomic_exchange(has_looked, true))
        return;
    ManifestReader reader;
    ManifestEntry entry;
    Error ignored;
    bool retired = false;
    bool found = false;
    bool opened = manifest_open_last(&reader, folder, &retired, &ignored);
    while (opened && !found && manifest_next(&reader, &entry, &ignored))
        found = strcmp(entry.path, item->outputs[sink].path) == 0;
    if (found && entry.index != item->index)
        report(reporter, SEVERITY_WARNING, spec->path.at,
               "'%s' was item %" PRIu64
               " and is now item %u, and in version 1 its draws follow that number; to "
               "keep files as they are when the matrix grows, list its names under per, or write version: 2",
               entry.path, (uint64_t)entry.index, item->index);
    manifest_close(&reader);
}
