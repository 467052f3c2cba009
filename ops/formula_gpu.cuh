/* A thread takes TAPE_LANES pixels of a column. The sums of several points lie in the registers after the
 * tape's. */
#pragma once

#include "ops/core/tape_lanes.cuh"
#include "ops/formula.h"

KERNEL_FN void add_to_sums(const Tape *tape, LaneRegisters registers, bool is_first) {
#pragma unroll 1
    for (int result = 0; result < tape->result_count; result++) {
        double values[TAPE_LANES];
        double sums[TAPE_LANES] = {0};
        load_lanes(registers, tape->results[result], values);
        if (!is_first)
            load_lanes(registers, tape->register_count + result, sums);
        ALL_LANES sums[lane] += values[lane];
        store_lanes(registers, tape->register_count + result, sums);
    }
}

KERNEL_FN void round_lanes(const Tape *tape, LaneRegisters registers, int result, int32_t *levels) {
    double values[TAPE_LANES];
    load_lanes(registers, tape->samples == 1 ? tape->results[result] : tape->register_count + result, values);
    if (tape->samples > 1) {
        double last_sums[TAPE_LANES];
        load_lanes(registers, tape->register_count + tape->result_count - 1, last_sums);
        ALL_LANES values[lane] = tape_mean(tape, result, values[lane], last_sums[lane]);
    }
    int32_t most_halves = 2 * tape->layout.maxval;
    ALL_LANES {
        int32_t halves = __double2int_rz(values[lane] + values[lane]);
        levels[lane] = (CLAMP(halves, 0, most_halves) + 1) >> 1;
    }
}

/* `count` and `layout` are the tape's, apart so that they can be constants. */
KERNEL_FN void store_column(const Tape *tape, LaneRegisters registers, int count, Layout layout,
                            uint8_t *pixel, ptrdiff_t pitch, int32_t row_count) {
    int32_t levels[MAX_TAPE_RESULTS][TAPE_LANES] = {{0}};
    UNROLL
    for (int place = 0; place < MAX_TAPE_RESULTS; place++)
        if (place == 0 || (place < 3 ? count >= 3 : count % 2 == 0))
            round_lanes(tape, registers, place < 3 ? place : count - 1, levels[place]);
    ALL_LANES {
        if (lane < row_count)
            pixel_store(pixel + lane * pitch, layout,
                        color_of_levels(count, layout, levels[0][lane], levels[1][lane], levels[2][lane],
                                        levels[3][lane]));
    }
}

KERNEL_FN void formula_column(const Tape *tape, const Surface *inputs, const Surface *target,
                              LaneRegisters registers, int32_t x, int32_t top) {
    TapeContext context = {tape_tables(tape), tape->perlin_seed, inputs, {0, 0, 0, 0}, 0, 0};
    for (int point = 0; point < tape->samples * tape->samples; point++) {
        if (tape->samples > 1) {
            context.offset_x = tape_offset(tape, point % tape->samples);
            context.offset_y = tape_offset(tape, point / tape->samples);
        }
        run_tape_lanes(tape, &context, registers, x, top, target->rows.bottom - 1);
        if (tape->samples > 1)
            add_to_sums(tape, registers, point == 0);
    }
    uint8_t *pixel = surface_pixel(target, x, top);
    Layout gray = layout_make(IMAGE_GRAY, 255, false);
    if (tape->result_count == 1 && same_layout(tape->layout, gray))
        store_column(tape, registers, 1, gray, pixel, target->pitch, target->rows.bottom - top);
    else
        store_column(tape, registers, tape->result_count, tape->layout, pixel, target->pitch,
                     target->rows.bottom - top);
}

KERNEL_FN bool formula_share(const void *args, const Surface *inputs, const Surface *target, Share share) {
    __shared__ double shared[SHARED_REGISTERS * TAPE_LANES * FILTER_BLOCK_THREADS];
    double spilled[SPILLED_REGISTERS * TAPE_LANES];
    const Tape *tape = (const Tape *)args;
    if (tape->register_count + (tape->samples > 1 ? tape->result_count : 0) >
        SHARED_REGISTERS + SPILLED_REGISTERS)
        return false;
    uint32_t width = (uint32_t)target->format.width;
    Rows rows = target->rows;
    uint64_t count = (uint64_t)width * (uint32_t)((rows.bottom - rows.top + TAPE_LANES - 1) / TAPE_LANES);
    /* A block's threads take the same number of turns, so that no branch of the tape needs to be joined
     * again. */
    for (uint64_t first = (uint64_t)blockIdx.x * FILTER_BLOCK_THREADS; first < count; first += share.count) {
        uint64_t column = MIN(first + threadIdx.x, count - 1);
        uint32_t band = count >> 32 ? (uint32_t)(column / width) : (uint32_t)column / width;
        formula_column(tape, inputs, target, {shared + threadIdx.x, spilled},
                       (int32_t)((uint32_t)column - band * width), rows.top + (int32_t)band * TAPE_LANES);
    }
    return true;
}

template <> constexpr int FILTER_BLOCKS_AT_ONCE<KERNEL_OF_formula> = 2;
template <> constexpr int FILTER_THREAD_PIXELS<KERNEL_OF_formula> = 4 * TAPE_LANES;

GPU_FILTER(formula)
