#include "pipeline/api/handles.h"
#include "pipeline/base/thread_state.h"
#include "pipeline/item/preflight.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *render_version(void) {
    return RENDER_VERSION;
}

static bool is_named(const Job *job, const char *name) {
    for (const Sink *sink = job->sinks; sink < job->sinks + job->sink_count; sink++)
        if (sink->name && strcmp(sink->name, name) == 0)
            return true;
    return false;
}

/* `counts` are of the keys of each kind that have been made up so far. */
static const char *find_key(RenderJob *job, const Sink *sink, uint32_t *counts) {
    static const char *const KINDS[] = {"image", "mask", "labels"};
    if (sink->name)
        return sink->name;
    size_t kind = sink->role == SINK_LABELS ? 2 : sink->is_mask;
    char key[32];
    do {
        uint32_t number = ++counts[kind];
        snprintf(key, sizeof key, number > 1 ? "%s%u" : "%s", KINDS[kind], number);
    } while (is_named(&job->job, key));
    return arena_text(&job->arena, key, strlen(key));
}

static bool list_outputs(RenderJob *job, Error *error) {
    uint32_t sink_count = job->job.sink_count;
    job->array_ops.items = ARENA_NEW(&job->arena, uint32_t, sink_count);
    job->array_sinks = ARENA_NEW(&job->arena, uint32_t, sink_count);
    job->record_sinks = ARENA_NEW(&job->arena, uint32_t, sink_count);
    job->keys = ARENA_NEW(&job->arena, const char *, sink_count);
    bool ok = job->array_ops.items && job->array_sinks && job->record_sinks && job->keys;
    uint32_t counts[3] = {0};
    for (uint32_t place = 0; ok && place < sink_count; place++) {
        const Sink *sink = &job->job.sinks[place];
        if (sink->role == SINK_TABLE || (sink->name && strcmp(sink->name, "boxes") == 0))
            continue;
        job->keys[place] = find_key(job, sink, counts);
        ok = job->keys[place] != NULL;
        if (sink->role == SINK_LABELS) {
            job->record_sinks[job->record_count++] = place;
        } else {
            job->array_sinks[job->array_ops.count] = place;
            job->array_ops.items[job->array_ops.count++] = sink->input;
        }
    }
    return ok || fail_memory(error);
}

/* A write loads the job again, so all that it was loaded from is kept. */
static bool keep_arguments(RenderJob *job, const char *path, const RenderOptions *options, Error *error) {
    if (!path)
        return fail(error, ERROR_INPUT, "a job needs a path, if only as its name");
    if (options->threads < 0 || options->threads > MAX_THREADS)
        return fail(error, ERROR_INPUT, "threads must be from 1 to %d, not %d", MAX_THREADS,
                    options->threads);
    if (options->memory && options->memory < LEAST_MEMORY)
        return fail(error, ERROR_INPUT, "memory must be at least %d bytes, not %zu", LEAST_MEMORY,
                    options->memory);
    job->options = (RendererOptions){.threads = options->threads, .memory = options->memory};
    while (options->set && options->set[job->override_count])
        job->override_count++;
    job->overrides = ARENA_NEW(&job->arena, const char *, job->override_count + 1);
    path = arena_text(&job->arena, path, strlen(path));
    bool ok = path && job->overrides;
    for (size_t i = 0; ok && options->set && options->set[i]; i++) {
        job->overrides[i] = arena_text(&job->arena, options->set[i], strlen(options->set[i]));
        ok = job->overrides[i] != NULL;
    }
    if (!ok)
        return fail_memory(error);
    return options->text ? source_from_bytes(&job->source, path, options->text, options->text_nbytes, error)
                         : source_read(&job->source, path, error);
}

/* Leaves ERROR_NONE after a fault that has been reported. */
static bool load(RenderJob *job, const char *path, const RenderOptions *options, const Reporter *reporter,
                 Error *error) {
    Selection all = {0};
    bool ok = keep_arguments(job, path, options, error) &&
              job_load_for_arrays(&job->job, &job->source, job->overrides, job->override_count, reporter) &&
              selection_make(&all, &job->job, NULL, (Shard){0}, error) &&
              preflight(&job->job, &all, &job->sample, reporter) && list_outputs(job, error);
    selection_free(&all);
    if (ok && options->memory)
        input_cache_set_budget(job->job.inputs, options->memory / 2);
    return ok;
}

RenderTask *render_load(const char *path, const RenderOptions *options, RenderJob **job) {
    *job = NULL;
    RenderJob *opened = malloc(sizeof *opened);
    RenderTask *task = opened ? task_create(opened, 0) : NULL;
    if (!task) {
        free(opened);
        return NULL;
    }
    *opened = (RenderJob){.process = task->process, .lock = PTHREAD_MUTEX_INITIALIZER};
    ThreadState state = thread_state_reset();
    Error error = {0};
    if (load(opened, path, options ? options : &(RenderOptions){0}, &task->reporter, &error))
        *job = opened;
    else if (error.kind != ERROR_NONE)
        report_error(&task->reporter, &error);
    thread_state_restore(&state);
    task_end(task);
    task->job = NULL;
    if (*job && render_wait(task, 0) != RENDER_DONE)
        *job = NULL;
    if (!*job)
        render_job_free(opened);
    return task;
}

/* After a fork its threads are gone and its locks may be held, so it is left as it is. */
void render_job_free(RenderJob *job) {
    if (!job || job->process != getpid())
        return;
    contexts_close(job);
    item_free(&job->sample);
    job_free(&job->job);
    source_free(&job->source);
    arena_free(&job->arena);
    free(job);
}

uint64_t render_item_count(const RenderJob *job) {
    return job->job.item_count;
}

uint64_t render_job_key(const RenderJob *job) {
    return digest_key(&job->job.digest);
}

size_t render_array_count(const RenderJob *job) {
    return job->array_ops.count;
}

const char *render_array_name(const RenderJob *job, size_t array) {
    return array < job->array_ops.count ? job->keys[job->array_sinks[array]] : NULL;
}

const char *render_record_name(const RenderJob *job, size_t record) {
    if (record == job->record_count)
        return "params";
    return record < job->record_count ? job->keys[job->record_sinks[record]] : NULL;
}
