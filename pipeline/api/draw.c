/* Indices to arrays. The items are shared out in parts, and a thread prepares a part and renders it in one
 * batch.
 */
#include "pipeline/api/handles.h"
#include "pipeline/api/memory.h"

/* A batch costs several calls to CUDA, which threads make in turn, so a light one takes this much at least.
 */
#define LEAST_GPU_TABLE_NBYTES (64.0 * 1024)
/* But a part that would take a core this long repays those calls, and a small one starts the GPU sooner. */
#define ENOUGH_CPU_SECONDS 0.02
enum { LEAST_GPU_PART = 24, CPU_PARTS_PER_THREAD = 4 };

typedef struct {
    RenderArray *arrays;
    size_t part_size;
    pthread_mutex_t lock; /* for the rest */
    bool has_shapes;
    uint32_t shaping_index; /* the first item to be prepared gives the arrays their shapes */
} Draw;

static size_t image_nbytes(const RenderArray *array) {
    return (size_t)array->height * (size_t)array->width * (size_t)(array->channels * array->sample_nbytes);
}

static RenderArray shaped_as(RenderArray array, Format format) {
    array.height = format.height;
    array.width = format.width;
    array.channels = format.layout.channels;
    array.sample_nbytes = format.layout.pixel_nbytes / format.layout.channels;
    return array;
}

static bool find_memory(const RenderTask *task, RenderArray *array, const char *name, Error *error) {
    size_t nbytes = 0;
    if (__builtin_mul_overflow(image_nbytes(array), task->count, &nbytes) || nbytes > PTRDIFF_MAX)
        return fail_memory(error);
    if (array->data && (uintptr_t)array->data % (uintptr_t)array->sample_nbytes)
        return fail(error, ERROR_INPUT, "the array '%s' has 16-bit samples, and starts on an odd address",
                    name);
    if (array->data)
        return array->nbytes >= nbytes ||
               fail(error, ERROR_INPUT, "the array '%s' needs %zu bytes, and has %zu", name, nbytes,
                    array->nbytes);
    array->memory = memory_take(task->context->device, nbytes, error);
    if (!array->memory) {
        error_append(error, "; the array '%s' needs %s", name, size_text((double)nbytes).text);
        return false;
    }
    array->data = array->memory->data;
    array->nbytes = nbytes;
    return true;
}

/* After a failure the task is stopped before any other thread can go on. */
static bool shape_arrays(RenderTask *task, const Item *item, Error *error) {
    Draw *draw = task->arguments;
    const RenderJob *job = task->job;
    pthread_mutex_lock(&draw->lock);
    bool ok = !task->progress.cancelled || fail(error, ERROR_CANCELLED, "stopped");
    if (ok && !draw->has_shapes) {
        for (uint32_t k = 0; ok && k < job->array_ops.count; k++) {
            draw->arrays[k] = shaped_as(draw->arrays[k], item->scene.ops[job->array_ops.items[k]].format);
            ok =
                draw->arrays[k].skip || find_memory(task, &draw->arrays[k], render_array_name(job, k), error);
        }
        draw->has_shapes = true;
        draw->shaping_index = item->index;
    }
    if (!ok)
        task_stop(task, error);
    pthread_mutex_unlock(&draw->lock);
    return ok;
}

/* Points the item's surfaces at its place in the arrays. */
static bool aim(const RenderTask *task, const Item *item, size_t place, Surface *surfaces, Rows *rows,
                Error *error) {
    const Draw *draw = task->arguments;
    for (uint32_t k = 0; k < task->job->array_ops.count; k++) {
        const RenderArray *array = &draw->arrays[k];
        Format format = item->scene.ops[task->job->array_ops.items[k]].format;
        RenderArray own = shaped_as(*array, format);
        rows[k] = (Rows){0, array->skip ? 0 : format.height};
        if (array->skip)
            continue;
        if (own.height != array->height || own.width != array->width || own.channels != array->channels ||
            own.sample_nbytes != array->sample_nbytes)
            return fail(
                error, ERROR_INPUT,
                "the items of a batch must agree in size, but '%s' is %d x %d with %d x %d bits a pixel in "
                "item %u, and %d x %d with %d x %d in item %u; take them one by one, or resize them",
                render_array_name(task->job, k), array->width, array->height, array->channels,
                8 * array->sample_nbytes, draw->shaping_index, own.width, own.height, own.channels,
                8 * own.sample_nbytes, item->index);
        surfaces[k] =
            surface_make((uint8_t *)array->data + place * image_nbytes(array), format, 0, format.height);
    }
    return true;
}

