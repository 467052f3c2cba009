/* One block turns a chunk's tokens into a DEFLATE block. The tokens come in parts, a thread to each; `Parts`
 * says how, through pass_part(). */
#pragma once

#include "cuda/block.cuh"
#include "pipeline/codec/deflate_block.h"

typedef struct {
    uint32_t part_count;
    uint32_t *bit_offsets; /* by part */
    uint8_t *out;
} Coding;

KERNEL_FN void clear_block(DeflateBlock *block) {
    for (uint32_t word = threadIdx.x; word < sizeof *block / 4; word += BLOCK_THREADS)
        ((uint32_t *)block)[word] = word == END_OF_BLOCK;
}

KERNEL_FN void try_fixed_codes(DeflateBlock *block) {
    int32_t saving = 0;
    for (uint32_t symbol = threadIdx.x; symbol < ALL_SYMBOLS; symbol += BLOCK_THREADS)
        saving += own_code_saving(block, symbol);
    if (!__syncthreads_or(fixed_codes_are_shorter(block, (int32_t)block_sum((uint32_t)saving))))
        return;
    for (uint32_t symbol = threadIdx.x; symbol < ALL_SYMBOLS; symbol += BLOCK_THREADS)
        block->codes[symbol] = fixed_code(symbol);
    if (threadIdx.x == 0)
        drop_own_header(block);
    __syncthreads();
}

KERNEL_FN void plan_codes(DeflateBlock *block, bool may_be_fixed) {
    uint32_t used = 0;
    for (uint32_t symbol = threadIdx.x; symbol < LITERAL_SYMBOLS; symbol += BLOCK_THREADS) {
        block->keys[symbol] = symbol_key(block->counts[symbol], symbol);
        used += block->counts[symbol] != 0;
    }
    used = block_sum(used);
    for (uint32_t symbol = threadIdx.x; symbol < LITERAL_SYMBOLS; symbol += BLOCK_THREADS)
        place_key(block->keys, LITERAL_SYMBOLS, block->keys[symbol], block->sorted);
    __syncthreads();
    if (threadIdx.x == 0)
        plan_block(block, used);
    __syncthreads();
    if (may_be_fixed)
        try_fixed_codes(block);
}

/* Gives each part its first bit, and returns where the last one ends. */
template <class Parts>
KERNEL_FN uint32_t place_parts(DeflateBlock *block, const Parts *parts, Coding coding) {
    uint32_t bits = block->header_bits;
    for (uint32_t first = 0; first < coding.part_count; first += BLOCK_THREADS) {
        uint32_t part = first + threadIdx.x;
        BitWriter tally = {0, 0, NULL, false};
        if (part < coding.part_count)
            pass_part(PASS_MEASURE, block, &tally, parts, part);
        uint32_t total;
        uint32_t before = block_prefix_sum(tally.pending_count, &total);
        if (part < coding.part_count)
            coding.bit_offsets[part] = bits + before;
        bits += total;
    }
    return bits;
}

KERNEL_FN BitWriter writer_at(uint8_t *out, uint32_t bit) {
    BitWriter writer = {0, bit % 32, (uint32_t *)out + bit / 32, true};
    return writer;
}

KERNEL_FN void finish_writer(const BitWriter *writer) {
    if (writer->pending)
        atomicOr(writer->next, (uint32_t)writer->pending);
}

KERNEL_FN void write_block_ends(const DeflateBlock *block, uint8_t *out, uint32_t end_bit) {
    BitWriter writer = writer_at(out, 0);
    put_block_start(block, &writer);
    for (uint32_t i = 0; i < block->header_token_count; i++)
        put_header_token(block, &writer, block->header_tokens[i]);
    finish_writer(&writer);
    writer = writer_at(out, end_bit);
    put_block_end(block, &writer);
    finish_writer(&writer);
}

/* Takes a counted block. Returns the chunk's size, or `to_beat` with nothing written if it is no smaller. */
template <class Parts>
KERNEL_FN uint32_t code_block(DeflateBlock *block, const Parts *parts, Coding coding, bool may_be_fixed,
                              uint32_t to_beat) {
    plan_codes(block, may_be_fixed);
    uint32_t end_bit = place_parts(block, parts, coding);
    uint32_t nbytes = coded_chunk_nbytes(end_bit + code_length(block->codes[END_OF_BLOCK]));
    if (nbytes >= to_beat)
        return to_beat;
    for (uint32_t word = threadIdx.x; word <= nbytes / 4; word += BLOCK_THREADS)
        ((uint32_t *)coding.out)[word] = 0;
    __syncthreads();
    if (threadIdx.x == BLOCK_THREADS - 1)
        write_block_ends(block, coding.out, end_bit);
    for (uint32_t part = threadIdx.x; part < coding.part_count; part += BLOCK_THREADS) {
        BitWriter writer = writer_at(coding.out, coding.bit_offsets[part]);
        pass_part(PASS_WRITE, block, &writer, parts, part);
        finish_writer(&writer);
    }
    return nbytes;
}
