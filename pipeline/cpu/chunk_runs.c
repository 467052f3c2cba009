#include "pipeline/cpu/chunk_runs.h"

#include "pipeline/codec/mask_runs.h"

#include <string.h>

/* Masks are mostly flat, so this compares eight samples at a time. */
static int32_t run_end(const uint16_t *row, int32_t x, int32_t end) {
    uint16_t value = row[x];
    uint64_t four = value * UINT64_C(0x0001000100010001);
    for (; x + 8 <= end; x += 8) {
        uint64_t words[2];
        memcpy(words, row + x, sizeof words);
        uint64_t low = words[0] ^ four;
        uint64_t high = words[1] ^ four;
        if (low | high)
            return x + (low ? 0 : 4) + __builtin_ctzll(low ? low : high) / 16;
    }
    while (x < end && row[x] == value)
        x++;
    return x;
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
