/* What stands behind the handles of render.h. */
#pragma once

#include "include/render.h"
#include "pipeline/item/regions.h"
#include "pipeline/renderer/renderer.h"
#include "pipeline/run/run.h"

#include <sys/types.h>

typedef enum { FOR_ARRAYS, FOR_RECORDS } Purpose;

/* What one thread keeps from task to task, to spare the allocations. */
typedef struct {
    Arena arena;
    Item *items;
    Slice *slices;
    Surface *arrays; /* by item, then output */
    Rows *rows;
    Regions regions;
} Scratch;

/* The threads and the renderer for one device, made when it is first used. Records have their own, so that
 * they do not queue behind the batches that are rendered ahead. */
typedef struct Context {
    struct Context *next;
    int device;
    Purpose purpose;
    Pool *pool;
    Renderer *renderer;
    atomic_int task_count;
    Scratch scratch[]; /* by thread */
} Context;

struct RenderJob {
    pid_t process;
    Arena arena;
    Source source;
    const char **overrides;
    size_t override_count;
    RendererOptions options;
    Job job;
    Item sample;
    OpList array_ops;
    uint32_t *array_sinks, *record_sinks, record_count; /* "params" is not among them */
    const char **keys;                                  /* by sink */
    pthread_mutex_t lock;                               /* for the contexts */
    Context *contexts;
    atomic_bool warned_of_class;
};

struct RenderTask {
    PoolTask queued;
    RenderJob *job;
    pid_t process;
    Context *context;
    bool (*work)(RenderTask *task, Error *error); /* may leave ERROR_NONE, having reported */
    Arena arena;
    void *arguments;
    uint64_t *indices;
    size_t count;
    RunStatus progress; /* only a write uses more than `cancelled` */
    Reporter reporter;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_ended;
    bool ended;
    RenderStatus status;
    unsigned message_count;
    Buffer errors, warnings, result;
};

/* NULL when memory runs out. `arguments` starts zeroed. */
RenderTask *task_create(RenderJob *job, size_t argument_nbytes);
/* Takes a copy, and checks them. */
bool task_set_indices(RenderTask *task, const uint64_t *indices, size_t count, Error *error);
/* Each of these returns the task, which may have failed. */
RenderTask *task_start(RenderTask *task, int device, Purpose purpose, bool (*work)(RenderTask *, Error *));
RenderTask *task_start_on_own_thread(RenderTask *task, bool (*work)(RenderTask *, Error *));
RenderTask *task_fail(RenderTask *task, const Error *error);
void task_end(RenderTask *task);
/* Fails the task from one of its threads, and stops the others. Only the first call counts. */
void task_stop(RenderTask *task, const Error *error);

/* Loads and prepares an item, unless the task is stopped. Records of its shapes take time, and are optional.
 */
bool task_prepare(const RenderTask *task, Item *item, uint64_t index, bool records_shapes, Error *error);

/* context.c */
Context *context_for(RenderJob *job, int device, Purpose purpose, Error *error);
void contexts_close(RenderJob *job);
/* Room for `batch_size` items, for the calling thread of the context's pool. */
Scratch *context_scratch(Context *context, Error *error);
