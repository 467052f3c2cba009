#include "pipeline/inspect/forecast.h"

#include "pipeline/item/labels.h"
#include "pipeline/renderer/one_file.h"

#include <stdlib.h>

/* The trial's own bounds. */
#define TRIAL_SECONDS 0.25
#define SECONDS_PER_ITEM 0.08
#define MAX_TRIAL_NBYTES MIB(256)
enum { MAX_TRIED_ITEMS = 64 };

/* What it does not try: a local file system, page faults, and the program with its libraries and threads. */
#define SECONDS_PER_FILE 30e-6
#define SECONDS_PER_WRITTEN_BYTE 0.6e-9
#define SECONDS_PER_TOUCHED_BYTE 0.3e-9
#define PROGRAM_SECONDS 0.008
#define PROGRAM_NBYTES MIB(9)
#define THREAD_NBYTES (512.0 * 1024)

/* Of one item, or summed over several. */
typedef struct {
    double seconds,
        serial_seconds; /* those that no other thread can share: its scene, and its files' hashes */
    double scene_seconds, delivery_seconds, file_nbytes;
    double piece_nbytes, piece_room; /* room that pieces do not fill is never resident */
} Tally;

typedef struct {
    Renderer *renderer;
    Item item;
    Rows *rows;
    Container container;
    Hasher hasher;
    Buffer text;
    double weight; /* of the bytes that are hashed: a video's rows stand for its frame */
    Tally tally;
} Trial;

static bool hash(void *context, const void *bytes, size_t nbytes, Error *error) {
    (void)error;
    Trial *trial = context;
    double start = clock_seconds();
    hasher_add(&trial->hasher, bytes, nbytes);
    trial->tally.serial_seconds += clock_seconds() - start;
    trial->tally.file_nbytes += (double)nbytes * trial->weight;
    return true;
}

static bool start_file(Trial *trial, uint32_t sink, Error *error) {
    const Item *item = &trial->item;
    Format format = item_sink_format(item, sink);
    double frame_nbytes = sink_frame_nbytes(item, sink);
    trial->weight = frame_nbytes > 0 ? frame_nbytes / (double)format_row_nbytes(format) / format.height : 1;
    return container_start(&trial->container, trial->item.outputs[sink].file, (Writer){hash, trial},
                           renderer_setup(trial->renderer)->pool, error);
}

static bool receive(void *context, Rendered *rendered, Error *error) {
    Trial *trial = context;
    const Job *job = trial->item.job;
    double start = thread_seconds();
    for (uint32_t sink = 0; sink < job->sink_count; sink++) {
        Rows rows = rendered->slices->rows[sink];
        const Output *output = &trial->item.outputs[sink];
        bool is_written = rows.top < rows.bottom && job->sinks[sink].role != SINK_LABELS;
        if (is_written && !start_file(trial, sink, error))
            return false;
        for (int32_t top = rows.top; top < rows.bottom; top += output->chunk_rows, rendered->turn++) {
            trial->tally.piece_nbytes += rendered_piece(rendered).nbytes;
            trial->tally.piece_room +=
                (double)piece_bound(&output->raster, MIN(output->chunk_rows, rows.bottom - top));
            if (is_written && !rendered_put(rendered, &trial->container, error))
                return false;
        }
        if (is_written && !container_finish(&trial->container, error))
            return false;
    }
    trial->tally.delivery_seconds += thread_seconds() - start;
    return true;
}

/* Asks for about that share of each sink's chunks, from the middle. Returns the share of all rows. */
static double pick_rows(Trial *trial, double share) {
    const Item *item = &trial->item;
    double picked = 0;
    double all = 0;
    for (uint32_t sink = 0; sink < item->job->sink_count; sink++) {
        int32_t chunk_count = item_chunk_count(item, sink);
        int32_t count = MIN((int32_t)(chunk_count * share) + 1, chunk_count);
        int32_t chunk_rows = item->outputs[sink].chunk_rows;
        int32_t top = (chunk_count - count) / 2 * chunk_rows;
        Format format = item_sink_format(item, sink);
        trial->rows[sink] = (Rows){top, MIN(top + count * chunk_rows, format.height)};
        picked += (double)format_row_nbytes(format) * (trial->rows[sink].bottom - top);
        all += count ? (double)format_row_nbytes(format) * format.height : 0;
    }
    return all > 0 ? picked / all : 1;
}

