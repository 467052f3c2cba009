/* One thread's loop: claim some items, find what they lack, render that, and pass on what must go in order.
 */
#include "pipeline/item/preflight.h"
#include "pipeline/run/gathering.h"
#include "pipeline/run/moved_draws.h"

#include <unistd.h>

static bool worker_start(Worker *worker, Error *error) {
    const Run *run = worker->run;
    size_t sink_count = run->job->sink_count;
    Arena *arena = &worker->arena;
    worker->ordered.folder = worker->entries.folder = run->folder;
    worker->pending = ARENA_NEW(arena, Pending, run->claim_size);
    worker->slices = ARENA_NEW(arena, Slice, run->claim_size);
    worker->deliveries = ARENA_NEW(arena, Delivery, sink_count);
    worker->records = ARENA_NEW(arena, Record, run->claim_size * sink_count);
    Need *needs = ARENA_NEW(arena, Need, run->claim_size * sink_count);
    Rows *rows = ARENA_NEW(arena, Rows, run->claim_size * sink_count);
    if (!worker->pending || !worker->slices || !worker->deliveries || !worker->records || !needs || !rows)
        return fail_memory(error);
    for (size_t i = 0; i < run->claim_size; i++)
        worker->pending[i] = (Pending){.needs = needs + i * sink_count, .rows = rows + i * sink_count};
    return true;
}

static void worker_end(Worker *worker) {
    Run *run = worker->run;
    for (size_t i = 0; worker->pending && i < run->claim_size; i++)
        item_free(&worker->pending[i].item);
    for (size_t i = 0; worker->deliveries && i < run->job->sink_count; i++)
        delivery_free(&worker->deliveries[i]);
    publishing_free(worker);
    hash_backlog_trim(&run->backlog); /* so that all threads share the work */
    spool_free(&worker->ordered);
    spool_free(&worker->entries);
    parent_cache_free(&worker->parent);
    arena_free(&worker->arena);
}

/* Whether the sink's file is this worker's to check or to write. A gathered one is checked beforehand. */
static bool is_in_play(const Worker *worker, const Item *item, uint32_t place) {
    const Run *run = worker->run;
    const Sink *sink = &run->job->sinks[place];
    if (sink->gathers)
        return gathering_wants(run, place, item->index);
    return !run->is_second_pass &&
           (worker->claim.archive ? worker->wants_members : !(sink->to_stdout && run->options->compares));
}

/* Returns how many files the item wants. */
static uint32_t find_needs(Worker *worker, Pending *pending, bool *has_records) {
    Run *run = worker->run;
    const Job *job = run->job;
    Record *records = worker->records + (pending->ordinal - worker->claim.first) * job->sink_count;
    uint32_t wanted_count = 0;
    for (uint32_t sink = 0; sink < job->sink_count; sink++) {
        const Output *output = &pending->item.outputs[sink];
        Found found = FOUND_NOTHING;
        Error error;
        bool usable = is_in_play(worker, &pending->item, sink);
        records[sink] = (Record){.recipe = output->recipe, .index = pending->item.index, .count = 1};
        if (usable && !job->sinks[sink].to_stdout && !job->sinks[sink].gathers && !worker->claim.archive) {
            usable = result_check(run, &worker->parent, output->path, &records[sink], &found, &error);
            if (!usable)
                run_fail(run, &error, 1);
        }
        if (found == FOUND_OTHER)
            warn_of_moved_draws(&pending->item, sink, run->folder, &run->looked_for_moved_draws,
                                run->options->reporter);
        records[sink].count = found == FOUND_INTACT;
        pending->needs[sink] = (Need){usable && found != FOUND_INTACT, found == FOUND_OTHER};
        wanted_count += pending->needs[sink].wanted;
        *has_records = *has_records || found == FOUND_INTACT;
    }
    return wanted_count;
}

/* Of an item's files that a fault costs. A gathered file is not lost, so it counts only if there is no other.
 */
static uint32_t count_lost(const Worker *worker, const Pending *pending) {
    uint32_t count = 0;
    for (uint32_t sink = 0; sink < worker->run->job->sink_count; sink++)
        count += pending->needs[sink].wanted && !worker->run->job->sinks[sink].gathers;
    return MAX(count, 1);
}

/* Returns whether the item has something to render. */
static bool load_pending(Worker *worker, Pending *pending, uint64_t ordinal, bool *has_records,
                         bool *faulted) {
    Run *run = worker->run;
    Item *item = &pending->item;
    Error error;
    pending->ordinal = ordinal;
    pending->progress = 0;
    item->scene.taping = renderer_taping(run->renderer);
    uint32_t wanted_count = 0;
    bool ok = item_load(item, run->job, selection_item(run->selection, ordinal), &error) &&
              item_find_recipes(item, &error);
    if (ok)
        wanted_count = find_needs(worker, pending, has_records);
    ok = ok && (!wanted_count || item_prepare(item, NULL, &error));
    *faulted = !ok;
    if (ok && wanted_count)
        warn_of_encoder_cliff(item, &run->warned_of_cliff, run->options->reporter);
    if (!ok) {
        item_blame(item, &error);
        run->has_item_fault = true;
        run_fail(run, &error, wanted_count ? count_lost(worker, pending) : MAX(run->item_sink_count, 1));
    }
    return ok && wanted_count;
}

