/* Small items go through a lane many at a time. One too large for a lane goes in bands of rows, which idle
 * threads help with and which reach their files in order. */
#include "pipeline/run/state.h"

typedef struct {
    Worker *owner;
    Pending *pending;
    uint64_t band_count;
    atomic_uint_fast64_t next_band;
    atomic_bool owner_lease_taken, failed;
    Turnstile turn;
    Error error; /* guarded by the turnstile */
} Banding;

static Slice slice_of(const Pending *pending, Rows *rows, uint64_t band, uint64_t band_count) {
    const Item *item = &pending->item;
    for (uint32_t sink = 0; sink < item->job->sink_count; sink++)
        rows[sink] = pending->needs[sink].wanted ? band_rows(item, sink, band, band_count) : (Rows){0, 0};
    return (Slice){.item = item, .sink_rows = rows};
}

static bool render_whole(Worker *worker, Pending *pending, size_t count, Error *error) {
    Run *run = worker->run;
    Trace *trace = run->options->trace;
    Batch batch;
    const Piece *pieces = NULL;
    double start = trace_now(trace);
    if (!lease_run(worker->lease, worker->slices, count, &batch, &pieces, error))
        return false;
    start = trace_span(trace, "render a batch", start);
    Delivery *delivery = &worker->deliveries[0];
    uint32_t turn = 0;
    for (Pending *end = pending + count; pending < end; pending++) {
        for (uint32_t sink = 0; sink < run->job->sink_count; sink++) {
            if (!pending->needs[sink].wanted)
                continue;
            delivery_begin(worker, delivery, pending, sink);
            if (!delivery_take(worker, delivery, pending, sink, pending->rows[sink], worker->lease, &batch,
                               pieces, &turn, error)) {
                delivery_drop(delivery);
                return false;
            }
            delivery_finish(worker, delivery, pending, sink);
        }
        add_progress(run, pending, PROGRESS_PER_ITEM);
    }
    trace_span(trace, "copy, hash and write", start);
    return true;
}

static bool deliver_band(Banding *banding, const Rows *rows, Lease *lease, const Batch *batch,
                         const Piece *pieces, Error *error) {
    Worker *owner = banding->owner;
    uint32_t turn = 0;
    bool any_alive = false;
    for (uint32_t sink = 0; sink < owner->run->job->sink_count; sink++) {
        if (!delivery_take(owner, &owner->deliveries[sink], banding->pending, sink, rows[sink], lease, batch,
                           pieces, &turn, error))
            return false;
        any_alive = any_alive || (banding->pending->needs[sink].wanted && !owner->deliveries[sink].failed);
    }
    if (!any_alive)
        banding->next_band = banding->band_count;
    return true;
}

static void render_bands_on(Banding *banding, Lease *lease, Rows *rows) {
    Run *run = banding->owner->run;
    Trace *trace = run->options->trace;
    for (uint64_t band; !banding->failed && (band = banding->next_band++) < banding->band_count;) {
        Error error;
        Batch batch;
        const Piece *pieces = NULL;
        Slice slice = slice_of(banding->pending, rows, band, banding->band_count);
        double start = trace_now(trace);
        bool ok = (!run->status->cancelled || fail(&error, ERROR_CANCELLED, "stopped")) &&
                  lease_run(lease, &slice, 1, &batch, &pieces, &error);
        trace_span(trace, "render a band", start);
        turnstile_enter(&banding->turn, band);
        start = trace_now(trace);
        if (!banding->failed && !(ok && deliver_band(banding, rows, lease, &batch, pieces, &error))) {
            banding->error = error;
            banding->failed = true;
        }
        add_progress(run, banding->pending, (uint32_t)(PROGRESS_PER_ITEM * band / banding->band_count));
        turnstile_leave(&banding->turn);
        trace_span(trace, "copy, hash and write", start);
    }
}

/* A lane is taken before a band, or a later band could hold the last lane while an earlier one waits for it.
 */
static void help_with_bands(void *context, size_t turn) {
    (void)turn;
    Banding *banding = context;
    Worker *owner = banding->owner;
    if (!atomic_exchange(&banding->owner_lease_taken, true)) {
        render_bands_on(banding, owner->lease, banding->pending->rows);
        return;
    }
    if (banding->next_band >= banding->band_count)
        return;
    Arena arena = {0};
    Rows *rows = ARENA_NEW(&arena, Rows, owner->run->job->sink_count);
    Lease *lease = rows ? engine_lease_spare(&owner->run->engine, owner->lease) : NULL;
    if (lease)
        render_bands_on(banding, lease, rows);
    engine_return(&owner->run->engine, lease);
    arena_free(&arena);
}