/* An image whose thinnest band is too much for a trial is left to the model. */
static bool try_images(Trial *trial, const ItemCost *cost, const Footprint *footprint, Tally *sum,
                       Error *error) {
    double whole_nbytes = (double)footprint->whole_nbytes + 1;
    double repeated = footprint->band_count > 1 ? (double)footprint->least_nbytes / whole_nbytes : 0;
    double share = pick_rows(trial, MIN(MAX(SECONDS_PER_ITEM / (cost->cpu_seconds + 1e-9), repeated), 1));
    double work_share = MIN(share + repeated, 1);
    if (footprint->nbytes > MAX_TRIAL_NBYTES || work_share * cost->cpu_seconds > 16 * SECONDS_PER_ITEM) {
        sum->seconds += cost->cpu_seconds;
        sum->file_nbytes += cost->file_nbytes;
        return true;
    }
    trial->tally = (Tally){0};
    double start = thread_seconds();
    if (!renderer_run(trial->renderer, &(Request){&(Slice){&trial->item, trial->rows}, 1, receive, trial},
                      error))
        return false;
    sum->seconds += (thread_seconds() - start) / work_share;
    sum->serial_seconds += trial->tally.serial_seconds / share;
    sum->delivery_seconds += trial->tally.delivery_seconds / share;
    sum->file_nbytes += trial->tally.file_nbytes / share;
    sum->piece_nbytes += trial->tally.piece_nbytes / share;
    sum->piece_room += trial->tally.piece_room / share;
    return true;
}

static bool try_labels(Trial *trial, Tally *sum, Error *error) {
    const Item *item = &trial->item;
    trial->tally = (Tally){0};
    for (uint32_t place = 0; place < item->job->sink_count; place++) {
        const Sink *sink = &item->job->sinks[place];
        if (sink->mask)
            sum->file_nbytes += OBJECT_LABEL_NBYTES * (item->scene.ops[sink->input].instances + 1);
        else if (sink->role == SINK_LABELS && !(start_file(trial, place, error) &&
                                                labels_write_item(container_plain_writer(&trial->container),
                                                                  &trial->text, item, sink, error) &&
                                                container_finish(&trial->container, error)))
            return false;
    }
    sum->file_nbytes += trial->tally.file_nbytes;
    return true;
}

/* The memory of a run whose items were all like this one. */
static double find_peak(const RendererOptions *options, const Item *item, uint64_t item_count,
                        const Footprint *footprint, const Tally *tally) {
    ItemCost cost = estimate_item(item);
    Sizing sizing = size_run(options, &cost, item_count, false, SIZE_MAX);
    double unfilled = (tally->piece_room - tally->piece_nbytes) / ((double)footprint->whole_nbytes + 1);
    double resident = 1 - CLAMP(unfilled, 0, 1);
    double busy = (double)MIN(item_count, (uint64_t)sizing.lane_count);
    double items = MIN((double)item_count, busy * sizing.claim_size);
    double images = MIN((double)footprint->whole_nbytes * MIN(items, busy * sizing.batch_size),
                        footprint->band_count > 1 ? (double)footprint->nbytes * sizing.lane_count : 1e30);
    images = MIN(images, MAX((double)footprint->nbytes, (double)(busy > 1 ? sizing.ceiling : sizing.memory)));
    double threads = MIN(busy * (double)footprint->band_count, sizing.core_count);
    double inputs = (double)item->scene.files.held_nbytes;
    return (cost.table_nbytes - inputs) * items + inputs + images * resident + busy * cost.frame_nbytes +
           MIN(items * tally->file_nbytes, busy * (double)sizing.held_nbytes) + threads * THREAD_NBYTES;
}

static bool try_item(Trial *trial, const Job *job, uint64_t index, Tally *tally, Footprint *footprint,
                     Error *error) {
    double start = thread_seconds();
    if (!item_load(&trial->item, job, index, error) || !item_find_recipes(&trial->item, error) ||
        !item_prepare(&trial->item, NULL, error))
        return false;
    tally->scene_seconds = thread_seconds() - start;
    if (!try_labels(trial, tally, error))
        return false;
    tally->seconds = tally->serial_seconds = thread_seconds() - start;
    tally->delivery_seconds = tally->seconds - tally->scene_seconds;
    ItemCost cost = estimate_item(&trial->item);
    return renderer_measure(trial->renderer, &trial->item, footprint, error) &&
           try_images(trial, &cost, footprint, tally, error);
}