static uint64_t count_wanted(const Worker *worker, size_t item_count) {
    uint64_t wanted_count = 0;
    for (size_t i = 0; i < item_count; i++)
        for (uint32_t sink = 0; sink < worker->run->job->sink_count; sink++)
            wanted_count += worker->pending[i].needs[sink].wanted;
    return wanted_count;
}

static double estimate_items_left(const Run *run) {
    double seen = (double)run->items_seen;
    double wanted = (double)run->items_wanted;
    return ((double)run->selection->item_count - seen) * wanted / (seen + wanted);
}

static bool flush_pending(Worker *worker, size_t count) {
    Run *run = worker->run;
    Error error;
    run->items_wanted += count;
    renderer_expect(run->renderer, estimate_items_left(run));
    if (deliver_pending(worker, count, &error)) {
        worker->items_whole += (uint32_t)count;
        return true;
    }
    run_fail(run, &error, worker->claim.archive ? 1 : count_wanted(worker, count));
    run->stopping = true;
    return false;
}

static void render_claim(Worker *worker) {
    Run *run = worker->run;
    const Claim *claim = &worker->claim;
    size_t record_count = (claim->end - claim->first) * run->job->sink_count;
    memset(worker->records, 0, record_count * sizeof(Record));
    double start = trace_now(run->options->trace);
    size_t count = 0;
    size_t scene_total = 0;
    uint64_t passed_over = 0;
    bool has_records = false;
    bool goes_on = true;
    for (uint64_t ordinal = claim->first; goes_on && ordinal < claim->end; ordinal++) {
        bool faulted = false;
        if (load_pending(worker, &worker->pending[count], ordinal, &has_records, &faulted))
            scene_total += scene_pending_nbytes(&worker->pending[count++].item.scene);
        else
            passed_over++;
        goes_on = !run->status->cancelled && (!faulted || run->options->keep_going);
        if (count && (!goes_on || ordinal + 1 == claim->end || scene_total > MAX_BATCH_SCENE_NBYTES)) {
            trace_span(run->options->trace, "prepare items", start);
            goes_on = flush_pending(worker, count) && goes_on;
            start = trace_now(run->options->trace);
            count = scene_total = 0;
        }
    }
    worker->ordered_broken = worker->ordered_broken || !goes_on;
    run->items_seen += claim->end - claim->first;
    run->status->progress += passed_over * PROGRESS_PER_ITEM;
    Error error;
    if (has_records && !ledger_note(&run->ledger, gathered_count(run) + claim->first * run->job->sink_count,
                                    worker->records, record_count, &error))
        run_abort(run, &error);
}

static bool write_stdout(void *context, const void *bytes, size_t nbytes, Error *error) {
    if (!write_fully(STDOUT_FILENO, bytes, nbytes))
        return fail_system(error, "cannot write to standard output");
    ((RunStatus *)context)->nbytes += nbytes;
    return true;
}

/* After a gap nothing more goes out, or the reader would take later frames for earlier ones. */
static void pass_to_stdout(Worker *worker) {
    Run *run = worker->run;
    Error error;
    turnstile_enter(&run->stdout_turn, worker->claim.ticket);
    if (!run->stdout_cut && !spool_drain(&worker->ordered, (Writer){write_stdout, run->status}, &error)) {
        run_fail(run, &error, 1);
        run->stdout_cut = true;
    }
    if (!run->stdout_cut)
        run->status->written += worker->stdout_file_count;
    run->stdout_cut = run->stdout_cut || worker->ordered_broken;
    if (run->stdout_cut)
        run->stopping = true;
    turnstile_leave(&run->stdout_turn);
}

void work_until_done(void *context, size_t turn) {
    (void)turn;
    Run *run = context;
    Worker worker = {.run = run};
    Error error;
    bool started = worker_start(&worker, &error);
    while (started && claim_next(run, &worker.claim, &error)) {
        worker.items_whole = worker.stdout_file_count = 0;
        worker.ordered_broken = false;
        spool_clear(&worker.ordered);
        spool_clear(&worker.entries);
        worker.wants_members = worker.claim.archive && archive_wants_items(&worker);
        if (!worker.claim.archive || worker.wants_members || run->gathering) {
            render_claim(&worker);
        } else {
            run->items_seen += worker.claim.end - worker.claim.first;
            run->status->progress += (worker.claim.end - worker.claim.first) * PROGRESS_PER_ITEM;
        }
        double start = trace_now(run->options->trace);
        if (worker.claim.archive)
            archive_take_claim(&worker);
        else if (run->has_stdout && !run->is_second_pass)
            pass_to_stdout(&worker);
        if (!worker.claim.archive && run->gathering)
            gathering_hand_in(run, worker.claim.ticket, &worker.entries, worker.claim.end);
        if (worker.claim.archive || run->has_stdout || run->gathering)
            trace_span(run->options->trace, "wait, hash and write in order", start);
    }
    if (error.kind != ERROR_NONE) {
        run->status->failed++;
        run->stopping = true;
        report_error(run->options->reporter, &error);
    }
    worker_end(&worker);
}
