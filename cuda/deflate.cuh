/* The first pass, by one block: masks by all threads side by side, then a segment per thread. */
#pragma once

#include "cuda/block_coder.cuh"
#include "cuda/chunk_layout.h"
#include "cuda/compare.cuh"
#include "cuda/kernels.h"
#include "cuda/segment_passes.cuh"

/* Each is needed in its turn. */
typedef union {
    CrcTables crc_tables;
    PlaneRing ring;
    DeflateBlock block;
} SharedRoom;

KERNEL_FN void find_and_count(SharedRoom *room, const Deflation *work, bool text) {
    DeflateBlock *block = &room->block;
    const Masks nothing = {{0}};
    for (uint32_t segment = threadIdx.x; segment < work->segments; segment += BLOCK_THREADS)
        work->masks[segment * SEGMENT_MASKS + SEGMENT_WORDS] = nothing;
    if (text)
        compare_text(&work->symbols, work->rules->distances, work->masks);
    else
        compare_binary(&work->symbols, work->rules->distances, &room->ring, work->masks);
    clear_block(block);
    __syncthreads();
    for (uint32_t segment = threadIdx.x; segment < work->segments; segment += BLOCK_THREADS) {
        work->sequence_counts[segment] = parse_segment(
            work->masks + (size_t)segment * SEGMENT_MASKS, segment_length(&work->symbols, segment),
            text ? (uint32_t)SHORTEST_TEXT_RUN : work->rules->shortest_run, work->sequences + segment,
            work->segments);
        work->token_counts[segment] = pass_part(PASS_COUNT, block, NULL, work, segment);
    }
    __syncthreads();
    if (!text)
        count_match_symbols(block, work->rules);
}

KERNEL_FN void write_stored(const uint8_t *raw, uint32_t raw_nbytes, uint8_t *out) {
    for (uint32_t done = 0; done < raw_nbytes; done += STORED_BLOCK_NBYTES) {
        uint32_t part = MIN(raw_nbytes - done, (uint32_t)STORED_BLOCK_NBYTES);
        if (threadIdx.x == 0)
            put_stored_header(out, part);
        team_copy(out + STORED_HEADER_NBYTES, raw + done, part, threadIdx.x, BLOCK_THREADS);
        out += STORED_HEADER_NBYTES + part;
    }
}

/* Returns the size of what it wrote to coding.out. */
KERNEL_FN uint32_t deflate_chunk(SharedRoom *room, const Deflation *work, Coding coding, bool text,
                                 const uint8_t *raw, uint32_t raw_nbytes) {
    find_and_count(room, work, text);
    uint32_t stored_nbytes = (uint32_t)stored_chunk_nbytes(raw_nbytes);
    uint32_t nbytes = code_block(&room->block, work, coding,
                                 allows_fixed_codes(work->rules->encoder, raw_nbytes), stored_nbytes);
    if (nbytes == stored_nbytes)
        write_stored(raw, raw_nbytes, coding.out);
    return nbytes;
}
