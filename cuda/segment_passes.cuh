/* A thread takes one segment of the first pass through counting, measuring or writing. */
#pragma once

#include "cuda/block.cuh"
#include "pipeline/codec/deflate_match.h"

typedef struct {
    Symbols symbols;
    const MatchRules *rules;
    uint32_t segments;
    Masks *masks;
    Sequence *sequences; /* interleaved, so that a warp reads its threads' next ones together */
    uint32_t *sequence_counts, *token_counts;
} Deflation;

/* A binary raster's matches go by their length and candidate, and not by symbol. The tables borrow the room
 * in which codes are planned: before that they hold counts, and afterwards codes with their extra bits. */
enum { LENGTH_BITS_SHIFT = 24 };

KERNEL_FN uint32_t *by_length(DeflateBlock *block) {
    return block->keys;
}

KERNEL_FN uint32_t *by_candidate(DeflateBlock *block) {
    return block->sorted;
}

KERNEL_FN uint32_t *bit_counts_by_candidate(DeflateBlock *block) {
    return block->tree;
}

static_assert(MAX_MATCH - MIN_MATCH + 1 == BLOCK_THREADS, "a thread takes a length");

KERNEL_FN void count_match_symbols(DeflateBlock *block, const MatchRules *rules) {
    uint32_t length = MIN_MATCH + threadIdx.x;
    if (by_length(block)[length])
        atomicAdd(&block->counts[length_token(length).symbol], by_length(block)[length]);
    if (threadIdx.x < CANDIDATE_COUNT && by_candidate(block)[threadIdx.x])
        atomicAdd(&block->counts[distance_token(rules->distances[threadIdx.x]).symbol],
                  by_candidate(block)[threadIdx.x]);
    __syncthreads();
}

KERNEL_FN void take_codes(DeflateBlock *block, const Deflation *work) {
    Token token = length_token(MIN_MATCH + threadIdx.x);
    Code code = block->codes[token.symbol];
    by_length(block)[MIN_MATCH + threadIdx.x] = (code & 0xffff) | token.extra << code_length(code) |
                                                (code_length(code) + token.extra_count) << LENGTH_BITS_SHIFT;
    if (threadIdx.x < CANDIDATE_COUNT && work->rules->distances[threadIdx.x]) {
        token = distance_token(work->rules->distances[threadIdx.x]);
        code = block->codes[token.symbol];
        by_candidate(block)[threadIdx.x] = (code & 0xffff) | token.extra << code_length(code);
        bit_counts_by_candidate(block)[threadIdx.x] = code_length(code) + token.extra_count;
    }
}

/* Up to four literals, and then a match if they were the last of their sequence. */
typedef struct {
    uint32_t low, high, at; /* the aligned words round the literals */
    uint32_t literal_count, length, candidate;
} Stride;

typedef struct {
    const uint32_t *words; /* of the whole raster */
    const Sequence *sequences;
    uint32_t at, next, end; /* the last two among the sequences */
    Sequence following;
    uint32_t literals_left, run_left, candidate;
} SegmentReader;

/* Strides are of much the same cost, so a warp's threads stay together whatever their sequences. */
KERNEL_FN Stride next_stride(SegmentReader *reader, uint32_t segments) {
    if (!(reader->literals_left | reader->run_left)) {
        reader->literals_left = sequence_literals(reader->following);
        reader->run_left = sequence_run(reader->following);
        reader->candidate = sequence_candidate(reader->following);
        reader->next += segments;
        reader->following = reader->next < reader->end ? reader->sequences[reader->next] : 0;
    }
    Stride stride = {0, 0, reader->at, MIN(reader->literals_left, 4U), 0, reader->candidate};
    if (stride.literal_count) {
        stride.low = reader->words[stride.at / 4];
        stride.high = (reader->words + stride.at / 4)[1];
    }
    reader->literals_left -= stride.literal_count;
    stride.length = reader->literals_left ? 0 : next_match_length(reader->run_left);
    reader->run_left -= stride.length;
    reader->at += stride.literal_count + stride.length;
    return stride;
}

KERNEL_FN void count_stride(DeflateBlock *block, Stride stride, uint32_t literals) {
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        if (i < stride.literal_count)
            atomicAdd(&block->counts[literals >> 8 * i & 255], 1);
    if (stride.length) {
        atomicAdd(&by_length(block)[stride.length], 1);
        atomicAdd(&by_candidate(block)[stride.candidate], 1);
    }
}

KERNEL_FN void pass_bits(Pass pass, BitWriter *writer, uint32_t bits, uint32_t count) {
    if (pass == PASS_MEASURE)
        writer->pending_count += count;
    else
        put_bits(writer, bits, count);
}

KERNEL_FN void code_stride(Pass pass, DeflateBlock *block, BitWriter *writer, Stride stride,
                           uint32_t literals) {
    UNROLL
    for (uint32_t i = 0; i < 4; i += 2) {
        if (i >= stride.literal_count)
            break;
        Code first = block->codes[literals >> 8 * i & 255];
        Code second = i + 1 < stride.literal_count ? block->codes[literals >> (8 * i + 8) & 255] : 0;
        pass_bits(pass, writer, (first & 0xffff) | (second & 0xffff) << code_length(first),
                  code_length(first) + code_length(second));
    }
    if (stride.length) {
        uint32_t length = by_length(block)[stride.length];
        pass_bits(pass, writer, length & ((1U << LENGTH_BITS_SHIFT) - 1), length >> LENGTH_BITS_SHIFT);
        pass_bits(pass, writer, by_candidate(block)[stride.candidate],
                  bit_counts_by_candidate(block)[stride.candidate]);
    }
}

KERNEL_FN uint32_t pass_binary_segment(Pass pass, DeflateBlock *block, BitWriter *writer,
                                       const Deflation *work, uint32_t segment) {
    SegmentReader reader = {(const uint32_t *)work->symbols.bytes,
                            work->sequences,
                            segment * SEGMENT_LENGTH,
                            segment,
                            work->sequence_counts[segment] * work->segments,
                            work->sequences[segment],
                            0,
                            0,
                            0};
    uint32_t token_count = 0;
    for (Stride stride = next_stride(&reader, work->segments); stride.literal_count | stride.length;) {
        Stride following =
            next_stride(&reader, work->segments); /* its bytes are on their way while this one is coded */
        uint32_t literals = __funnelshift_r(stride.low, stride.high, 8 * stride.at);
        if (pass == PASS_COUNT)
            count_stride(block, stride, literals);
        else
            code_stride(pass, block, writer, stride, literals);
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
