#include "pipeline/run/state.h"

#include <fcntl.h>
#include <sys/statvfs.h>

static bool survey_sinks(Run *run) {
    bool has_files = false;
    for (const Sink *sink = run->job->sinks; sink < run->job->sinks + run->job->sink_count; sink++) {
        run->lines_file_count += sink->whole_job;
        run->has_item_sinks = run->has_item_sinks || !sink->whole_job;
        run->has_stdout = run->has_stdout || sink->to_stdout;
        has_files = has_files || !sink->to_stdout;
    }
    return has_files;
}

static void warn_of_full_disk(const Run *run) {
    struct statvfs disk;
    if (fstatvfs(run->folder->root, &disk) != 0 || !disk.f_blocks ||
        (run->ledger.covers_all && !run->options->force))
        return;
    double needed = run->cost.file_nbytes * (double)run->selection->item_count;
    double available = (double)disk.f_bavail * (double)disk.f_frsize;
    if (needed > available)
        report(run->options->reporter, SEVERITY_WARNING, NOWHERE,
               "the job may need about %s of disk space, and %s has %s free", size_text(needed).text,
               run->folder->path, size_text(available).text);
}

/* A run that stopped early leaves the last good set as it was; its finished files wait in the journal. */
static bool should_commit(const Run *run) {
    if (!run->folder || run->status->cancelled)
        return false;
    return !run->stopping || (run->has_item_fault && !run->ledger.has_manifest && !run->ledger.has_staged);
}

static bool render_all(Run *run, const Sizing *sizing, Error *error) {
    const RunOptions *options = run->options;
    bool ok = claims_start(run, sizing, error);
    if (ok) {
        pool_for(run->pool, MIN(run->claim_count, (uint64_t)sizing->lane_count), work_until_done, run);
        write_lines_files(run);
    }
    claims_end(run);
    if (ok && options->compares && !run_is_stopping(run))
        return expected_report_unseen(run, error);
    double start = trace_now(options->trace);
    if (ok && should_commit(run)) {
        ok = results_commit(run, error);
        run->status->committed = ok;
    }
    trace_span(options->trace, "sync and write the manifest", start);
    return ok;
}

static bool render_into_folder(Run *run, const Sizing *sizing, Error *error) {
    Folder folder;
    bool ok = folder_open(&folder, run->options->out, run->options->shard, error);
    if (ok) {
        run->folder = &folder;
        run->status->holds_folder = true;
        folder_warn_if_unlocked(&folder, run->options->reporter);
        ok = ledger_open(&run->ledger, &folder, run->job, run->selection, run->options->reporter, error);
        if (ok)
            warn_of_full_disk(run);
        ok = ok && render_all(run, sizing, error);
        ledger_close(&run->ledger);
        run->status->holds_folder = false;
        run->folder = NULL;
    }
    folder_close(&folder);
    return ok;
}

/* A back end that was asked for by name must work even if no file turns out to need it. */
static bool start_named_backend(Run *run, Error *error) {
    if (run->options->backend != BACKEND_CUDA)
        return true;
    Lease *lease = NULL;
    bool ok = engine_lease(&run->engine, &lease, 0, error);
    engine_return(&run->engine, lease);
    return ok;
}

bool run_job(const Item *sample, const Selection *selection, const RunOptions *options, RunStatus *status) {
    Run run = {.job = sample->job,
               .selection = selection,
               .options = options,
               .status = status,
               .cost = estimate_item(sample),
               .claim_lock = PTHREAD_MUTEX_INITIALIZER,
               .stdout_turn = TURNSTILE_START};
    bool has_files = survey_sinks(&run);
    bool gpu = wants_gpu(options, &run.cost, (double)selection->item_count) &&
               (options->backend == BACKEND_CUDA || options->may_have_gpu);
    Sizing sizing = size_run(options, &run.cost, selection->item_count, gpu, SIZE_MAX);
    run.pool = pool_create(MAX(sizing.lane_count, sizing.core_count));
    run.engine = (Engine){
        options, sample, &run.cost, selection->item_count, run.pool, status, PTHREAD_MUTEX_INITIALIZER};
    status->backend = options->backend == BACKEND_CUDA ? NULL : "cpu";
    Error error;
    bool ok = (run.pool || fail_memory(&error)) && start_named_backend(&run, &error);
    if (ok && options->compares)
        ok = expected_load(&run, &error) && render_all(&run, &sizing, &error);
    else if (ok)
        ok = has_files ? render_into_folder(&run, &sizing, &error) : render_all(&run, &sizing, &error);
    if (!ok)
        report_error(options->reporter, &error);
    engine_close(&run.engine);
    key_table_free(&run.expected);
    buffer_free(&run.lines_outcomes);
    pool_destroy(run.pool);
    return ok && !status->failed && !run_is_stopping(&run);
}

void run_abandon(const RunOptions *options, const RunStatus *status) {
    if (!status->holds_folder)
        return;
    int root = open(options->out, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int state = open_subfolder(root, STATE_FOLDER_NAME);
    int work = open_subfolder(state, tagged_name(WORK_PREFIX, options->shard).text);
    remove_named(work, TEMP_PREFIX);
    close_quietly(&work);
    close_quietly(&state);
    close_quietly(&root);
}
