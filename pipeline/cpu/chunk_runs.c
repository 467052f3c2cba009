#include "pipeline/cpu/chunk_runs.h"

#include "pipeline/codec/byte_runs.h"
#include "pipeline/codec/mask_runs.h"

enum { SPAN = 32 };

/* The columns from `left` up to `end` are in one segment. Returns the runs' new end. */
static MaskRun *put_runs(MaskRun *run, const uint16_t *row, int32_t left, int32_t end) {
    *run++ = (MaskRun){(uint16_t)left, row[left]};
    int32_t x = left + 1;
    for (; x + SPAN <= end; x += SPAN) {
        uint64_t bytes = differing_bytes((const uint8_t *)(row + x), (const uint8_t *)(row + x - 1));
        for (uint64_t starts = (bytes | bytes >> 1) & 0x5555555555555555; starts; starts &= starts - 1) {
            int32_t start = x + (int32_t)lowest_bit64(starts) / 2;
            *run++ = (MaskRun){(uint16_t)start, row[start]};
        }
    }
    for (; x < end && memcmp(row + x, row + x - 1, (size_t)(end - x) * sizeof *row) != 0; x++) {
        while (row[x] == row[x - 1])
            x++;
        *run++ = (MaskRun){(uint16_t)x, row[x]};
    }
    return run;
}

Piece cpu_find_runs(const ChunkTask *chunk, const ObjectTally *tally) {
    RunsHeader header = {chunk->rows.top == tally->box.top ? tally->object_count : 0};
    memcpy(chunk->scratch, &header, sizeof header);
    memcpy(chunk->scratch + sizeof header, tally->counts, header.count_count * sizeof(uint64_t));
    MaskRun *run = (MaskRun *)(void *)(chunk->scratch + runs_offset(header.count_count));
    int32_t width = chunk->source.format.width;
    for (int32_t y = chunk->rows.top; y < chunk->rows.bottom; y++) {
        const uint16_t *row = (const uint16_t *)(const void *)surface_row(&chunk->source, y);
        for (int32_t x = 0; x < width; x += RUN_SEGMENT)
            run = put_runs(run, row, x, MIN(x + RUN_SEGMENT, width));
    }
    uint32_t nbytes = (uint32_t)((uint8_t *)run - chunk->scratch);
    return (Piece){nbytes, nbytes};
}
