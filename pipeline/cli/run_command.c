/* render JOB, render check and render merge. */
#include "cuda/cuda_backend.h"
#include "pipeline/cli/monitor.h"
#include "pipeline/cli/timings_print.h"
#include "pipeline/item/preflight.h"
#include "pipeline/output/merge.h"
#include "pipeline/plan/estimate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool writes_to_stdout(const Job *job) {
    for (uint32_t sink = 0; sink < job->sink_count; sink++)
        if (job->sinks[sink].to_stdout)
            return true;
    return false;
}

static void say_summary(Command *command, const LoadedJob *loaded, const RunStatus *status, double seconds) {
    const Job *job = &loaded->job;
    Error details = {0};
    if (status->skipped)
        error_append(&details, ", %s up to date", count_text(status->skipped, "").text);
    if (status->failed)
        error_append(&details, ", %s failed", count_text(status->failed, "").text);
    if (loaded->options.prunes)
        error_append(&details, ", %s pruned", count_text(status->pruned, "").text);
    messages_say(&command->messages, "%s: %s written (%s)%s, in %s on %s",
                 job->sink_count == 1 && writes_to_stdout(job) ? "standard output" : loaded->options.out,
                 count_text(status->written, "file").text, size_text((double)status->nbytes).text,
                 details.text, duration_text(seconds).text, status->backend);
}

static int print_timings(Command *command, const LoadedJob *loaded, const Timings *timings) {
    if (!timings->rows.size) {
        fputs("render: no image was rendered, so there are no timings; add --force\n", stderr);
        return EXIT_DONE;
    }
    Buffer text = {0};
    timings_put_table(timings, &text);
    text.failed = text.failed || timings->rows.failed;
    if (!writes_to_stdout(&loaded->job))
        return command_print(command, &text, EXIT_DONE);
    fputs(buffer_text(&text), stderr);
    buffer_free(&text);
    return EXIT_DONE;
}

static int print_json(Command *command, const LoadedJob *loaded, const RunStatus *status,
                      const Timings *timings, double seconds, int exit_status) {
    Buffer text = {0};
    buffer_printf(&text,
                  "{\"backend\": \"%s\", \"items\": %" PRIu64 ", \"written\": %" PRIuFAST64
                  ", \"skipped\": %" PRIuFAST64 ", \"failed\": %" PRIuFAST64 ", \"bytes\": %" PRIuFAST64
                  ", \"seconds\": %.6f",
                  status->backend ? status->backend : "none", loaded->selection.item_count, status->written,
                  status->skipped, status->failed, status->nbytes, seconds);
    if (loaded->options.prunes)
        buffer_printf(&text, ", \"pruned\": %" PRIu64, status->pruned);
    if (command->flags[FLAG_TIMINGS]) {
        buffer_puts(&text, ", \"timings\": ");
        timings_put_json(timings, &text);
    }
    end_json_result(command, &text, exit_status);
    return command_print(command, &text, exit_status);
}

/* CUDA takes a while to open and close each of its eight queues to the GPU. Half of them will do, but for the
 * search's long kernels, which would hold up others, and for a job that is about its streams. */
static void spare_cuda_connections(const LoadedJob *loaded) {
    const RendererOptions *options = &loaded->options.renderer;
    if (options->backend == BACKEND_CPU || options->streams || !cuda_may_have_device())
        return;
    ItemCost cost = estimate_item(&loaded->sample);
    if (!cost.may_search && !cost.has_launch)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "4", false);
}

static int run_loaded(Command *command, LoadedJob *loaded, RunStatus *status, Timings *timings) {
    Error error;
    if (command->flags[FLAG_JSON] && writes_to_stdout(&loaded->job))
        return usage_error(command,
                           "--json and the job's sink \"-\" both write to standard output; leave one out");
    if (loaded->options.prunes && loaded->options.shard.count)
        return usage_error(command,
                           "a shard cannot tell what the whole set leaves out; give --prune to render merge");
    if (command->flags[FLAG_TIMINGS]) {
        RendererOptions *renderer = &loaded->options.renderer;
        renderer->timings = timings;
        /* Kernels on two streams would take each other's time. */
        renderer->streams = renderer->streams ? renderer->streams : 1;
    }
    if (command->flags[FLAG_TRACE]) {
        loaded->options.trace = trace_open(command->flags[FLAG_TRACE], &error);
        if (!loaded->options.trace)
            return command_fail(command, &error);
    }
    spare_cuda_connections(loaded);
    int exit_status = run_monitored(command, loaded, status);
    return trace_close(loaded->options.trace, &error) ? exit_status : command_fail(command, &error);
}