/* However early the trial stops, its items are spread over the selection: 1/2, 1/4, 3/4, 1/8... */
static uint64_t spread_place(uint64_t turn, uint64_t item_count) {
    if (item_count <= MAX_TRIED_ITEMS)
        return turn * 67 % item_count;
    double place = 0;
    for (uint64_t bits = turn + 1, parts = 2; bits; bits /= 2, parts *= 2)
        place += (double)(bits % 2) / (double)parts;
    return MIN((uint64_t)(place * (double)item_count) + turn, item_count - 1);
}

static void sum_up(const Item *sample, const Selection *selection, const RendererOptions *options, Tally mean,
                   Forecast *forecast) {
    const Job *job = sample->job;
    ItemCost cost = estimate_item(sample);
    double items = (double)selection->item_count;
    double cores = MIN(size_run(options, &cost, 1, false, SIZE_MAX).core_count, usable_core_count());
    double file_nbytes = mean.file_nbytes + (job->archive_items ? 768 * cost.file_count : 0);
    double writing = file_nbytes * SECONDS_PER_WRITTEN_BYTE +
                     (job->archive_items ? 0 : cost.file_count * SECONDS_PER_FILE);
    double shared = (mean.seconds + writing) * items / cores;
    double serial = (mean.serial_seconds + writing) * items / CLAMP(items, 1, cores);
    /* The sample's scene is worked out once before the run, and stays. */
    forecast->seconds = PROGRAM_SECONDS + mean.scene_seconds + MAX(shared, serial) +
                        forecast->peak_nbytes * SECONDS_PER_TOUCHED_BYTE / CLAMP(items, 1, cores);
    forecast->delivery_seconds = MAX((mean.delivery_seconds + writing) * items / cores,
                                     serial - mean.scene_seconds * items / CLAMP(items, 1, cores));
    forecast->file_nbytes = file_nbytes * items;
    forecast->peak_nbytes += PROGRAM_NBYTES + cost.table_nbytes - (double)sample->scene.files.held_nbytes;
}

bool forecast_run(const Item *sample, const Selection *selection, const RendererOptions *options,
                  Forecast *forecast, Error *error) {
    ItemCost cost = estimate_item(sample);
    uint64_t item_count = selection->item_count;
    Pool *pool = pool_create(1);
    RendererSetup setup = {{BACKEND_CPU, .threads = size_run(options, &cost, 1, false, SIZE_MAX).core_count,
                            .memory = options->memory, .no_fuse = options->no_fuse},
                           sample,
                           item_count,
                           .pool = pool};
    Trial trial = {.rows = calloc(sample->job->sink_count, sizeof(Rows))};
    trial.renderer = (pool && trial.rows) || fail_memory(error) ? renderer_open(&setup, error) : NULL;
    hasher_start(&trial.hasher);
    bool ok = trial.renderer && renderer_start(trial.renderer, error);
    double start = thread_seconds();
    Tally mean = {0};
    *forecast = (Forecast){0};
    for (uint64_t turn = 0, tried = 0;
         ok && turn < MIN(item_count, MAX_TRIED_ITEMS) && thread_seconds() - start < TRIAL_SECONDS; turn++) {
        Tally tally = {0};
        Footprint footprint;
        uint64_t index = selection_item(selection, spread_place(turn, item_count));
        if (!try_item(&trial, sample->job, index, &tally, &footprint, error)) {
            ok = error->kind == ERROR_INPUT;
            continue;
        }
        double weight = 1.0 / (double)++tried;
        mean.seconds += (tally.seconds - mean.seconds) * weight;
        mean.serial_seconds += (tally.serial_seconds - mean.serial_seconds) * weight;
        mean.scene_seconds += (tally.scene_seconds - mean.scene_seconds) * weight;
        mean.delivery_seconds += (tally.delivery_seconds - mean.delivery_seconds) * weight;
        mean.file_nbytes += (tally.file_nbytes - mean.file_nbytes) * weight;
        double peak_nbytes = find_peak(options, &trial.item, item_count, &footprint, &tally);
        forecast->peak_nbytes = MAX(forecast->peak_nbytes, peak_nbytes);
    }
    sum_up(sample, selection, options, mean, forecast);
    item_free(&trial.item);
    container_free(&trial.container);
    buffer_free(&trial.text);
    free(trial.rows);
    renderer_close(trial.renderer);
    pool_destroy(pool);
    return ok;
}
