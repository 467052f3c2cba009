#include "pipeline/item/path_clashes.h"
#include "pipeline/output/sink_list.h"
#include "pipeline/run/gathering.h"
#include "pipeline/run/memory_need.h"

#include <fcntl.h>
#include <sys/statvfs.h>

static bool survey_sinks(Run *run) {
    bool has_files = false;
    for (const Sink *sink = run->job->sinks; sink < run->job->sinks + run->job->sink_count; sink++) {
        run->item_sink_count += !sink->gathers;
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
    double needed = renderer_cost(run->renderer)->file_nbytes * (double)run->selection->item_count;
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

static bool pass_over_items(Run *run, Error *error) {
    const Sizing *sizing = renderer_sizing(run->renderer);
    bool ok = gathering_start(run, error) && claims_start(run, sizing, error);
    if (ok)
        pool_for(run->pool, MIN(run->claim_count, (uint64_t)sizing->lane_count), work_until_done, run);
    else
        run->stopping = true;
    claims_end(run);
    gathering_end(run);
    return ok;
}

/* For the gathered files that --only could not update in place. */
static bool pass_again(Run *run, Error *error) {
    const Selection *first = run->selection;
    Buffer items = {0};
    for (size_t i = 0; i < gathered_count(run); i++) {
        const GatheredFile *file = BUFFER_ITEMS(&run->gathered, GatheredFile) + i;
        if (file->task == GATHER_ALL)
            buffer_append(&items, &file->items, sizeof file->items);
    }
    Selection second = {0};
    run->selection = &second;
    run->is_second_pass = true;
    bool ok = (!items.failed || fail_memory(error)) &&
              (!items.size || (selection_of_items(&second, first, BUFFER_ITEMS(&items, ItemRange),
                                                  BUFFER_COUNT(&items, ItemRange), error) &&
                               pass_over_items(run, error)));
    run->selection = first;
    selection_free(&second);
    buffer_free(&items);
    return ok;
}

static bool render_all(Run *run, Error *error) {
    const RunOptions *options = run->options;
    bool ok = gathered_files_find(run, error) && pass_over_items(run, error) && pass_again(run, error);
    if (ok && options->compares && !run_is_stopping(run))
        return expected_report_unseen(run, error);
    double start = trace_now(options->trace);
    if (ok && should_commit(run)) {
        ok = sink_list_write(run->folder, run->job, error) && results_commit(run, error);
        run->status->committed = ok;
    }
    trace_span(options->trace, "sync and write the manifest", start);
    return ok;
}

static bool check_letter_case(const Run *run, Error *error) {
    Error clash = {0};
    if (folder_ignores_case(run->folder) && !check_paths(run->job, &clash, error))
        return false;
    return clash.kind == ERROR_NONE || run->job->archive_items ||
           fail(error, ERROR_SYSTEM, "%s, and the file system of %s would keep only one of them", clash.text,
                run->folder->path);
}

static bool render_into_folder(Run *run, Error *error) {
    Folder folder;
    bool ok = folder_open(&folder, run->options->out, run->options->shard, error);
    if (ok) {
        run->folder = &folder;
        run->status->holds_folder = true;
        folder_warn_if_unlocked(&folder, run->options->reporter);
        ok = ledger_open(&run->ledger, &folder, run->job, run->selection, run->options->reporter, error);
        run->ledger.changed |= run->job->params_read_files;
        if (ok)
            warn_of_full_disk(run);
        ok = ok && check_letter_case(run, error) && render_all(run, error);
        ledger_close(&run->ledger);
        run->status->holds_folder = false;
        run->folder = NULL;
    }
    folder_close(&folder);
    return ok;
}

bool run_job(const Item *sample, const Selection *selection, const RunOptions *options, RunStatus *status) {
    Run run = {.job = sample->job,
               .sample = sample,
               .selection = selection,
               .options = options,
               .status = status,
               .claim_lock = PTHREAD_MUTEX_INITIALIZER,
               .stdout_turn = TURNSTILE_START};
    bool has_files = survey_sinks(&run);
    Error error;
    RendererSetup setup = {options->renderer, sample, selection->item_count, .trace = options->trace,
                           .reporter = options->reporter};
    warn_of_memory_need(&setup, selection);
    run.renderer = renderer_open(&setup, &error);
    if (!run.renderer) {
        report_error(options->reporter, &error);
        return false;
    }
    if (options->renderer.memory)
        input_cache_set_budget(run.job->inputs, options->renderer.memory / 2);
    run.pool = renderer_setup(run.renderer)->pool;
    /* A back end that was asked for by name must work even if no file turns out to need it. */
    bool ok = options->renderer.backend != BACKEND_CUDA || renderer_start(run.renderer, &error);
    if (ok && options->compares)
        ok = expected_load(&run, &error) && render_all(&run, &error);
    else if (ok)
        ok = has_files ? render_into_folder(&run, &error) : render_all(&run, &error);
    if (!ok)
        report_error(options->reporter, &error);
    input_cache_report(run.job->inputs, options->reporter);
    status->backend = renderer_backend_name(run.renderer);
    renderer_close(run.renderer);
    key_table_free(&run.expected);
    buffer_free(&run.gathered);
    arena_free(&run.arena);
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
