#include "pipeline/cpu/chunk_runs.h"

#include "pipeline/codec/byte_runs.h"
#include "pipeline/codec/mask_runs.h"

static int32_t run_end(const uint16_t *row, int32_t x, int32_t end) {
    const uint8_t *bytes = (const uint8_t *)(row + x);
    return x + 1 +
           (int32_t)common_span_nbytes(bytes, bytes + 2, 2 * (uint32_t)(end - x - 1), differing_bytes) / 2;
}

Piece cpu_find_runs(const ChunkTask *chunk, const ObjectTally *tally) {
    RunsHeader header = {chunk->rows.top == tally->box.top ? tally->object_count : 0};
    memcpy(chunk->scratch, &header, sizeof header);
    memcpy(chunk->scratch + sizeof header, tally->counts, header.count_count * sizeof(uint64_t));
    MaskRun *run = (MaskRun *)(void *)(chunk->scratch + runs_offset(header.count_count));
    int32_t width = chunk->source.format.width;
    for (int32_t y = chunk->rows.top; y < chunk->rows.bottom; y++) {
        const uint16_t *row = (const uint16_t *)(const void *)surface_row(&chunk->source, y);
        for (int32_t x = 0; x < width; x = run_end(row, x, MIN((x | (RUN_SEGMENT - 1)) + 1, width)))
            *run++ = (MaskRun){(uint16_t)x, row[x]};
    }
    uint32_t nbytes = (uint32_t)((uint8_t *)run - chunk->scratch);
    return (Piece){nbytes, nbytes};
}