static void draw_part(void *context, size_t turn) {
    RenderTask *task = context;
    const Draw *draw = task->arguments;
    size_t first = turn * draw->part_size;
    size_t count = MIN(draw->part_size, task->count - first);
    size_t array_count = task->job->array_ops.count;
    Error error;
    Scratch *scratch = context_scratch(task->context, &error);
    bool ok = scratch != NULL;
    for (size_t i = 0; ok && i < count; i++)
        ok = task_prepare(task, &scratch->items[i], task->indices[first + i], false, &error);
    ok = ok && shape_arrays(task, &scratch->items[0], &error);
    for (size_t i = 0; ok && i < count; i++) {
        Surface *surfaces = scratch->arrays + i * array_count;
        Rows *rows = scratch->rows + i * array_count;
        ok = aim(task, &scratch->items[i], first + i, surfaces, rows, &error);
        scratch->slices[i] = (Slice){&scratch->items[i], rows, surfaces};
    }
    ok = ok && renderer_run(task->context->renderer,
                            &(Request){scratch ? scratch->slices : NULL, count,
                                       .cancelled = &task->progress.cancelled},
                            &error);
    for (size_t i = 0; scratch && i < count; i++)
        item_release_inputs(&scratch->items[i]);
    if (!ok)
        task_stop(task, &error);
}

static size_t choose_part_size(const RenderTask *task) {
    const Context *context = task->context;
    int64_t thread_count = pool_thread_count(context->pool) - 1;
    int64_t size = ceil_div((int64_t)task->count, thread_count * CPU_PARTS_PER_THREAD);
    if (context->device != RENDER_HOST) {
        double least = MIN(LEAST_GPU_TABLE_NBYTES / (renderer_cost(context->renderer)->table_nbytes + 1),
                           LEAST_GPU_PART);
        least = MIN(least, ENOUGH_CPU_SECONDS / (renderer_cost(context->renderer)->cpu_seconds + 1e-9));
        int64_t own_threads = MAX(thread_count / context->task_count, 1);
        size = MAX(ceil_div((int64_t)task->count, own_threads), (int64_t)least);
    }
    return (size_t)CLAMP(size, 1, renderer_sizing(context->renderer)->batch_size);
}

static bool draw_all(RenderTask *task, Error *error) {
    Draw *draw = task->arguments;
    Renderer *renderer = task->context->renderer;
    if (!renderer_backend_name(renderer) && !renderer_start(renderer, error))
        return false;
    draw->part_size = choose_part_size(task);
    if (!task->count)
        shape_arrays(task, &task->job->sample, error);
    pool_for(task->context->pool, (task->count + draw->part_size - 1) / draw->part_size, draw_part, task);
    /* If it is stopped from here on, it counts as done. */
    bool done = !task->progress.cancelled;
    for (uint32_t k = 0; !done && k < task->job->array_ops.count; k++) {
        RenderArray *array = &draw->arrays[k];
        if (array->memory) {
            render_memory_free(array->memory);
            *array = (RenderArray){0};
        }
    }
    return done;
}

RenderTask *render_draw(RenderJob *job, const uint64_t *indices, size_t count, int device,
                        RenderArray *arrays) {
    for (uint32_t k = 0; k < job->array_ops.count; k++)
        arrays[k].memory = NULL;
    RenderTask *task = task_create(job, sizeof(Draw));
    Error error;
    if (!task)
        return NULL;
    *(Draw *)task->arguments = (Draw){arrays, .lock = PTHREAD_MUTEX_INITIALIZER};
    return task_set_indices(task, indices, count, &error) ? task_start(task, device, FOR_ARRAYS, draw_all)
                                                          : task_fail(task, &error);
}