int run_command(Command *command) {
    double start = clock_seconds();
    LoadedJob loaded;
    RunStatus status = {0};
    Timings timings = NO_TIMINGS;
    int exit_status = loaded_job_open(&loaded, command, command->operands[0]);
    if (!exit_status)
        exit_status = run_loaded(command, &loaded, &status, &timings);
    double seconds = clock_seconds() - start;
    if (!exit_status || status.written || status.skipped || status.failed)
        say_summary(command, &loaded, &status, seconds);
    if (exit_status == EXIT_FAILED && status.written && !status.committed && !writes_to_stdout(&loaded.job))
        messages_say(&command->messages,
                     "render: any earlier set is as it was, and the finished files are kept for "
                     "the next run");
    timings_sort(&timings);
    if (command->flags[FLAG_JSON])
        exit_status = print_json(command, &loaded, &status, &timings, seconds, exit_status);
    else if (command->flags[FLAG_TIMINGS] && !exit_status)
        exit_status = print_timings(command, &loaded, &timings);
    timings_free(&timings);
    loaded_job_free(&loaded, command);
    return exit_status;
}

static int check_one(Command *command, const char *path) {
    LoadedJob loaded;
    uint64_t tried = 0;
    int status = loaded_job_open(&loaded, command, path);
    if (!status && loaded.job.item_count > 1 && !check_items(&loaded.job, &command->reporter, &tried))
        status = job_fault_status(command);
    if (!status && tried && tried < loaded.job.item_count)
        messages_say(&command->messages, "%s: ok, %s, of which %s were tried", path,
                     count_text(loaded.job.item_count, "item").text, count_text(tried, "").text);
    else if (!status)
        messages_say(&command->messages, "%s: ok, %s", path, count_text(loaded.job.item_count, "item").text);
    loaded_job_free(&loaded, command);
    return status;
}

int check_command(Command *command) {
    int worst = EXIT_DONE;
    for (size_t i = 0; i < command->operand_count; i++) {
        int status = check_one(command, command->operands[i]);
        worst = MAX(worst, status);
    }
    return worst;
}

int merge_command(Command *command) {
    int status = EXIT_DONE;
    if (!require_folder(command, command->operands[0]))
        return EXIT_USAGE;
    Pool *pool = command_pool(command, &status);
    MergeTotals totals = {0};
    bool prunes = command->flags[FLAG_PRUNE] != NULL;
    Error error;
    if (pool && !merge_shards(command->operands[0], prunes, pool, &command->reporter, &totals, &error))
        status = command_fail(command, &error);
    pool_destroy(pool);
    if (!status)
        messages_say(&command->messages, "%s: merged %s, with %s (%s)", command->operands[0],
                     count_text(totals.shard_count, "shard").text, count_text(totals.file_count, "file").text,
                     size_text((double)totals.nbytes).text);
    if (!status && prunes)
        messages_say(&command->messages, "%s: %s pruned", command->operands[0],
                     count_text(totals.pruned_count, "file").text);
    if (!command->flags[FLAG_JSON])
        return status;
    Buffer text = {0};
    buffer_printf(&text, "{\"shards\": %" PRIu64 ", \"files\": %" PRIu64 ", \"bytes\": %" PRIu64,
                  totals.shard_count, totals.file_count, totals.nbytes);
    if (prunes)
        buffer_printf(&text, ", \"pruned\": %" PRIu64, totals.pruned_count);
    end_json_result(command, &text, status);
    return command_print(command, &text, status);
}
