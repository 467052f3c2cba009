#include "pipeline/renderer/bands.h"

#include <stdlib.h>

typedef struct {
    Renderer *renderer;
    const Request *request;
    size_t place;
    Lane *own_lane;
    uint32_t output_count;
    Slice whole; /* as it was asked for; the receiver may empty the request's rows meanwhile */
    Rows *own_rows;
    uint64_t band_count;
    atomic_uint_fast64_t next_band;
    atomic_bool own_lane_taken, ended;
    Turnstile turn;
    Error error; /* guarded by the turnstile */
} Bands;

/* An encoded output is cut between its chunks, and an array anywhere. */
static int32_t rows_per_step(const Slice *slice, uint32_t output) {
    return slice->arrays ? 1 : MAX(slice->item->outputs[output].chunk_rows, 1);
}

static uint64_t step_count(const Slice *slice, uint32_t output) {
    return (uint64_t)ceil_div(slice->rows[output].bottom - slice->rows[output].top,
                              rows_per_step(slice, output));
}

static Slice cut_band(const Bands *bands, uint64_t band, uint64_t band_count, Rows *rows) {
    const Slice *whole = &bands->whole;
    for (uint32_t output = 0; output < bands->output_count; output++) {
        uint64_t steps = step_count(whole, output);
        int32_t step_rows = rows_per_step(whole, output);
        Rows all = whole->rows[output];
        rows[output] =
            (Rows){MIN(all.top + (int32_t)(steps * band / band_count) * step_rows, all.bottom),
                   MIN(all.top + (int32_t)(steps * (band + 1) / band_count) * step_rows, all.bottom)};
    }
    return (Slice){whole->item, rows, whole->arrays};
}

static bool still_wanted(const Bands *bands) {
    const Rows *rows = bands->request->slices[bands->place].rows;
    for (uint32_t output = 0; output < bands->output_count; output++)
        if (rows[output].top < rows[output].bottom)
            return true;
    return false;
}

static void receive_band(Bands *bands, Rendered *rendered, bool ok, Error *error) {
    const Request *request = bands->request;
    turnstile_enter(&bands->turn, rendered->band);
    if (!bands->ended) {
        rendered->ends_items = rendered->band + 1 == bands->band_count || !still_wanted(bands);
        ok = ok && (!request->receive || request->receive(request->context, rendered, error));
        if (!ok)
            bands->error = *error;
        bands->ended = !ok || rendered->ends_items;
    }
    turnstile_leave(&bands->turn);
}

static void render_on(Bands *bands, Lane *lane, Rows *rows) {
    Trace *trace = bands->renderer->setup.trace;
    for (uint64_t band; !bands->ended && (band = bands->next_band++) < bands->band_count;) {
        Error error;
        Slice slice = cut_band(bands, band, bands->band_count, rows);
        Rendered rendered = {&slice, bands->place, 1, band, bands->band_count};
        double start = trace_now(trace);
        bool ok = request_goes_on(bands->request, &error) && lane_run(lane, &rendered, &error);
        trace_span(trace, "render a band", start);
        receive_band(bands, &rendered, ok, &error);
    }
}

/* A lane is taken before a band, or a later band could hold the last lane while an earlier one waits for it.
 */
static void help(void *context, size_t turn) {
    (void)turn;
    Bands *bands = context;
    if (!atomic_exchange(&bands->own_lane_taken, true)) {
        render_on(bands, bands->own_lane, bands->own_rows);
        return;
    }
    if (bands->next_band >= bands->band_count)
        return;
    Rows *rows = calloc(bands->output_count, sizeof *rows);
    Lane *lane = rows ? lane_take_spare(bands->renderer, bands->own_lane) : NULL;
    if (lane)
        render_on(bands, lane, rows);
    lane_return(bands->renderer, lane);
    free(rows);
}

/* Halos make a band larger than its share of the whole, so the count is raised until a real one fits. */
static uint64_t count_bands(const Bands *bands, size_t whole_nbytes, size_t *band_nbytes) {
    Lane *lane = bands->own_lane;
    uint64_t most = 1;
    for (uint32_t output = 0; output < bands->output_count; output++)
        most = MAX(most, step_count(&bands->whole, output));
    uint64_t count = MIN(whole_nbytes / lane->band_nbytes + 1, most);
    for (size_t before = SIZE_MAX;; count = MIN(count + count / 2 + 1, most)) {
        Slice slice = cut_band(bands, count - 1, count, bands->own_rows);
        *band_nbytes = slice_nbytes(&lane->builder, &slice);
        if (*band_nbytes <= lane->band_nbytes || count == most || *band_nbytes > before / 8 * 7)
            return count;
        before = *band_nbytes;
    }
}

bool render_in_bands(Renderer *renderer, Lane *lane, const Request *request, size_t place,
                     size_t whole_nbytes, Error *error) {
    const Sizing *sizing = &lane->device->sizing;
    uint32_t output_count = lane->device->plan.output_count;
    Rows *rows = calloc(2 * (size_t)output_count, sizeof *rows);
    if (!rows)
        return fail_memory(error);
    Bands bands = {renderer,
                   request,
                   place,
                   lane,
                   output_count,
                   request->slices[place],
                   rows + output_count,
                   .turn = TURNSTILE_START};
    bands.whole.rows = memcpy(rows, bands.whole.rows, output_count * sizeof *rows);
    size_t band_nbytes = 0;
    bands.band_count = count_bands(&bands, whole_nbytes, &band_nbytes);
    size_t lane_count = MIN(sizing->memory / MAX(band_nbytes, 1), (size_t)sizing->lane_count);
    /* zlib runs inside the turnstile, and needs the other threads for itself. */
    if (lane->squeezed || (renderer->cost.uses_zlib && !bands.whole.arrays))
        lane_count = 1;
    pool_for(renderer->setup.pool, CLAMP(lane_count, 1, bands.band_count), help, &bands);
    free(rows);
    if (bands.error.kind != ERROR_NONE)
        *error = bands.error;
    return bands.error.kind == ERROR_NONE;
}
