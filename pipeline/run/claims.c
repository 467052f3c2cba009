/* Hands out the items. An archive is hashed in order, by one thread at a time, so several are filled side by
 * side. */
#include "pipeline/run/state.h"

#include <stdlib.h>

/* A lane is slow, so it takes this many archives for the lanes to keep up with the cores that fill them. */
static uint64_t archives_for_lanes(const Sizing *sizing, uint64_t for_each_core) {
    return MAX(for_each_core * (uint64_t)sizing->core_count, HASH_LANES + HASH_LANES / 2);
}

/* Where the CPU also renders, hashing is a small part, and fewer open archives lose less to a kill. */
static size_t backlog_room(const Run *run, const Sizing *sizing) {
    size_t room = (size_t)sizing->lane_count * sizing->lent_nbytes / 3 * 2;
    double claim_nbytes = renderer_cost(run->renderer)->file_nbytes * sizing->claim_size;
    bool pays = sizing->is_for_gpu && hash_lanes_pay() &&
                run->selection->unit_count >= archives_for_lanes(sizing, 2) &&
                2 * HASH_LANES * claim_nbytes <= (double)room;
    return pays ? room : 0;
}

static uint64_t archives_wanted(const Run *run, const Sizing *sizing) {
    if (run->backlog.most_nbytes)
        return archives_for_lanes(sizing, 3);
    return (uint64_t)MAX(sizing->is_for_gpu ? sizing->core_count : sizing->core_count / 3, 1);
}

bool claims_start(Run *run, const Sizing *sizing, Error *error) {
    const Selection *selection = run->selection;
    run->claim_size = sizing->claim_size;
    run->claims_made = run->claim_count = 0;
    run->backlog = HASH_BACKLOG_START(0);
    bool writes_items = run->item_sink_count && !run->is_second_pass;
    if (!(writes_items || run->gathering) || !selection->unit_count)
        return true;
    if (!run->job->archive_items || !writes_items) {
        run->claim_count = (selection->item_count + run->claim_size - 1) / run->claim_size;
        return true;
    }
    run->backlog.most_nbytes = backlog_room(run, sizing);
    uint64_t wanted = archives_wanted(run, sizing);
    uint64_t group_count = MAX(selection->unit_count / wanted, 1);
    run->archives_at_once = (selection->unit_count + group_count - 1) / group_count;
    run->claims_per_archive = (selection->unit_items + run->claim_size - 1) / run->claim_size;
    run->claim_count = selection->unit_count * run->claims_per_archive;
    run->open_archives = calloc(run->archives_at_once, sizeof(Archive *));
    return run->open_archives || fail_memory(error);
}

static bool claim_in_archive(Run *run, uint64_t number, Claim *claim, Error *error) {
    const Selection *selection = run->selection;
    uint64_t group_claims = run->archives_at_once * run->claims_per_archive;
    uint64_t group_start = number / group_claims * run->archives_at_once;
    uint64_t group_size = MIN(run->archives_at_once, selection->unit_count - group_start);
    uint64_t place = number % group_claims % group_size;
    uint64_t ticket = number % group_claims / group_size;
    uint64_t ordinal = group_start + place;
    if (ticket == 0)
        run->open_archives[place] = archive_create(ordinal);
    ItemRange items = selection_unit(selection, ordinal);
    uint64_t item_count = items.end - items.first;
    uint64_t start = selection_rank(selection, items.first);
    *claim = (Claim){ticket, start + MIN(ticket * run->claim_size, item_count),
                     start + MIN((ticket + 1) * run->claim_size, item_count), run->open_archives[place],
                     ticket + 1 == run->claims_per_archive};
    if (claim->ends_archive)
        run->open_archives[place] = NULL;
    if (!claim->archive)
        run->stopping = true;
    return claim->archive || fail_memory(error);
}

bool claim_next(Run *run, Claim *claim, Error *error) {
    error->kind = ERROR_NONE;
    pthread_mutex_lock(&run->claim_lock);
    uint64_t number = run->claims_made;
    bool ok = number < run->claim_count && !run_is_stopping(run);
    run->claims_made += ok;
    *claim = (Claim){number, number * run->claim_size,
                     MIN((number + 1) * run->claim_size, run->selection->item_count)};
    ok = ok && (!run->open_archives || claim_in_archive(run, number, claim, error));
    pthread_mutex_unlock(&run->claim_lock);
    return ok;
}

void claims_end(Run *run) {
    for (uint64_t place = 0; run->open_archives && place < run->archives_at_once; place++)
        archive_free(run, run->open_archives[place]);
    hash_backlog_trim(&run->backlog);
    free(run->open_archives);
    run->open_archives = NULL;
}
