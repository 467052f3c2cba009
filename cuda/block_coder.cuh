/* One block turns a chunk's tokens into a DEFLATE block. The tokens come in parts, a thread to each; `Parts`
 * says how, through take_codes() and pass_part(). */
#pragma once

#include "cuda/block.cuh"
#include "pipeline/codec/deflate_block.h"

typedef struct {
    uint32_t part_count;
    uint8_t *out;
    size_t out_nbytes;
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

/* As assign_codes. `keys` is free by now, and holds each symbol's length. */
KERNEL_FN void assign_literal_codes(DeflateBlock *block, uint32_t used) {
    uint32_t *lengths = block->keys;
    for (uint32_t rank = threadIdx.x; rank < used; rank += BLOCK_THREADS) {
        uint32_t length = 1;
        for (uint32_t shorter = 0; (shorter += block->code_counts.per_length[length]) <= rank;)
            length++;
        lengths[block->sorted[used - 1 - rank] & ((1U << SYMBOL_BITS) - 1)] = length;
    }
    __syncthreads();
    for (uint32_t symbol = threadIdx.x; symbol < LITERAL_SYMBOLS; symbol += BLOCK_THREADS) {
        uint32_t length = lengths[symbol];
        if (length == UNUSED_SYMBOL)
            continue;
        uint32_t bits = block->code_counts.next_code[length];
#pragma unroll 8
        for (uint32_t other = 0; other < symbol; other++)
            bits += lengths[other] == length;
        block->codes[symbol] = length << 16 | reverse_bits(bits, length);
        if (symbol >= END_OF_BLOCK)
            atomicMax(&block->literal_count, symbol + 1);
    }
    __syncthreads();
}

/* The thread of the first of each run of equal lengths takes the run. */
KERNEL_FN void list_header_tokens(DeflateBlock *block) {
    uint32_t count = 0;
    for (uint32_t first = 0; first < ALL_SYMBOLS; first += BLOCK_THREADS) {
        uint32_t symbol = first + threadIdx.x;
        uint32_t end =
            symbol < LITERAL_SYMBOLS ? block->literal_count : LITERAL_SYMBOLS + block->distance_count;
        uint32_t length = symbol < end ? code_length(block->codes[symbol]) : 0;
        bool leads = symbol < end &&
                     (symbol % LITERAL_SYMBOLS == 0 || code_length(block->codes[symbol - 1]) != length);
        uint32_t run = leads ? equal_length_count(block->codes + symbol, end - symbol) : 0;
        uint32_t mine = 0;
        bool may_repeat = false;
        for (uint32_t left = run; left; mine++)
            atomicAdd(&block->header_counts[next_header_token(length, &left, &may_repeat) & 31], 1);
        uint32_t total;
        uint16_t *next = block->header_tokens + count + block_prefix_sum(mine, &total);
        count += total;
        for (may_repeat = false; run;)
            *next++ = (uint16_t)next_header_token(length, &run, &may_repeat);
    }
    if (threadIdx.x == 0)
        block->header_token_count = count;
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
        count_codes(block->sorted, used, MAX_CODE_LENGTH, block->tree, &block->code_counts);
    if (threadIdx.x == WARP)
        plan_distance_code(block);
    __syncthreads();
    assign_literal_codes(block, used);
    list_header_tokens(block);
    if (threadIdx.x == 0)
        plan_header_code(block);
    __syncthreads();
    if (may_be_fixed)
        try_fixed_codes(block);
}

KERNEL_FN BitWriter writer_at(uint8_t *out, uint32_t bit) {
    BitWriter writer = {0, bit % 32, (uint32_t *)out, true, false, bit / 32, 0};
    return writer;
}

KERNEL_FN void finish_writer(const BitWriter *writer) {
    if (writer->pending)
        atomicOr(writer->words + writer->word_count, (uint32_t)writer->pending);
}

/* A part's place follows from the sizes of those before it. Where the finished bytes leave room, each part is
 * first written there as a draft, which gives its size and is quick to move. */
typedef struct {
    uint32_t *words;
    uint32_t room; /* for each, in words */
} Drafts;

KERNEL_FN Drafts drafts_after(Coding coding, uint32_t nbytes) {
    uint32_t used = nbytes / 4 + 1;
    uint32_t room = (MAX((uint32_t)(coding.out_nbytes / 4), used) - used) / coding.part_count;
    Drafts drafts = {(uint32_t *)coding.out + used, room > 2 * used / coding.part_count ? room : 0};
    return drafts;
}

/* Returns its size in bits. */
template <class Parts>
KERNEL_FN uint32_t draft_part(DeflateBlock *block, const Parts *parts, Drafts drafts, uint32_t part) {
    BitWriter writer = {0, 0, drafts.words + (size_t)part * drafts.room, false, true, 0, drafts.room};
    if (!drafts.room) {
        pass_part(PASS_MEASURE, block, &writer, parts, part);
        return writer.pending_count;
    }
    pass_part(PASS_WRITE, block, &writer, parts, part);
    if (writer.word_count < drafts.room)
        writer.words[writer.word_count] = (uint32_t)writer.pending;
    return 32 * writer.word_count + writer.pending_count;
}

template <class Parts>
KERNEL_FN void write_part(DeflateBlock *block, const Parts *parts, Drafts drafts, uint32_t part,
                          uint32_t bit_count, BitWriter writer) {
    if (bit_count / 32 < drafts.room) {
        const uint32_t *draft = drafts.words + (size_t)part * drafts.room;
        for (uint32_t word = 0; word < bit_count / 32; word++)
            put_bits(&writer, draft[word], 32);
        put_bits(&writer, draft[bit_count / 32], bit_count % 32);
    } else {
        pass_part(PASS_WRITE, block, &writer, parts, part);
    }
    finish_writer(&writer);
}

/* A thread to each of the header's tokens. */
KERNEL_FN void write_block_ends(const DeflateBlock *block, uint8_t *out, uint32_t end_bit) {
    uint32_t bit = 17 + 3 * block->header_code_count;
    for (uint32_t first = 0; first < block->header_token_count; first += BLOCK_THREADS) {
        bool has_token = first + threadIdx.x < block->header_token_count;
        uint32_t token = has_token ? block->header_tokens[first + threadIdx.x] : 0;
        uint32_t bits = code_length(block->header_codes[token & 31]) + header_extra_count(token & 31);
        uint32_t total;
        BitWriter writer = writer_at(out, bit + block_prefix_sum(has_token ? bits : 0, &total));
        bit += total;
        if (has_token)
            put_header_token(block, &writer, token);
        finish_writer(&writer);
    }
    if (threadIdx.x != BLOCK_THREADS - 1)
        return;
    BitWriter writer = writer_at(out, 0);
    put_block_start(block, &writer);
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
    uint32_t own_bits = 0;
    for (uint32_t symbol = threadIdx.x; symbol < ALL_SYMBOLS; symbol += BLOCK_THREADS)
        own_bits += symbol_total_bits(block, symbol);
    uint32_t all_bits = block->header_bits + block_sum(own_bits);
    uint32_t nbytes = coded_chunk_nbytes(all_bits);
    if (nbytes >= to_beat)
        return to_beat;
    for (uint32_t word = threadIdx.x; word <= nbytes / 4; word += BLOCK_THREADS)
        ((uint32_t *)coding.out)[word] = 0;
    take_codes(block, parts);
    __syncthreads();
    write_block_ends(block, coding.out, all_bits - code_length(block->codes[END_OF_BLOCK]));
    Drafts drafts = drafts_after(coding, nbytes);
    for (uint32_t first = 0, bit = block->header_bits, total = 0; first < coding.part_count;
         first += BLOCK_THREADS, bit += total) {
        uint32_t part = first + threadIdx.x;
        uint32_t bit_count = part < coding.part_count ? draft_part(block, parts, drafts, part) : 0;
        uint32_t before = block_prefix_sum(bit_count, &total);
        if (part < coding.part_count)
            write_part(block, parts, drafts, part, bit_count, writer_at(coding.out, bit + before));
    }
    return nbytes;
}
