/* One DEFLATE block with dynamic codes (RFC 1951): count the tokens, plan the codes, write the bits.
 * A chunk is one such block and an empty stored block, which ends it on a byte; or stored blocks alone. */
#pragma once

#include "pipeline/codec/huffman.h"

enum {
    END_OF_BLOCK = 256,
    LITERAL_SYMBOLS = 288, /* with the lengths; the last two are never used */
    DISTANCE_SYMBOLS = 32,
    ALL_SYMBOLS = LITERAL_SYMBOLS + DISTANCE_SYMBOLS,
    HEADER_SYMBOLS = 19,
    MIN_MATCH = 3,
    MAX_MATCH = 258,
    STORED_BLOCK_NBYTES = 65535,
    STORED_HEADER_NBYTES = 5,
};

typedef struct {
    uint32_t keys[DISTANCE_SYMBOLS], sorted[DISTANCE_SYMBOLS], tree[DISTANCE_SYMBOLS];
    CodeCounts counts;
} SmallCodeRoom;

typedef struct {
    uint32_t counts[ALL_SYMBOLS]; /* the distances follow the literals */
    Code codes[ALL_SYMBOLS];
    uint32_t keys[LITERAL_SYMBOLS], sorted[LITERAL_SYMBOLS], tree[LITERAL_SYMBOLS];
    CodeCounts code_counts;
    SmallCodeRoom small;
    uint32_t header_counts[HEADER_SYMBOLS];
    Code header_codes[HEADER_SYMBOLS];
    uint16_t header_tokens[ALL_SYMBOLS]; /* a symbol, and its extra bits from bit 5 up */
    uint32_t header_token_count, literal_count, distance_count, header_code_count;
    uint32_t header_bits;
    uint32_t has_fixed_codes;
} DeflateBlock;

/* On the GPU many threads write one zeroed bit stream, so the words at each one's ends are merged. */
typedef struct {
    uint64_t pending;
    uint32_t pending_count;
#ifdef __CUDACC__
    uint32_t *words;
    bool shares_word;
    bool is_draft; /* so it only counts the words past its room */
    uint32_t word_count, room;
#else
    uint8_t *next; /* with 8 bytes to spare */
#endif
} BitWriter;

enum { MAX_HOST_PUT_BITS = 56 }; /* and 32 on the GPU */

KERNEL_FN void put_bits(BitWriter *writer, uint64_t bits, uint32_t count) {
    writer->pending |= bits << writer->pending_count;
    writer->pending_count += count;
#ifdef __CUDACC__
    if (writer->pending_count < 32)
        return;
    if (writer->shares_word)
        atomicOr(writer->words + writer->word_count, (uint32_t)writer->pending);
    else if (!writer->is_draft || writer->word_count < writer->room)
        writer->words[writer->word_count] = (uint32_t)writer->pending;
    writer->shares_word = false;
    writer->word_count++;
    writer->pending >>= 32;
    writer->pending_count -= 32;
#else
    __builtin_memcpy(writer->next, &writer->pending, 8);
    writer->next += writer->pending_count / 8;
    writer->pending >>= writer->pending_count & ~7U;
    writer->pending_count &= 7;
#endif
}

KERNEL_FN void put_code(BitWriter *writer, Code code) {
    put_bits(writer, code & 0xffff, code_length(code));
}

/* A length or distance, as a symbol and the extra bits that follow its code. */
typedef struct {
    uint32_t symbol, extra, extra_count;
} Token;

KERNEL_FN Token length_token(uint32_t length) {
    uint32_t above_least = length - MIN_MATCH;
    uint32_t extra_count = highest_bit(above_least | 4) - 2;
    Token token = {257 + 4 * extra_count + (above_least >> extra_count),
                   above_least & ((1U << extra_count) - 1), extra_count};
    Token longest = {285, 0, 0};
    return length == MAX_MATCH ? longest : token;
}

KERNEL_FN Token distance_token(uint32_t distance) {
    uint32_t above_least = distance - 1;
    uint32_t extra_count = highest_bit(above_least | 2) - 1;
    Token token = {LITERAL_SYMBOLS + 2 * extra_count + (above_least >> extra_count),
                   above_least & ((1U << extra_count) - 1), extra_count};
    return token;
}

KERNEL_FN uint32_t symbol_extra_count(uint32_t symbol) {
    if (symbol >= LITERAL_SYMBOLS + 2)
        return (symbol - LITERAL_SYMBOLS) / 2 - 1;
    return symbol >= 261 && symbol < 285 ? (symbol - 261) / 4 : 0;
}

