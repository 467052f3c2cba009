#include "pipeline/api/handles.h"
#include "pipeline/base/thread_state.h"
#include "pipeline/document/message.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define OUT_OF_MEMORY "render: error: out of memory\n"
#define FORKED "this process was forked after the job was loaded; load it again"

static RenderStatus status_for(const Error *error) {
    if (is_device_error(error))
        return RENDER_GPU_FAILED;
    return error->kind == ERROR_INPUT ? RENDER_BAD_INPUT : RENDER_FAILED;
}

static void receive(void *context, Severity severity, const Error *message) {
    RenderTask *task = context;
    pthread_mutex_lock(&task->lock);
    bool is_first_error = severity == SEVERITY_ERROR && task->status == RENDER_DONE;
    if (is_first_error || (severity == SEVERITY_ERROR && message->kind != ERROR_INPUT))
        task->status = status_for(message);
    bool explains_error = severity == SEVERITY_NOTE && task->status != RENDER_DONE;
    if (task->message_count++ < MAX_MESSAGES || is_first_error)
        put_message(severity == SEVERITY_ERROR || explains_error ? &task->errors : &task->warnings,
                    &task->job->source, severity, message, false);
    pthread_mutex_unlock(&task->lock);
}

RenderTask *task_create(RenderJob *job, size_t argument_nbytes) {
    RenderTask *task = malloc(sizeof *task);
    if (!task)
        return NULL;
    *task = (RenderTask){.job = job,
                         .process = getpid(),
                         .reporter = {receive, task},
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_ended = PTHREAD_COND_INITIALIZER};
    task->arguments = calloc(1, MAX(argument_nbytes, 1));
    if (task->arguments)
        return task;
    free(task);
    return NULL;
}

bool task_set_indices(RenderTask *task, const uint64_t *indices, size_t count, Error *error) {
    uint64_t item_count = task->job->job.item_count;
    for (size_t i = 0; i < count; i++)
        if (indices[i] >= item_count)
            return fail(error, ERROR_INPUT,
                        "there is no item %" PRIu64 "; the job has %" PRIu64 ", counted from 0", indices[i],
                        item_count);
    task->count = count;
    task->indices = count ? arena_copy(&task->arena, indices, count * sizeof *indices) : NULL;
    return task->indices || !count || fail_memory(error);
}

void task_end(RenderTask *task) {
    pthread_mutex_lock(&task->lock);
    buffer_text(&task->errors);
    buffer_text(&task->warnings);
    buffer_text(&task->result);
    task->ended = true;
    pthread_cond_broadcast(&task->has_ended);
    pthread_mutex_unlock(&task->lock);
}

RenderTask *task_fail(RenderTask *task, const Error *error) {
    report_error(&task->reporter, error);
    task_end(task);
    return task;
}

void task_stop(RenderTask *task, const Error *error) {
    if (!atomic_exchange(&task->progress.cancelled, true))
        report_error(&task->reporter, error);
}

bool task_prepare(const RenderTask *task, Item *item, uint64_t index, bool records_shapes, Error *error) {
    if (task->progress.cancelled)
        return fail(error, ERROR_CANCELLED, "stopped");
    item->scene.skips_labels = !records_shapes;
    item->scene.taping =
        task->context && !records_shapes ? renderer_taping(task->context->renderer) : TAPING_OFF;
    if (item_load(item, &task->job->job, index, error) && item_prepare(item, NULL, error))
        return true;
    item_blame(item, error);
    return false;
}

static void run(PoolTask *queued) {
    RenderTask *task = (RenderTask *)queued;
    Error error = {0};
    if (!task->progress.cancelled && !task->work(task, &error) && error.kind != ERROR_NONE)
        task_stop(task, &error);
    input_cache_report(task->job->job.inputs, &task->reporter);
    if (task->context)
        task->context->task_count--;
    task_end(task);
}

static bool is_in_its_process(const RenderTask *task, Error *error) {
    return task->process == task->job->process || fail(error, ERROR_INPUT, FORKED);
}

RenderTask *task_start(RenderTask *task, int device, Purpose purpose, bool (*work)(RenderTask *, Error *)) {
    Error error;
    task->work = work;
    task->queued.run = run;
    task->context = is_in_its_process(task, &error) ? context_for(task->job, device, purpose, &error) : NULL;
    if (!task->context)
        return task_fail(task, &error);
    task->context->task_count++;
    if (pool_submit(task->context->pool, &task->queued))
        return task;
    task->context->task_count--;
    return task_fail(task, &(Error){.kind = ERROR_SYSTEM, .text = "cannot start a thread"});
}

static void *run_on_own_thread(void *task) {
    thread_state_start();
    run(task);
    return NULL;
}

RenderTask *task_start_on_own_thread(RenderTask *task, bool (*work)(RenderTask *, Error *)) {
    Error error;
    task->work = work;
    if (!is_in_its_process(task, &error))
        return task_fail(task, &error);
    task->has_thread = pthread_create(&task->thread, NULL, run_on_own_thread, task) == 0;
    return task->has_thread
               ? task
               : task_fail(task, &(Error){.kind = ERROR_SYSTEM, .text = "cannot start a thread"});
}

static bool is_lost_to_fork(const RenderTask *task) {
    return task->process != getpid();
}

RenderStatus render_wait(RenderTask *task, int milliseconds) {
    if (!task || is_lost_to_fork(task))
        return RENDER_FAILED;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t nanoseconds = until.tv_nsec + (int64_t)milliseconds * 1000000;
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_mutex_lock(&task->lock);
    for (int timed_out = 0; !task->ended && !timed_out;)
        timed_out = milliseconds < 0
                        ? pthread_cond_wait(&task->has_ended, &task->lock)
                        : pthread_cond_clockwait(&task->has_ended, &task->lock, CLOCK_MONOTONIC, &until);
    RenderStatus status = task->ended ? task->status : RENDER_RUNNING;
    pthread_mutex_unlock(&task->lock);
    return status == RENDER_DONE && task->result.failed ? RENDER_FAILED : status;
}

const char *render_errors(const RenderTask *task) {
    if (task && is_lost_to_fork(task))
        return "render: error: " FORKED "\n";
    if (!task || task->result.failed || (task->errors.failed && task->status != RENDER_DONE))
        return OUT_OF_MEMORY;
    return task->errors.size ? (const char *)task->errors.bytes : "";
}

const char *render_warnings(const RenderTask *task) {
    return task && task->warnings.size && !task->warnings.failed ? (const char *)task->warnings.bytes : "";
}

const char *render_result(const RenderTask *task, size_t *nbytes) {
    size_t size = task && !task->result.failed ? task->result.size : 0;
    if (nbytes)
        *nbytes = size;
    return size ? (const char *)task->result.bytes : "";
}

void render_task_free(RenderTask *task) {
    if (!task || is_lost_to_fork(task))
        return;
    task->progress.cancelled = true;
    render_wait(task, RENDER_FOREVER);
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    buffer_free(&task->errors);
    buffer_free(&task->warnings);
    buffer_free(&task->result);
    arena_free(&task->arena);
    free(task->arguments);
    free(task);
}
