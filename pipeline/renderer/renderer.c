#include "pipeline/renderer/renderer.h"

#include "cuda/cuda_backend.h"
#include "pipeline/renderer/band_size.h"
#include "pipeline/renderer/bands.h"
#include "pipeline/renderer/shrunk.h"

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
    renderer_close(renderer->gpu.for_shrunk);
    renderer_close(renderer->cpu.for_shrunk);
    free(renderer->sink_inputs);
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

static Renderer *renderer_for_shrunk(Renderer *renderer, Device *device, Error *error) {
    const Job *job = renderer->setup.sample->job;
    pthread_mutex_lock(&renderer->lock);
    if (!renderer->sink_inputs && (renderer->sink_inputs = calloc(job->sink_count, sizeof(uint32_t))))
        for (uint32_t sink = 0; sink < job->sink_count; sink++)
            renderer->sink_inputs[sink] = job->sinks[sink].input;
    if (!device->for_shrunk && (renderer->sink_inputs || fail_memory(error))) {
        RendererSetup setup = renderer->setup;
        setup.options.backend = device == &renderer->gpu ? BACKEND_CUDA : BACKEND_CPU;
        setup.options.timings = NULL;
        setup.arrays = (OpList){renderer->sink_inputs, job->sink_count};
        device->for_shrunk = renderer_open(&setup, error);
    }
    Renderer *found = device->for_shrunk;
    pthread_mutex_unlock(&renderer->lock);
    return found;
}

static bool render_large(Renderer *renderer, Lane *lane, const Request *request, size_t place, Error *error) {
    const Item *item = request->slices[place].item;
    Shrunk shrunk;
    bool ok = shrunk_find(&shrunk, lane, &request->slices[place], error);
    if (ok && shrunk.nbytes) {
        Renderer *drawing = renderer_for_shrunk(renderer, lane->device, error);
        Request images = {&(Slice){item, shrunk.rows, shrunk.images}, 1, .cancelled = request->cancelled};
        ok = drawing && shrunk_allocate(&shrunk, error) && renderer_run(drawing, &images, error);
    }
    ok = ok && render_in_bands(renderer, lane, request, place, shrunk.images, error);
    shrunk_free(&shrunk);
    return ok;
}

/* Renders as many of the slices from `*next` on as the lane holds, and at least one. */
static bool render_some(Renderer *renderer, Lane *lane, const Request *request, size_t *next, Error *error) {
    Rendered rendered = {request->slices + *next, *next, .band_count = 1, .ends_items = true};
    size_t total = 0;
    size_t most = MIN(request->count - *next, request->batch_size ? request->batch_size : SIZE_MAX);
    for (; rendered.count < most; rendered.count++) {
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
        ok = render_large(renderer, lane, request, *next, error);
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

/* `rows` is room for a band's. */
static bool measure(Renderer *renderer, Slice slice, Rows *rows, Footprint *footprint, Error *error) {
    Lane *lane = lane_take(renderer, error);
    if (!lane)
        return false;
    size_t whole_nbytes = slice_nbytes(&lane->builder, &slice);
    *footprint = (Footprint){whole_nbytes, whole_nbytes, whole_nbytes, 1};
    Shrunk shrunk = {0};
    bool is_large = whole_nbytes > lane->batch_nbytes;
    bool ok = !is_large || shrunk_find(&shrunk, lane, &slice, error);
    if (ok && is_large) {
        slice.ready = shrunk.images;
        BandSize size = size_bands(lane, &slice, rows);
        *footprint = (Footprint){whole_nbytes, size.nbytes, size.least_nbytes, size.count};
    }
    if (ok && shrunk.nbytes) {
        Renderer *drawing = renderer_for_shrunk(renderer, lane->device, error);
        Footprint own = *footprint;
        ok = drawing &&
             measure(drawing, (Slice){slice.item, shrunk.rows, shrunk.images}, rows, footprint, error);
        *footprint = (Footprint){whole_nbytes, MAX(footprint->nbytes, own.nbytes) + shrunk.nbytes,
                                 whole_nbytes, MAX(footprint->band_count, own.band_count)};
    }
    shrunk_free(&shrunk);
    lane_return(renderer, lane);
    return ok;
}

bool renderer_measure(Renderer *renderer, const Item *item, Footprint *footprint, Error *error) {
    uint32_t sink_count = item->job->sink_count;
    Rows *rows = calloc(2 * (size_t)sink_count, sizeof *rows);
    if (!rows)
        return fail_memory(error);
    for (uint32_t sink = 0; sink < sink_count; sink++)
        rows[sink] = item_sink_rows(item, sink);
    bool ok = measure(renderer, (Slice){item, rows}, rows + sink_count, footprint, error);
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

TapingMode renderer_taping(const Renderer *renderer) {
    return renderer->current == &renderer->gpu && renderer->gpu.sizing.tapes_marks ? TAPING_ON : TAPING_OFF;
}

const char *renderer_backend_name(const Renderer *renderer) {
    const Device *device = renderer->current;
    if (device)
        return device->backend->name;
    return renderer->setup.options.backend == BACKEND_CUDA ? NULL : "cpu";
}
