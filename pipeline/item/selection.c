#include "pipeline/item/selection.h"

#include <inttypes.h>
#include <stdlib.h>

/* Tables of these rise in every column, so one search serves all. */
enum { START_ITEM, START_UNIT, START_COLUMNS };
enum { FIRST_UNIT, END_UNIT, FIRST_ITEM, END_ITEM, UNITS_BEFORE, ITEMS_BEFORE, RANGE_COLUMNS };

/* The last row whose column is at most `wanted`; else the first. */
static const uint64_t *find_row(const Buffer *table, size_t column_count, size_t column, uint64_t wanted) {
    const uint64_t *cells = BUFFER_ITEMS(table, uint64_t);
    size_t low = 0;
    for (size_t high = BUFFER_COUNT(table, uint64_t) / column_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(cells[middle * column_count + column] <= wanted ? &low : &high) = middle;
    }
    return cells + low * column_count;
}

static uint64_t unit_of(const Selection *selection, uint64_t index) {
    const uint64_t *start = find_row(&selection->unit_starts, START_COLUMNS, START_ITEM, index);
    return start[START_UNIT] + (index - start[START_ITEM]) / selection->unit_items;
}

static uint64_t first_item_of(const Selection *selection, uint64_t unit) {
    const uint64_t *start = find_row(&selection->unit_starts, START_COLUMNS, START_UNIT, unit);
    return start[START_ITEM] + (unit - start[START_UNIT]) * selection->unit_items;
}

static void add_range(Selection *selection, uint64_t first_unit, uint64_t end_unit) {
    uint64_t range[RANGE_COLUMNS] = {first_unit, end_unit};
    buffer_append(&selection->ranges, range, sizeof range);
}

static bool parse_only(const char *only, uint64_t job_items, Selection *selection, Error *error) {
    for (const char *at = only;; at++) {
        uint64_t first = 0;
        at = parse_whole(at + strspn(at, " "), &first);
        uint64_t last = first;
        if (at && *at == '-')
            at = parse_whole(at + 1, &last);
        if (!at || (*at && *at != ',') || last < first)
            return fail(error, ERROR_INPUT, "--only needs indexes and rising ranges, as 3,10-19, not '%s'",
                        only);
        if (last >= job_items)
            return fail(error, ERROR_INPUT,
                        "--only names item %" PRIu64 ", and the job's items are 0 to %" PRIu64, last,
                        job_items - 1);
        add_range(selection, unit_of(selection, first), unit_of(selection, last) + 1);
        if (!*at)
            return true;
    }
}

static int compare_ranges(const void *a, const void *b) {
    uint64_t first = ((const uint64_t *)a)[FIRST_UNIT];
    uint64_t second = ((const uint64_t *)b)[FIRST_UNIT];
    return (first > second) - (first < second);
}

/* Sorts the ranges, cuts them to the shard's units and apart, and counts them. */
static bool settle_ranges(Selection *selection, uint64_t first_unit, uint64_t end_unit, Error *error) {
    if (selection->ranges.failed)
        return fail_memory(error);
    uint64_t(*ranges)[RANGE_COLUMNS] = (void *)selection->ranges.bytes;
    size_t count = selection->ranges.size / sizeof *ranges;
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t first = MAX(ranges[i][FIRST_UNIT], first_unit);
        uint64_t end = MIN(ranges[i][END_UNIT], end_unit);
        if (first >= end)
            continue;
        uint64_t range[] = {first,
                            end,
                            first_item_of(selection, first),
                            first_item_of(selection, end),
                            selection->unit_count,
                            selection->item_count};
        memcpy(ranges[kept++], range, sizeof range);
        first_unit = end;
        selection->unit_count += end - first;
        selection->item_count += range[END_ITEM] - range[FIRST_ITEM];
    }
    selection->ranges.size = kept * sizeof *ranges;
    return true;
}

/* Returns how many units the job has. */
static uint64_t find_unit_starts(Selection *selection, const Job *job) {
    uint64_t most = MAX(job->archive_items, 1);
    uint64_t start[START_COLUMNS] = {0, 0};
    while (start[START_ITEM] < job->item_count) {
        buffer_append(&selection->unit_starts, start, sizeof start);
        uint64_t count =
            sweep_items_sharing(job, job->archive_axis_count, start[START_ITEM]).end - start[START_ITEM];
        selection->unit_items = MAX(selection->unit_items, MIN(count, most));
        start[START_ITEM] += count;
        start[START_UNIT] += (count + most - 1) / most;
    }
    buffer_append(&selection->unit_starts, start, sizeof start);
    return start[START_UNIT];
}

bool selection_make(Selection *selection, const Job *job, const char *only, Shard shard, Error *error) {
    *selection = (Selection){.unit_items = 1};
    uint64_t job_units = find_unit_starts(selection, job);
    if (selection->unit_starts.failed)
        return fail_memory(error);
    uint64_t first_unit = shard.count ? job_units * shard.number / shard.count : 0;
    uint64_t end_unit = shard.count ? job_units * (shard.number + 1) / shard.count : job_units;
    selection->first_item = first_item_of(selection, first_unit);
    selection->end_item = first_item_of(selection, end_unit);
    if (!only)
        add_range(selection, first_unit, end_unit);
    return (!only || parse_only(only, job->item_count, selection, error)) &&
           settle_ranges(selection, first_unit, end_unit, error);
}

bool selection_of_items(Selection *selection, const Selection *whole, const ItemRange *items, size_t count,
                        Error *error) {
    *selection = (Selection){.unit_items = 1, .first_item = whole->first_item, .end_item = whole->end_item};
    const uint64_t start[START_COLUMNS] = {0, 0};
    buffer_append(&selection->unit_starts, start, sizeof start);
    for (size_t i = 0; i < count; i++)
        add_range(selection, items[i].first, items[i].end);
    return (!selection->unit_starts.failed || fail_memory(error)) &&
           settle_ranges(selection, whole->first_item, whole->end_item, error);
}

void selection_free(Selection *selection) {
    buffer_free(&selection->ranges);
    buffer_free(&selection->unit_starts);
}

ItemRange selection_unit(const Selection *selection, uint64_t ordinal) {
    const uint64_t *range = find_row(&selection->ranges, RANGE_COLUMNS, UNITS_BEFORE, ordinal);
    uint64_t unit = range[FIRST_UNIT] + ordinal - range[UNITS_BEFORE];
    return (ItemRange){first_item_of(selection, unit), first_item_of(selection, unit + 1)};
}

uint64_t selection_item(const Selection *selection, uint64_t ordinal) {
    const uint64_t *range = find_row(&selection->ranges, RANGE_COLUMNS, ITEMS_BEFORE, ordinal);
    return range[FIRST_ITEM] + ordinal - range[ITEMS_BEFORE];
}

uint64_t selection_rank(const Selection *selection, uint64_t index) {
    if (!selection->item_count)
        return 0;
    const uint64_t *range = find_row(&selection->ranges, RANGE_COLUMNS, FIRST_ITEM, index);
    return range[ITEMS_BEFORE] + CLAMP(index, range[FIRST_ITEM], range[END_ITEM]) - range[FIRST_ITEM];
}
