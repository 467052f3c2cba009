#include "pipeline/api/handles.h"
#include "pipeline/api/memory.h"
#include "pipeline/base/thread_state.h"

#include <stdlib.h>

static Context *open_context(RenderJob *job, int device, Purpose purpose, Error *error) {
    bool gpu = device > RENDER_HOST;
    RendererSetup setup = {job->options, &job->sample, job->job.item_count};
    if (purpose == FOR_ARRAYS) {
        setup.arrays = job->array_ops;
        setup.arrays_on_gpu = gpu;
    }
    setup.options.backend = gpu ? BACKEND_CUDA : BACKEND_CPU;
    setup.options.device = MAX(device, 0);
    ItemCost cost = estimate_item(&job->sample);
    Sizing sizing = size_run(&setup.options, &cost, setup.item_count, gpu, SIZE_MAX);
    /* A pool counts its caller, and ours only wait. */
    int thread_count = MAX(sizing.lane_count, sizing.core_count) + 1;
    Context *context = calloc(1, sizeof *context + (size_t)thread_count * sizeof(Scratch));
    setup.pool = pool_create(thread_count);
    Renderer *renderer = (context && setup.pool) || fail_memory(error) ? renderer_open(&setup, error) : NULL;
    if (!renderer) {
        pool_destroy(setup.pool);
        free(context);
        return NULL;
    }
    context->device = device;
    context->purpose = purpose;
    context->pool = setup.pool;
    context->renderer = renderer;
    context->next = job->contexts;
    return job->contexts = context;
}

Context *context_for(RenderJob *job, int device, Purpose purpose, Error *error) {
    if (device < RENDER_HOST || device > MAX_DEVICE) {
        error_set(error, ERROR_INPUT, NOWHERE, "there is no device %d", device);
        return NULL;
    }
    pthread_mutex_lock(&job->lock);
    Context *context = job->contexts;
    while (context && (context->device != device || context->purpose != purpose))
        context = context->next;
    if (!context) {
        ThreadState state = thread_state_reset();
        context = open_context(job, device, purpose, error);
        thread_state_restore(&state);
    }
    pthread_mutex_unlock(&job->lock);
    return context;
}

Scratch *context_scratch(Context *context, Error *error) {
    Scratch *scratch = &context->scratch[pool_thread_number()];
    size_t item_count = renderer_sizing(context->renderer)->batch_size;
    size_t array_count = item_count * renderer_setup(context->renderer)->sample->job->sink_count;
    if (!scratch->items) {
        scratch->slices = ARENA_NEW(&scratch->arena, Slice, item_count);
        scratch->arrays = ARENA_NEW(&scratch->arena, Surface, array_count);
        scratch->rows = ARENA_NEW(&scratch->arena, Rows, array_count);
        if (scratch->slices && scratch->arrays && scratch->rows)
            scratch->items = ARENA_NEW(&scratch->arena, Item, item_count);
    }
    return scratch->items || fail_memory(error) ? scratch : NULL;
}

static void close_context(void *handle) {
    Context *context = handle;
    for (int thread = 0; thread < pool_thread_count(context->pool); thread++) {
        Scratch *scratch = &context->scratch[thread];
        for (uint32_t i = 0; scratch->items && i < renderer_sizing(context->renderer)->batch_size; i++)
            item_free(&scratch->items[i]);
        regions_free(&scratch->regions);
        arena_free(&scratch->arena);
    }
    renderer_close(context->renderer);
    pool_destroy(context->pool);
    memory_trim(context->device);
    free(context);
}

void contexts_close(RenderJob *job) {
    while (job->contexts) {
        Context *context = job->contexts;
        job->contexts = context->next;
        call_apart_from_caller(context->device, close_context, context);
    }
}
