/* Pixels to a file's raster, by one block. */
#pragma once

#include "cuda/filter_words.cuh"

/* A thread takes a sample. */
KERNEL_FN PngFilter pick_chunk_filter(const ChunkTask *task) {
    static_assert((int)MAX_FILTER_SAMPLES <= (int)BLOCK_THREADS, "each sample needs a thread");
    if (task->raster.kind != RASTER_PNG)
        return PNG_FILTER_NONE;
    if (task->raster.encoder < 2)
        return PNG_FILTER_BY_ROW;
    FilterCosts costs = {{0}, 0, 0, 0, 0};
    if (threadIdx.x < png_sample_count(task))
        png_add_sample(task, threadIdx.x, &costs);
    UNROLL
    for (int filter = 0; filter < PNG_FILTER_COUNT; filter++)
        costs.sums[filter] = block_sum(costs.sums[filter]);
    costs.matched_sum = block_sum(costs.matched_sum);
    costs.first_row_sum = block_sum(costs.first_row_sum);
    costs.soft_count = block_sum(costs.soft_count);
    costs.hard_count = block_sum(costs.hard_count);
    return png_chunk_filter(task, &costs);
}

KERNEL_FN uint8_t filtered_byte(const ChunkTask *task, PngFilter filter, int32_t y, uint32_t at) {
    const Raster *raster = &task->raster;
    Format format = task->source.format;
    const uint8_t *row = surface_row(&task->source, y);
    uint32_t own = raster_byte(raster, format, row, at);
    if (filter == PNG_FILTER_NONE)
        return (uint8_t)own;
    const uint8_t *above = surface_row(&task->source, MAX(y - 1, 0));
    uint32_t step = raster_pixel_nbytes(raster);
    uint32_t left = at >= step ? raster_byte(raster, format, row, at - step) : 0;
    uint32_t up = y > 0 ? raster_byte(raster, format, above, at) : 0;
    uint32_t corner = y > 0 && at >= step ? raster_byte(raster, format, above, at - step) : 0;
    return (uint8_t)(own - png_predict(filter, (uint8_t)left, (uint8_t)up, (uint8_t)corner));
}

/* A call for each filter, so that each loop has only the loads that it needs. */
KERNEL_FN void pack_words(const ChunkTask *task, PngFilter filter, const uint8_t *bytes, uint32_t count,
                          uint32_t *out) {
    ptrdiff_t step = raster_pixel_nbytes(&task->raster);
    ptrdiff_t pitch = task->source.pitch;
    bool swaps = !task->raster.verbatim;
    if (filter == PNG_FILTER_NONE)
        filter_words(PNG_FILTER_NONE, bytes, 0, 0, swaps, count, out);
    else if (filter == PNG_FILTER_SUB)
        filter_words(PNG_FILTER_SUB, bytes, step, 0, swaps, count, out);
    else if (filter == PNG_FILTER_UP)
        filter_words(PNG_FILTER_UP, bytes, 0, pitch, swaps, count, out);
    else if (filter == PNG_FILTER_AVERAGE)
        filter_words(PNG_FILTER_AVERAGE, bytes, step, pitch, swaps, count, out);
    else
        filter_words(PNG_FILTER_PAETH, bytes, step, pitch, swaps, count, out);
}

/* By words after the first pixel, if the samples need no converting, and the rest by bytes. */
KERNEL_FN void pack_row(const ChunkTask *task, PngFilter filter, int32_t y, uint32_t nbytes, uint8_t *out) {
    const Raster *raster = &task->raster;
    uint32_t head = filter == PNG_FILTER_NONE ? 0 : raster_pixel_nbytes(raster);
    head = MIN(head + (uint32_t)(0 - (uintptr_t)(out + head)) % 4, nbytes);
    uint32_t word_count =
        raster->verbatim || raster_only_swaps(raster, task->source.format) ? (nbytes - head) / 4 : 0;
    /* With nothing above, Paeth predicts from the left. */
    pack_words(task, y == 0 && filter == PNG_FILTER_PAETH ? PNG_FILTER_SUB : filter,
               surface_row(&task->source, y) + head, word_count, (uint32_t *)(out + head));
    for (uint32_t rest = threadIdx.x % WARP; rest < nbytes - 4 * word_count; rest += WARP) {
        uint32_t at = rest < head ? rest : rest + 4 * word_count;
        out[at] = filtered_byte(task, filter, y, at);
    }
}

/* A warp takes a row, and its lanes are the PNG probes. */
KERNEL_FN void pack_rows(const ChunkTask *task, PngFilter chunk_filter, int32_t first_row, uint8_t *out) {
    const Raster *raster = &task->raster;
    bool png = raster->kind == RASTER_PNG;
    if (raster->verbatim && !png) {
        team_copy(out, surface_row(&task->source, first_row),
                  (uint32_t)(task->rows.bottom - first_row) * raster->row_length, threadIdx.x, BLOCK_THREADS);
        return;
    }
    uint32_t lane = threadIdx.x % WARP;
    uint32_t nbytes = raster->row_length - png;
    for (int32_t y = first_row + (int32_t)(threadIdx.x / WARP); y < task->rows.bottom; y += BLOCK_WARPS) {
        uint8_t *bytes = out + (size_t)(y - first_row) * raster->row_length + png;
        PngFilter filter = png_filter_at(chunk_filter, y);
        if (chunk_filter == PNG_FILTER_BY_ROW) {
            uint32_t repeats = __ballot_sync(~0U, lane < PNG_PROBE_COUNT &&
                                                      png_probe_repeats(&task->source, y, (int32_t)lane));
            filter = png_row_filter(raster, (uint32_t)__popc(repeats));
        }
        if (png && lane == 0)
            bytes[-1] = (uint8_t)filter;
        pack_row(task, filter, y, nbytes, bytes);
    }
}

/* Lengths, prefix sum, scatter. Returns the text's size. With `symbols`, also notes each symbol and its
 * offset. */
KERNEL_FN uint32_t format_rows(const ChunkTask *task, int32_t first_row, uint8_t *text, uint32_t *symbols,
                               uint32_t *offsets) {
    enum { PER_THREAD = 4 };
    const Raster *raster = &task->raster;
    uint32_t count = (uint32_t)(task->rows.bottom - first_row) * raster->row_length;
    uint32_t written = 0;
    for (uint32_t start = 0; start < count; start += BLOCK_THREADS * PER_THREAD) {
        uint32_t first = start + threadIdx.x * PER_THREAD;
        uint32_t mine[PER_THREAD];
        uint32_t nbytes = 0;
        UNROLL
        for (uint32_t i = 0; i < PER_THREAD; i++) {
            uint32_t at = MIN(first + i, count - 1);
            const uint8_t *row = surface_row(&task->source, first_row + (int32_t)(at / raster->row_length));
            mine[i] = raster_text_symbol(raster, task->source.format, row, at % raster->row_length);
            nbytes += first + i < count ? text_symbol_nbytes(mine[i]) : 0;
        }
        uint32_t total;
        uint32_t offset = written + block_prefix_sum(nbytes, &total);
        written += total;
        UNROLL
        for (uint32_t i = 0; i < PER_THREAD; i++) {
            if (first + i >= count)
                break;
            if (symbols) {
                symbols[first + i] = mine[i];
                offsets[first + i] = offset;
            }
            text_symbol_put(mine[i], text_symbol_nbytes(mine[i]), text + offset);
            offset += text_symbol_nbytes(mine[i]);
        }
    }
    if (symbols && threadIdx.x == 0)
        offsets[count] = written;
    return written;
}
