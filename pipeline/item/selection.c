#include "pipeline/item/selection.h"

#include <inttypes.h>
#include <stdlib.h>

static bool parse_only(const char *only, const Selection *selection, Buffer *ranges, Error *error) {
    for (const char *at = only;; at++) {
        uint64_t first = 0;
        at = parse_whole(at + strspn(at, " "), &first);
        uint64_t last = first;
        if (at && *at == '-')
            at = parse_whole(at + 1, &last);
        if (!at || (*at && *at != ',') || last < first)
            return fail(error, ERROR_INPUT, "--only needs indexes and rising ranges, as 3,10-19, not '%s'",
                        only);
        if (last >= selection->job_items)
            return fail(error, ERROR_INPUT,
                        "--only names item %" PRIu64 ", and the job's items are 0 to %" PRIu64, last,
                        selection->job_items - 1);
        UnitRange range = {first / selection->unit_items, last / selection->unit_items + 1, 0};
        buffer_append(ranges, &range, sizeof range);
        if (!*at)
            return true;
    }
}

static int compare_ranges(const void *a, const void *b) {
    uint64_t first = ((const UnitRange *)a)->first;
    uint64_t second = ((const UnitRange *)b)->first;
    return (first > second) - (first < second);
}

bool selection_make(Selection *selection, const Job *job, const char *only, Shard shard, Error *error) {
    uint64_t unit_items = CLAMP(job->archive_items, 1, job->item_count);
    uint64_t job_units = (job->item_count + unit_items - 1) / unit_items;
    UnitRange share = {0, job_units, 0};
    if (shard.count)
        share = (UnitRange){job_units * shard.number / shard.count,
                            job_units * (shard.number + 1) / shard.count, 0};
    *selection = (Selection){.unit_items = unit_items,
                             .job_items = job->item_count,
                             .first_item = MIN(share.first * unit_items, job->item_count),
                             .end_item = MIN(share.end * unit_items, job->item_count)};
    if (!only)
        buffer_append(&selection->ranges, &share, sizeof share);
    else if (!parse_only(only, selection, &selection->ranges, error))
        return false;
    if (selection->ranges.failed)
        return fail_memory(error);
    UnitRange *ranges = BUFFER_ITEMS(&selection->ranges, UnitRange);
    size_t count = BUFFER_COUNT(&selection->ranges, UnitRange);
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        UnitRange range = {MAX(ranges[i].first, share.first), MIN(ranges[i].end, share.end),
                           selection->unit_count};
        if (range.first >= range.end)
            continue;
        ranges[kept++] = range;
        share.first = range.end;
        selection->unit_count += range.end - range.first;
        selection->item_count += MIN(range.end * unit_items, job->item_count) - range.first * unit_items;
    }
    selection->ranges.size = kept * sizeof *ranges;
    return true;
}

void selection_free(Selection *selection) {
    buffer_free(&selection->ranges);
}

/* The last range that starts at or before `wanted`, by unit or by ordinal; else the first. */
static const UnitRange *find_range(const Selection *selection, uint64_t wanted, bool by_ordinal) {
    const UnitRange *ranges = BUFFER_ITEMS(&selection->ranges, UnitRange);
    size_t low = 0;
    for (size_t high = BUFFER_COUNT(&selection->ranges, UnitRange); high - low > 1;) {
        size_t middle = (low + high) / 2;
        *((by_ordinal ? ranges[middle].before : ranges[middle].first) <= wanted ? &low : &high) = middle;
    }
    return &ranges[low];
}

uint64_t selection_unit(const Selection *selection, uint64_t ordinal) {
    const UnitRange *range = find_range(selection, ordinal, true);
    return range->first + ordinal - range->before;
}

uint64_t selection_item(const Selection *selection, uint64_t ordinal) {
    uint64_t unit_items = selection->unit_items;
    return selection_unit(selection, ordinal / unit_items) * unit_items + ordinal % unit_items;
}

uint64_t unit_item_count(const Selection *selection, uint64_t unit) {
    return MIN(selection->unit_items, selection->job_items - unit * selection->unit_items);
}

bool selection_has_item(const Selection *selection, uint64_t index) {
    if (!selection->unit_count || index >= selection->job_items)
        return false;
    uint64_t unit = index / selection->unit_items;
    const UnitRange *range = find_range(selection, unit, false);
    return unit >= range->first && unit < range->end;
}
