/* The job's files. It is loaded again, so that it is held to the command's rules and sees its inputs as they
 * are now. */
#include "pipeline/api/handles.h"
#include "pipeline/item/preflight.h"

#include <inttypes.h>

typedef struct {
    RunOptions options;
    const char *only;
} Write;

static bool check_sinks(const Job *job, Error *error) {
    for (const Sink *sink = job->sinks; sink < job->sinks + job->sink_count; sink++)
        if (sink->to_stdout)
            return fail_at(error, sink->path.at,
                           "the library never writes to standard output; give the sink a path");
    return true;
}

static bool write_all(RenderTask *task, Error *error) {
    const RenderJob *loaded = task->job;
    Write *write = task->arguments;
    RunStatus *status = &task->progress;
    Job job;
    Selection selection = {0};
    Item sample = {0};
    bool ok = job_load(&job, &loaded->source, loaded->overrides, loaded->override_count, &task->reporter) &&
              check_sinks(&job, error) &&
              selection_make(&selection, &job, write->only, write->options.shard, error) &&
              preflight(&job, &selection, &sample, &task->reporter);
    write->options.out = write->options.out ? write->options.out : job.out;
    ok = ok && run_job(&sample, &selection, &write->options, status);
    if (ok)
        buffer_printf(&task->result,
                      "{\"backend\": \"%s\", \"items\": %" PRIu64 ", \"written\": %" PRIuFAST64
                      ", \"skipped\": %" PRIuFAST64 ", \"bytes\": %" PRIuFAST64 "}\n",
                      status->backend, selection.item_count, status->written, status->skipped,
                      status->nbytes);
    item_free(&sample);
    selection_free(&selection);
    job_free(&job);
    return ok;
}

static bool read_backend(const char *name, BackendChoice *choice, Error *error) {
    static const char *const NAMES[] = {
        [BACKEND_AUTO] = "auto", [BACKEND_CPU] = "cpu", [BACKEND_CUDA] = "cuda"};
    for (*choice = 0; *choice < COUNT_OF(NAMES); ++*choice)
        if (!name || strcmp(name, NAMES[*choice]) == 0)
            return true;
    return fail(error, ERROR_INPUT, "the back end must be auto, cpu or cuda, not '%s'", name);
}

static bool read_options(RenderTask *task, const char *folder, const RenderWriteOptions *given,
                         Error *error) {
    Write *write = task->arguments;
    if (given->shard >= MAX(given->shard_count, 1) || given->shard_count > MAX_ITEMS)
        return fail(error, ERROR_INPUT, "there is no shard %" PRIu64 " of %" PRIu64 "; they count from 0",
                    given->shard, given->shard_count);
    if (given->device < 0 || given->device > MAX_DEVICE)
        return fail(error, ERROR_INPUT, "there is no device %d", given->device);
    if (folder && !*folder)
        return fail(error, ERROR_INPUT, "the folder's name is empty");
    write->options = (RunOptions){.out = folder ? arena_text(&task->arena, folder, strlen(folder)) : NULL,
                                  .shard = {given->shard, given->shard_count},
                                  .renderer = task->job->options,
                                  .force = given->force,
                                  .keep_going = given->keep_going,
                                  .reporter = &task->reporter};
    write->options.renderer.device = given->device;
    write->only = given->only ? arena_text(&task->arena, given->only, strlen(given->only)) : NULL;
    if ((folder && !write->options.out) || (given->only && !write->only))
        return fail_memory(error);
    return read_backend(given->backend, &write->options.renderer.backend, error);
}

RenderTask *render_write(RenderJob *job, const char *folder, const RenderWriteOptions *options) {
    RenderTask *task = task_create(job, sizeof(Write));
    Error error;
    if (!task)
        return NULL;
    /* A run has threads of its own, and counts the calling one among them. */
    return read_options(task, folder, options ? options : &(RenderWriteOptions){0}, &error)
               ? task_start_on_own_thread(task, write_all)
               : task_fail(task, &error);
}
