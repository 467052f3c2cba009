#include "pipeline/renderer/band_size.h"

/* A band's size over that of its repeated part: at 5, a quarter of the work is added. */
enum { ROOMY_RATIO = 5, TIGHT_RATIO = 2 };

/* An encoded output is cut between its chunks, and an array anywhere. */
static int32_t rows_per_step(const Slice *slice, uint32_t output) {
    return slice->arrays ? 1 : MAX(slice->item->outputs[output].chunk_rows, 1);
}

static uint64_t step_count(const Slice *slice, uint32_t output) {
    return (uint64_t)ceil_div(slice->rows[output].bottom - slice->rows[output].top,
                              rows_per_step(slice, output));
}

Slice cut_band(const Lane *lane, const Slice *whole, uint64_t band, uint64_t band_count, Rows *rows) {
    for (uint32_t output = 0; output < lane->device->plan.output_count; output++) {
        uint64_t steps = step_count(whole, output);
        int32_t step_rows = rows_per_step(whole, output);
        Rows all = whole->rows[output];
        rows[output] =
            (Rows){MIN(all.top + (int32_t)(steps * band / band_count) * step_rows, all.bottom),
                   MIN(all.top + (int32_t)(steps * (band + 1) / band_count) * step_rows, all.bottom)};
    }
    Slice slice = *whole;
    slice.rows = rows;
    return slice;
}

/* A band in the middle has a halo on both sides, and the last one has a share of every output. */
static size_t largest_nbytes(Lane *lane, const Slice *whole, uint64_t count, Rows *rows) {
    Slice slice = cut_band(lane, whole, count / 2, count, rows);
    size_t middle_nbytes = slice_nbytes(&lane->builder, &slice);
    slice = cut_band(lane, whole, count - 1, count, rows);
    size_t last_nbytes = slice_nbytes(&lane->builder, &slice);
    return MAX(middle_nbytes, last_nbytes);
}

static size_t aim_of(const Lane *lane, size_t repeated, size_t least) {
    const Sizing *sizing = &lane->device->sizing;
    size_t room = sizing->has_spare_lanes ? MAX(sizing->memory, TIGHT_RATIO * repeated)
                                          : MAX(lane->batch_nbytes, TIGHT_RATIO * repeated);
    size_t aim = MAX(lane->band_nbytes, MIN(ROOMY_RATIO * repeated, room));
    size_t ceiling = lane->squeezed ? lane->batch_nbytes : sizing->ceiling;
    /* Where the ceiling cannot be kept, or only by doing the work many times over, it is given up. */
    bool can_keep = least + repeated / 8 <= ceiling;
    return can_keep ? MAX(MIN(aim, ceiling), least)
                    : least + repeated / (lane->squeezed || least > MIB(1024) ? 8 : 2);
}

BandSize size_bands(Lane *lane, const Slice *whole, Rows *rows) {
    uint64_t most = 1;
    for (uint32_t output = 0; output < lane->device->plan.output_count; output++)
        most = MAX(most, step_count(whole, output));
    size_t whole_nbytes = slice_nbytes(&lane->builder, whole);
    size_t least = largest_nbytes(lane, whole, most, rows);
    least = MIN(least, whole_nbytes);
    size_t step_nbytes = most > 1 ? (whole_nbytes - least) / (most - 1) : 0;
    size_t repeated = least - MIN(step_nbytes, least);
    size_t aim = aim_of(lane, repeated, least);
    if (whole_nbytes <= aim || most == 1)
        return (BandSize){1, whole_nbytes, least};
    uint64_t count = MIN((whole_nbytes - repeated) / MAX(aim - repeated, 1) + 1, most);
    for (;; count = MIN(count + count / 4 + 1, most)) {
        size_t nbytes = largest_nbytes(lane, whole, count, rows);
        if (nbytes <= aim || count == most)
            return (BandSize){count, nbytes, least};
    }
}