/* Halos make a band larger than its share of the whole, so the count is raised until a real one fits. */
static uint64_t count_bands(Lease *lease, Pending *pending, size_t whole_nbytes, size_t *band_nbytes) {
    uint64_t most = 1;
    for (uint32_t sink = 0; sink < pending->item.job->sink_count; sink++)
        most = MAX(most, (uint64_t)item_chunk_count(&pending->item, sink));
    uint64_t count = MIN(whole_nbytes / lease->band_nbytes + 1, most);
    for (size_t before = SIZE_MAX;; count = MIN(count + count / 2 + 1, most)) {
        Slice slice = slice_of(pending, pending->rows, count - 1, count);
        *band_nbytes = slice_nbytes(&lease->builder, &slice);
        if (*band_nbytes <= lease->band_nbytes || count == most || *band_nbytes > before / 8 * 7)
            return count;
        before = *band_nbytes;
    }
}

static bool render_in_bands(Worker *worker, Pending *pending, size_t whole_nbytes, Error *error) {
    const Run *run = worker->run;
    const Sizing *sizing = &worker->lease->stage->sizing;
    size_t band_nbytes = 0;
    Banding banding = {.owner = worker,
                       .pending = pending,
                       .band_count = count_bands(worker->lease, pending, whole_nbytes, &band_nbytes),
                       .turn = TURNSTILE_START};
    size_t lane_count = MIN(sizing->memory / band_nbytes, (size_t)sizing->lane_count);
    /* zlib runs inside the turnstile, and needs the other threads for itself. */
    if (worker->lease->squeezed || run->cost.uses_zlib)
        lane_count = 1;
    for (uint32_t sink = 0; sink < run->job->sink_count; sink++)
        if (pending->needs[sink].wanted)
            delivery_begin(worker, &worker->deliveries[sink], pending, sink);
    pool_for(run->pool, CLAMP(lane_count, 1, banding.band_count), help_with_bands, &banding);
    for (uint32_t sink = 0; sink < run->job->sink_count; sink++) {
        Delivery *delivery = &worker->deliveries[sink];
        /* A file that has been counted as failed is not tried again with the others. */
        if (banding.failed && !delivery->failed)
            delivery_drop(delivery);
        else if (pending->needs[sink].wanted)
            delivery_finish(worker, delivery, pending, sink);
    }
    if (banding.failed)
        *error = banding.error;
    else
        add_progress(worker->run, pending, PROGRESS_PER_ITEM);
    return !banding.failed;
}

/* Renders as many of the items as the lane holds, and at least one. `taken` gets how many. */
static bool render_some(Worker *worker, Pending *pending, size_t count, size_t *taken, Error *error) {
    Lease *lease = worker->lease;
    size_t total = 0;
    for (*taken = 0; *taken < count; ++*taken) {
        worker->slices[*taken] = slice_of(&pending[*taken], pending[*taken].rows, 0, 1);
        total += slice_nbytes(&lease->builder, &worker->slices[*taken]);
        if (total > lease->lane_nbytes)
            break;
    }
    if (*taken)
        return render_whole(worker, pending, *taken, error);
    *taken = 1;
    return render_in_bands(worker, pending, total, error);
}

static double estimate_items_left(const Run *run) {
    double seen = (double)run->items_seen;
    double wanted = (double)run->items_wanted;
    return ((double)run->selection->item_count - seen) * wanted / (seen + wanted);
}

bool render_pending(Worker *worker, Pending *pending, size_t count, Error *error) {
    Run *run = worker->run;
    while (count) {
        if (run->status->cancelled)
            return fail(error, ERROR_CANCELLED, "stopped");
        if (!engine_lease(&run->engine, &worker->lease, estimate_items_left(run), error))
            return false;
        size_t taken = 0;
        if (render_some(worker, pending, count, &taken, error)) {
            pending += taken;
            count -= taken;
        } else if (!is_device_error(error) || !engine_recover(&run->engine, worker->lease, error)) {
            return false;
        }
    }
    return true;
}