/* The tokens are gone through once to count them, once to write, and on a GPU perhaps once to place each
 * thread. */
typedef enum { PASS_COUNT, PASS_MEASURE, PASS_WRITE } Pass;

KERNEL_FN void pass_token(Pass pass, DeflateBlock *block, BitWriter *writer, Token token) {
    if (pass == PASS_COUNT) {
#ifdef __CUDACC__
        atomicAdd(&block->counts[token.symbol], 1);
#else
        block->counts[token.symbol]++;
#endif
        return;
    }
    Code code = block->codes[token.symbol];
    if (pass == PASS_MEASURE)
        writer->pending_count += code_length(code) + token.extra_count;
    else
        put_bits(writer, (code & 0xffff) | token.extra << code_length(code),
                 code_length(code) + token.extra_count);
}

KERNEL_FN void pass_literal(Pass pass, DeflateBlock *block, BitWriter *writer, uint32_t byte) {
    Token token = {byte, 0, 0};
    pass_token(pass, block, writer, token);
}

/* How much of a run the next match takes, so that the rest is never too short for another. */
KERNEL_FN uint32_t next_match_length(uint32_t run) {
    return run <= MAX_MATCH ? run : MIN(run - MIN_MATCH, (uint32_t)MAX_MATCH);
}

KERNEL_FN void pass_match(Pass pass, DeflateBlock *block, BitWriter *writer, uint32_t run,
                          uint32_t distance) {
    Token far = distance_token(distance);
    while (run) {
        uint32_t length = next_match_length(run);
        pass_token(pass, block, writer, length_token(length));
        pass_token(pass, block, writer, far);
        run -= length;
    }
}

/* For the two small alphabets. Strict inflaters want two codes even where fewer symbols occur. */
KERNEL_FN void plan_small_code(SmallCodeRoom *room, const uint32_t *counts, uint32_t symbol_count,
                               uint32_t limit, Code *codes) {
    uint32_t used = 0;
    for (uint32_t symbol = 0; symbol < symbol_count; symbol++)
        if (counts[symbol])
            room->keys[used++] = symbol_key(counts[symbol], symbol);
    for (uint32_t symbol = 0; used < 2; symbol++)
        if (!counts[symbol])
            room->keys[used++] = symbol;
    for (uint32_t i = 0; i < used; i++)
        place_key(room->keys, used, room->keys[i], room->sorted);
    count_codes(room->sorted, used, limit, room->tree, &room->counts);
    assign_codes(room->sorted, used, &room->counts, codes, symbol_count);
}

KERNEL_FN uint32_t header_extra_count(uint32_t symbol) {
    if (symbol < 16)
        return 0;
    return symbol == 18 ? 7 : symbol - 14;
}

/* The order in which the header gives its own code's lengths: 16, 17, 18, 0, 8, 7, 9, 6 ... 1, 15. */
KERNEL_FN uint32_t header_symbol_at(uint32_t place) {
    if (place < 4)
        return (16 + place) % HEADER_SYMBOLS;
    return place & 1 ? 8 - (place - 3) / 2 : 8 + (place - 4) / 2;
}

/* The next header token for `*left` codes of one length, the first of which may have been given already. */
KERNEL_FN uint32_t next_header_token(uint32_t length, uint32_t *left, bool *may_repeat) {
    uint32_t taken = MIN(*left, length ? 6U : 138U);
    bool repeats = taken >= 3 && (!length || *may_repeat);
    *may_repeat = !repeats;
    *left -= repeats ? taken : 1;
    if (!repeats)
        return length;
    return taken >= 11 ? 18 | (taken - 11) << 5 : (length ? 16 : 17) | (taken - 3) << 5;
}

KERNEL_FN uint32_t equal_length_count(const Code *codes, uint32_t count) {
    uint32_t run = 1;
    while (run < count && code_length(codes[run]) == code_length(codes[0]))
        run++;
    return run;
}

KERNEL_FN uint32_t count_to_last_code(const Code *codes, uint32_t count) {
    while (!codes[count - 1])
        count--;
    return count;
}

KERNEL_FN void plan_distance_code(DeflateBlock *block) {
    Code *codes = block->codes + LITERAL_SYMBOLS;
    plan_small_code(&block->small, block->counts + LITERAL_SYMBOLS, DISTANCE_SYMBOLS, MAX_CODE_LENGTH, codes);
    block->distance_count = count_to_last_code(codes, DISTANCE_SYMBOLS);
}

