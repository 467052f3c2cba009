#include "pipeline/renderer/renderer.h"

#include "cuda/cuda_backend.h"
#include "pipeline/renderer/bands.h"

#include <stdlib.h>

Renderer *renderer_open(const RendererSetup *setup, Error *error) {
    const RendererOptions *options = &setup->options;
    ItemCost cost = estimate_item(setup->sample);
    bool gpu = wants_gpu(options, &cost, (double)setup->item_count) &&
               (options->backend == BACKEND_CUDA || options->open_gpu || cuda_may_have_device());
    Sizing sizing = size_run(options, &cost, setup->item_count, gpu, SIZE_MAX);
    Renderer *renderer = malloc(sizeof *renderer);
    Pool *pool =
        setup->pool || !renderer ? setup->pool : pool_create(MAX(sizing.lane_count, sizing.core_count));
    if (!renderer || !pool) {
        free(renderer);
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    *renderer = (Renderer){*setup,
                           !setup->pool,
                           cost,
                           sizing,
                           (double)setup->item_count,
                           PTHREAD_MUTEX_INITIALIZER,
                           PTHREAD_COND_INITIALIZER};
    renderer->setup.pool = pool;
    return renderer;
}

void renderer_close(Renderer *renderer) {
    if (!renderer)
        return;
    device_close(&renderer->gpu);
    device_close(&renderer->cpu);
    if (renderer->owns_pool)
        pool_destroy(renderer->setup.pool);
    free(renderer);
}

bool renderer_start(Renderer *renderer, Error *error) {
    Lane *lane = lane_take(renderer, error);
    lane_return(renderer, lane);
    return lane != NULL;
}

void renderer_expect(Renderer *renderer, double items_left) {
    if (!renderer->current)
        renderer->items_left = items_left;
}

/* Renders as many of the slices from `*next` on as the lane holds, and at least one. */
static bool render_some(Renderer *renderer, Lane *lane, const Request *request, size_t *next, Error *error) {
    Rendered rendered = {request->slices + *next, *next, .band_count = 1, .ends_items = true};
    size_t total = 0;
    for (; *next + rendered.count < request->count; rendered.count++) {
        total += slice_nbytes(&lane->builder, &rendered.slices[rendered.count]);
        if (total > lane->batch_nbytes)
            break;
    }
    bool ok = true;
    if (rendered.count) {
        double start = trace_now(renderer->setup.trace);
        ok = lane_run(lane, &rendered, error);
        trace_span(renderer->setup.trace, "render a batch", start);
        ok = ok && (!request->receive || request->receive(request->context, &rendered, error));
    } else {
        ok = render_in_bands(renderer, lane, request, *next, total, error);
    }
    if (ok)
        *next += MAX(rendered.count, 1);
    return ok;
}

bool renderer_run(Renderer *renderer, const Request *request, Error *error) {
    bool ok = true;
    for (size_t next = 0; ok && next < request->count;) {
        Lane *lane = request_goes_on(request, error) ? lane_take(renderer, error) : NULL;
        ok = lane && (render_some(renderer, lane, request, &next, error) ||
                      (is_device_error(error) && lane_recover(renderer, lane, error)));
        lane_return(renderer, lane);
    }
    return ok;
}

bool renderer_draw(Renderer *renderer, const Item *item, const Surface *arrays, Error *error) {
    uint32_t count = renderer->setup.arrays.count;
    Rows *rows = calloc((size_t)count + 1, sizeof *rows);
    if (!rows)
        return fail_memory(error);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = arrays[i].rows;
    bool ok = renderer_run(renderer, &(Request){&(Slice){item, rows, arrays}, 1}, error);
    free(rows);
    return ok;
}

const RendererSetup *renderer_setup(const Renderer *renderer) {
    return &renderer->setup;
}

const ItemCost *renderer_cost(const Renderer *renderer) {
    return &renderer->cost;
}

const Sizing *renderer_sizing(const Renderer *renderer) {
    return &renderer->sizing;
}

const char *renderer_backend_name(const Renderer *renderer) {
    const Device *device = renderer->current;
    if (device)
        return device->backend->name;
    return renderer->setup.options.backend == BACKEND_CUDA ? NULL : "cpu";
}
