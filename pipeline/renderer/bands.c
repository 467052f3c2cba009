#include "pipeline/renderer/bands.h"

#include "pipeline/renderer/band_size.h"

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
    size_t band_nbytes;
    atomic_uint_fast64_t next_band;
    atomic_bool own_lane_taken, ended;
    Turnstile turn;
    Error error; /* guarded by the turnstile */
} Bands;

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
        Slice slice = cut_band(lane, &bands->whole, band, bands->band_count, rows);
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
    if (lane && lane_borrow(bands->renderer, lane, bands->band_nbytes, false))
        render_on(bands, lane, rows);
    lane_return(bands->renderer, lane);
    free(rows);
}

bool render_in_bands(Renderer *renderer, Lane *lane, const Request *request, size_t place,
                     const Surface *ready, Error *error) {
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
    bands.whole.ready = ready;
    BandSize size = size_bands(lane, &bands.whole, bands.own_rows);
    bands.band_count = size.count;
    bands.band_nbytes = size.nbytes;
    lane_borrow(renderer, lane, size.nbytes, true);
    size_t lane_count = MIN(sizing->memory / MAX(size.nbytes, 1), (size_t)sizing->lane_count);
    /* zlib runs inside the turnstile, and needs the other threads for itself. */
    if (lane->squeezed || (renderer->cost.uses_zlib && !bands.whole.arrays))
        lane_count = 1;
    pool_for(renderer->setup.pool, CLAMP(lane_count, 1, bands.band_count), help, &bands);
    free(rows);
    if (bands.error.kind != ERROR_NONE)
        *error = bands.error;
    return bands.error.kind == ERROR_NONE;
}