/* Once the header's tokens are listed and counted. */
KERNEL_FN void plan_header_code(DeflateBlock *block) {
    plan_small_code(&block->small, block->header_counts, HEADER_SYMBOLS, 7, block->header_codes);
    uint32_t code_count = HEADER_SYMBOLS;
    while (!block->header_codes[header_symbol_at(code_count - 1)])
        code_count--;
    block->header_code_count = code_count;
    block->header_bits = 17 + 3 * code_count;
    for (uint32_t symbol = 0; symbol < HEADER_SYMBOLS; symbol++)
        block->header_bits += block->header_counts[symbol] *
                              (code_length(block->header_codes[symbol]) + header_extra_count(symbol));
}

KERNEL_FN uint32_t symbol_total_bits(const DeflateBlock *block, uint32_t symbol) {
    return block->counts[symbol] * (code_length(block->codes[symbol]) + symbol_extra_count(symbol));
}

/* Encoder 2 tries DEFLATE's fixed codes where the header of a block's own might outweigh what they save. */
KERNEL_FN bool allows_fixed_codes(uint32_t encoder, size_t raw_nbytes) {
    return encoder >= 2 && raw_nbytes <= 16384;
}

KERNEL_FN Code fixed_code(uint32_t symbol) {
    uint32_t length = symbol >= LITERAL_SYMBOLS       ? 5
                      : symbol >= 280 || symbol < 144 ? 8
                      : symbol < 256                  ? 9
                                                      : 7;
    uint32_t bits = symbol >= LITERAL_SYMBOLS ? symbol - LITERAL_SYMBOLS
                    : symbol >= 280           ? symbol - 280 + 0xc0
                    : symbol >= 256           ? symbol - 256
                    : symbol >= 144           ? symbol - 144 + 0x190
                                              : symbol + 0x30;
    return length << 16 | reverse_bits(bits, length);
}

/* What a planned block's own codes save on this symbol. */
KERNEL_FN int32_t own_code_saving(const DeflateBlock *block, uint32_t symbol) {
    return (int32_t)block->counts[symbol] *
           ((int32_t)code_length(fixed_code(symbol)) - (int32_t)code_length(block->codes[symbol]));
}

KERNEL_FN bool fixed_codes_are_shorter(const DeflateBlock *block, int32_t saving) {
    return saving + 3 < (int32_t)block->header_bits;
}

/* The caller sets the codes themselves. */
KERNEL_FN void drop_own_header(DeflateBlock *block) {
    block->has_fixed_codes = true;
    block->header_bits = 3;
    block->header_token_count = 0;
}

/* `bits` includes the header and the end of the block. */
KERNEL_FN uint32_t coded_chunk_nbytes(uint32_t bits) {
    return (bits + 3 + 7) / 8 + 4;
}

KERNEL_FN size_t stored_chunk_nbytes(size_t raw_nbytes) {
    return raw_nbytes + (raw_nbytes + STORED_BLOCK_NBYTES - 1) / STORED_BLOCK_NBYTES * STORED_HEADER_NBYTES;
}

KERNEL_FN void put_stored_header(uint8_t *out, uint32_t nbytes) {
    out[0] = 0;
    out[1] = (uint8_t)nbytes;
    out[2] = (uint8_t)(nbytes >> 8);
    out[3] = (uint8_t)~nbytes;
    out[4] = (uint8_t)(~nbytes >> 8);
}

KERNEL_FN void put_block_start(const DeflateBlock *block, BitWriter *writer) {
    if (block->has_fixed_codes) {
        put_bits(writer, 2, 3);
        return;
    }
    put_bits(writer,
             4 | (block->literal_count - 257) << 3 | (block->distance_count - 1) << 8 |
                 (block->header_code_count - 4) << 13,
             17);
    for (uint32_t place = 0; place < block->header_code_count; place++)
        put_bits(writer, code_length(block->header_codes[header_symbol_at(place)]), 3);
}

KERNEL_FN void put_header_token(const DeflateBlock *block, BitWriter *writer, uint32_t token) {
    put_code(writer, block->header_codes[token & 31]);
    put_bits(writer, token >> 5, header_extra_count(token & 31));
}

KERNEL_FN void put_block_end(const DeflateBlock *block, BitWriter *writer) {
    put_code(writer, block->codes[END_OF_BLOCK]);
    put_bits(writer, 0, 3);
    put_bits(writer, 0, (0 - writer->pending_count) & 7);
    put_bits(writer, 0xffff0000U, 32);
}
