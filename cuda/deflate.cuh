/* The first pass, by one block: masks by all threads side by side, then a segment per thread. */
#pragma once

#include "cuda/block_coder.cuh"
#include "cuda/chunk_layout.h"
#include "cuda/compare.cuh"
#include "cuda/kernels.h"

/* Each is needed in its turn. */
typedef union {
    CrcTables crc_tables;
    PlaneRing ring;
    DeflateBlock block;
} SharedRoom;

typedef struct {
    Symbols symbols;
    const MatchRules *rules;
    uint32_t segments;
    Masks *masks;
    Sequence *sequences; /* interleaved, so that a warp reads its threads' next ones together */
    uint32_t *sequence_counts, *token_counts;
} Deflation;

/* Up to four literals, and then a match if they were the last of their sequence. */
typedef struct {
    uint32_t low, high, skew; /* the aligned words round the literals */
    uint32_t literal_count, length, distance;
} Stride;

typedef struct {
    const uint8_t *bytes;
    const Sequence *next;
    Sequence following;
    uint32_t sequences_left, literals_left, run_left, distance;
} SegmentReader;

/* Strides are of much the same cost, so a warp's threads stay together whatever their sequences. */
KERNEL_FN Stride next_stride(SegmentReader *reader, const Deflation *work) {
    if (!(reader->literals_left | reader->run_left) && reader->sequences_left) {
        reader->literals_left = sequence_literals(reader->following);
        reader->run_left = sequence_run(reader->following);
        reader->distance = work->rules->distances[sequence_candidate(reader->following)];
        reader->next += work->segments;
        reader->following = --reader->sequences_left ? *reader->next : 0;
    }
    Stride stride = {
        0, 0, (uint32_t)((uintptr_t)reader->bytes % 4), MIN(reader->literals_left, 4U), 0, reader->distance};
    if (stride.literal_count) {
        stride.low = ((const uint32_t *)(reader->bytes - stride.skew))[0];
        stride.high = ((const uint32_t *)(reader->bytes - stride.skew))[1];
    }
    reader->literals_left -= stride.literal_count;
    stride.length = reader->literals_left ? 0 : next_match_length(reader->run_left);
    reader->run_left -= stride.length;
    reader->bytes += stride.literal_count + stride.length;
    return stride;
}

KERNEL_FN uint32_t pass_binary_segment(Pass pass, DeflateBlock *block, BitWriter *writer,
                                       const Deflation *work, uint32_t segment) {
    const Sequence *first = work->sequences + segment;
    SegmentReader reader = {work->symbols.bytes + (size_t)segment * SEGMENT_LENGTH,
                            first,
                            *first,
                            work->sequence_counts[segment],
                            0,
                            0,
                            0};
    uint32_t token_count = 0;
    for (Stride stride = next_stride(&reader, work); stride.literal_count | stride.length;) {
        Stride following =
            next_stride(&reader, work); /* its bytes are on their way while this one is coded */
        uint32_t literals = __funnelshift_r(stride.low, stride.high, 8 * stride.skew);
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            if (i < stride.literal_count)
                pass_literal(pass, block, writer, literals >> 8 * i & 255);
        if (stride.length) {
            pass_token(pass, block, writer, length_token(stride.length));
            pass_token(pass, block, writer, distance_token(stride.distance));
        }
        token_count += stride.literal_count + (stride.length ? 2 : 0);
        stride = following;
    }
    return token_count;
}

/* Returns the segment's count of tokens. */
KERNEL_FN uint32_t pass_part(Pass pass, DeflateBlock *block, BitWriter *writer, const Deflation *work,
                             uint32_t segment) {
    if (!work->symbols.text_symbols)
        return pass_binary_segment(pass, block, writer, work, segment);
    int32_t at = (int32_t)(segment * SEGMENT_LENGTH);
    const Sequence *next = work->sequences + segment;
    Sequence sequence = *next;
    uint32_t token_count = 0;
    for (uint32_t left = work->sequence_counts[segment]; left > 0; left--) {
        next += work->segments;
        Sequence following = left > 1 ? *next : 0; /* on its way while this one is coded */
        at = pass_sequence(pass, block, writer, &work->symbols, work->rules->distances, sequence, at);
        token_count += sequence_token_count(sequence);
        sequence = following;
    }
    return token_count;
}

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
