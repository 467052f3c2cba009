#include "pipeline/inspect/gpu_forecast.h"

#include "pipeline/renderer/renderer.h"

#include <stdlib.h>

#define TRIAL_SECONDS 0.25
/* Steps of this prime visit every batch of the selection once. */
#define BATCH_STEP UINT64_C(4294967291)

typedef struct {
    Renderer *renderer;
    const Selection *selection;
    uint64_t batch_count;
    double deadline;
    atomic_uint_fast64_t next_turn;
    atomic_bool is_over;
    pthread_mutex_t lock; /* for the rest */
    double items_done;
    Error error;
} GpuTrial;

static void count_done(GpuTrial *trial, double item_count) {
    pthread_mutex_lock(&trial->lock);
    trial->items_done += item_count;
    pthread_mutex_unlock(&trial->lock);
    if (clock_seconds() > trial->deadline)
        trial->is_over = true;
}

static bool receive(void *trial, Rendered *rendered, Error *error) {
    (void)error;
    count_done(trial, (double)rendered->count / (double)rendered->band_count);
    return true;
}

/* False for an item that needs no back end, or has a fault. */
static bool load_slice(const GpuTrial *trial, uint64_t place, Item *item, Rows *rows) {
    const Job *job = renderer_setup(trial->renderer)->sample->job;
    Error ignored;
    item->scene.taping = renderer_taping(trial->renderer);
    if (!item_load(item, job, selection_item(trial->selection, place), &ignored) ||
        !item_prepare(item, NULL, &ignored))
        return false;
    bool has_rows = false;
    for (uint32_t sink = 0; sink < job->sink_count; sink++) {
        rows[sink] = item_sink_rows(item, sink);
        has_rows = has_rows || rows[sink].bottom;
    }
    return has_rows;
}

static void try_on_one_lane(void *context, size_t lane) {
    (void)lane;
    GpuTrial *trial = context;
    size_t size = renderer_sizing(trial->renderer)->batch_size;
    size_t sink_count = renderer_setup(trial->renderer)->sample->job->sink_count;
    Arena arena = {0};
    Error error;
    Item *items = ARENA_NEW(&arena, Item, size);
    Slice *slices = ARENA_NEW(&arena, Slice, size);
    Rows *rows = ARENA_NEW(&arena, Rows, size * sink_count);
    bool ok = (items && slices && rows) || fail_memory(&error);
    for (uint64_t turn; ok && !trial->is_over && (turn = trial->next_turn++) < trial->batch_count;) {
        uint64_t first = turn * BATCH_STEP % trial->batch_count * size;
        uint64_t end = MIN(first + size, trial->selection->item_count);
        size_t count = 0;
        size_t scene_total = 0;
        uint64_t place = first;
        for (; place < end && scene_total <= MAX_BATCH_SCENE_NBYTES; place++) {
            slices[count] = (Slice){&items[count], rows + count * sink_count};
            if (load_slice(trial, place, &items[count], rows + count * sink_count))
                scene_total += scene_pending_nbytes(&items[count++].scene);
        }
        ok =
            renderer_run(trial->renderer, &(Request){slices, count, receive, trial, &trial->is_over}, &error);
        count_done(trial, (double)(place - first - count));
    }
    pthread_mutex_lock(&trial->lock);
    if (!ok && !atomic_exchange(&trial->is_over, true))
        trial->error = error;
    pthread_mutex_unlock(&trial->lock);
    for (size_t i = 0; items && i < size; i++)
        item_free(&items[i]);
    arena_free(&arena);
}

bool forecast_gpu_seconds(const Item *sample, const Selection *selection, const RendererOptions *options,
                          const Forecast *on_cpu, double *seconds, Error *error) {
    double start = clock_seconds();
    RendererSetup setup = {*options, sample, selection->item_count};
    setup.options.backend = BACKEND_CUDA;
    GpuTrial trial = {renderer_open(&setup, error), selection, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool ok = trial.renderer && renderer_start(trial.renderer, error);
    double untried_seconds = 0;
    if (ok) {
        const Sizing *sizing = renderer_sizing(trial.renderer);
        double trial_start = clock_seconds();
        double used_before = process_seconds();
        trial.batch_count = (selection->item_count + sizing->batch_size - 1) / sizing->batch_size;
        trial.deadline = trial_start + TRIAL_SECONDS;
        pool_for(renderer_setup(trial.renderer)->pool, MIN(trial.batch_count, (uint64_t)sizing->lane_count),
                 try_on_one_lane, &trial);
        double took = clock_seconds() - trial_start;
        double scale = trial.items_done > 0 ? (double)selection->item_count / trial.items_done : 1;
        double host_seconds =
            (process_seconds() - used_before) * scale / MIN(sizing->core_count, usable_core_count());
        untried_seconds = MAX(took * scale, host_seconds + on_cpu->delivery_seconds) - took;
        *error = trial.error;
        ok = error->kind == ERROR_NONE;
    }
    renderer_close(trial.renderer);
    *seconds = clock_seconds() - start + untried_seconds;
    return ok;
}
