/* The first pass, by one block: masks by all threads side by side, then a segment per thread. */
#pragma once

#include "cuda/block_coder.cuh"
#include "cuda/chunk_layout.h"

typedef struct {
    Symbols symbols;
    const MatchRules *rules;
    uint32_t segments;
    Masks *masks;
    Sequence *sequences; /* interleaved, so that a warp reads its threads' next ones together */
    uint32_t *sequence_counts, *token_counts;
} Deflation;

/* The top four bits say which bytes of the two words are equal. */
KERNEL_FN uint32_t equal_bytes(uint32_t a, uint32_t b) {
    uint32_t x = a ^ b;
    return ~(((x & 0x7f7f7f7f) + 0x7f7f7f7f) | x | 0x7f7f7f7f) * 0x00204081 & 0xf0000000;
}

KERNEL_FN void load_words(const uint8_t *aligned, uint32_t *words, int quad_count) {
    UNROLL
    for (int i = 0; i < quad_count; i++, words += 4) {
        uint4 quad = ((const uint4 *)aligned)[i];
        words[0] = quad.x;
        words[1] = quad.y;
        words[2] = quad.z;
        words[3] = quad.w;
    }
}

/* Compares `own` with the 32 bytes at `other`, which aligned loads bracket. */
KERNEL_FN uint32_t compare_bytes(const uint32_t *own, const uint8_t *other) {
    uint32_t skew = (uint32_t)((uintptr_t)other % 16);
    uint32_t words[12];
    load_words(other - skew, words, 3);
    UNROLL
    for (int i = 0; i < 10; i++)
        words[i] = skew & 8 ? words[i + 2] : words[i];
    UNROLL
    for (int i = 0; i < 9; i++)
        words[i] = skew & 4 ? words[i + 1] : words[i];
    uint32_t equal = 0;
    UNROLL
    for (int i = 0; i < 8; i++)
        equal = equal >> 4 | equal_bytes(own[i], __funnelshift_r(words[i], words[i + 1], 8 * skew));
    return equal;
}

/* Bits for symbols past the chunk's end, or whose partner lies before the history, are cleared afterwards. */
KERNEL_FN Masks compare_binary_word(const Deflation *work, int32_t start) {
    const Symbols *symbols = &work->symbols;
    Masks masks = {{0}};
    if (start >= symbols->length)
        return masks;
    uint32_t own[8];
    load_words(symbols->bytes + start, own, 2);
    uint32_t inside = ~0U >> MAX(start + 32 - symbols->length, 0);
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        int32_t distance = work->rules->distances[k];
        int32_t too_early = MAX(distance - symbols->history - start, 0);
        if (distance && too_early < 32)
            masks.equal[k] =
                compare_bytes(own, symbols->bytes + start - distance) & inside & ~0U << too_early;
    }
    return masks;
}

KERNEL_FN void compare_binary(const Deflation *work) {
    for (uint32_t word = threadIdx.x; word < work->segments * SEGMENT_WORDS; word += BLOCK_THREADS)
        work->masks[word + word / SEGMENT_WORDS] = compare_binary_word(work, (int32_t)(32 * word));
}

/* A lane per symbol, and a ballot per candidate. */
KERNEL_FN void compare_text(const Deflation *work) {
    const Symbols *symbols = &work->symbols;
    uint32_t lane = threadIdx.x % WARP;
    for (uint32_t word = threadIdx.x / WARP; word < work->segments * SEGMENT_WORDS; word += BLOCK_WARPS) {
        int32_t at = (int32_t)(32 * word + lane);
        for (uint32_t k = 0; k < CANDIDATE_COUNT; k++) {
            int32_t distance = work->rules->distances[k];
            bool valid = distance && at < symbols->length && at - distance >= -symbols->history;
            uint32_t equal = __ballot_sync(~0U, valid && symbols->text_symbols[at] ==
                                                             symbols->text_symbols[at - distance]);
            if (lane == k)
                work->masks[word + word / SEGMENT_WORDS].equal[k] = equal;
        }
    }
}

/* Returns the segment's count of tokens. */
KERNEL_FN uint32_t pass_part(Pass pass, DeflateBlock *block, BitWriter *writer, const Deflation *work,
                             uint32_t segment) {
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

KERNEL_FN void find_and_count(DeflateBlock *block, const Deflation *work, bool text) {
    clear_block(block);
    const Masks nothing = {{0}};
    for (uint32_t segment = threadIdx.x; segment < work->segments; segment += BLOCK_THREADS)
        work->masks[segment * SEGMENT_MASKS + SEGMENT_WORDS] = nothing;
    if (text)
        compare_text(work);
    else
        compare_binary(work);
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
KERNEL_FN uint32_t deflate_chunk(DeflateBlock *block, const Deflation *work, Coding coding, bool text,
                                 const uint8_t *raw, uint32_t raw_nbytes) {
    find_and_count(block, work, text);
    uint32_t stored_nbytes = (uint32_t)stored_chunk_nbytes(raw_nbytes);
    uint32_t nbytes =
        code_block(block, work, coding, allows_fixed_codes(work->rules->encoder, raw_nbytes), stored_nbytes);
    if (nbytes == stored_nbytes)
        write_stored(raw, raw_nbytes, coding.out);
    return nbytes;
}
