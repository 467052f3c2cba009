#include "pipeline/codec/deflate_host.h"

#include "pipeline/base/isa.h"

#include <zlib.h>

size_t deflate_stored(const uint8_t *bytes, size_t nbytes, uint8_t *out) {
    for (size_t done = 0; done < nbytes; done += STORED_BLOCK_NBYTES) {
        size_t part = MIN(nbytes - done, STORED_BLOCK_NBYTES);
        put_stored_header(out, (uint32_t)part);
        memcpy(out + STORED_HEADER_NBYTES, bytes + done, part);
        out += STORED_HEADER_NBYTES + part;
    }
    return stored_chunk_nbytes(nbytes);
}

KERNEL_FN uint32_t sort_literals(DeflateBlock *block) {
    uint32_t used = 0;
    for (uint32_t symbol = 0; symbol < LITERAL_SYMBOLS; symbol++) {
        block->keys[used] = symbol_key(block->counts[symbol], symbol);
        used += block->counts[symbol] != 0;
    }
    /* place_key, for several vectors of keys at a time. */
    enum { STEP = 96 };
    _Static_assert(LITERAL_SYMBOLS % STEP == 0, "the last step lies within the keys");
    for (uint32_t first = 0; first < used; first += STEP) {
        const uint32_t *keys = block->keys + first;
        uint32_t ranks[STEP] = {0};
        for (uint32_t other = 0; other < used; other++)
            for (size_t i = 0; i < STEP; i++)
                ranks[i] += (int32_t)block->keys[other] < (int32_t)keys[i];
        for (uint32_t i = 0; i < MIN(used - first, STEP); i++)
            block->sorted[ranks[i]] = keys[i];
    }
    return used;
}

AVX512_FN static uint32_t sort_literals_avx512(DeflateBlock *block) {
    return sort_literals(block);
}

AVX2_FN static uint32_t sort_literals_avx2(DeflateBlock *block) {
    return sort_literals(block);
}

static void add_header_tokens(DeflateBlock *block, const Code *codes, uint32_t count) {
    for (uint32_t at = 0; at < count;) {
        uint32_t length = code_length(codes[at]);
        uint32_t left = equal_length_count(codes + at, count - at);
        at += left;
        for (bool may_repeat = false; left;) {
            uint32_t token = next_header_token(length, &left, &may_repeat);
            block->header_counts[token & 31]++;
            block->header_tokens[block->header_token_count++] = (uint16_t)token;
        }
    }
}

/* The block starts out zeroed but for its counts, and `sorted` holds the keys of the `used` literal symbols.
 */
static void plan_block(DeflateBlock *block, uint32_t used) {
    count_codes(block->sorted, used, MAX_CODE_LENGTH, block->tree, &block->code_counts);
    assign_codes(block->sorted, used, &block->code_counts, block->codes, LITERAL_SYMBOLS);
    block->literal_count = count_to_last_code(block->codes, LITERAL_SYMBOLS);
    plan_distance_code(block);
    add_header_tokens(block, block->codes, block->literal_count);
    add_header_tokens(block, block->codes + LITERAL_SYMBOLS, block->distance_count);
    plan_header_code(block);
}

static void try_fixed_codes(DeflateBlock *block) {
    int32_t saving = 0;
    for (uint32_t symbol = 0; symbol < ALL_SYMBOLS; symbol++)
        saving += own_code_saving(block, symbol);
    if (!fixed_codes_are_shorter(block, saving))
        return;
    drop_own_header(block);
    for (uint32_t symbol = 0; symbol < ALL_SYMBOLS; symbol++)
        block->codes[symbol] = fixed_code(symbol);
}

size_t plan_coded_block(DeflateBlock *block, bool may_be_fixed) {
    block->counts[END_OF_BLOCK] = 1;
    plan_block(block, isa_has_avx512() ? sort_literals_avx512(block)
                      : isa_has_avx2() ? sort_literals_avx2(block)
                                       : sort_literals(block));
    if (may_be_fixed)
        try_fixed_codes(block);
    uint32_t bits = block->header_bits;
    for (uint32_t symbol = 0; symbol < ALL_SYMBOLS; symbol++)
        bits += symbol_total_bits(block, symbol);
    return coded_chunk_nbytes(bits);
}

BitWriter start_coded_block(const DeflateBlock *block, uint8_t *out) {
    BitWriter writer = {0};
    writer.next = out;
    put_block_start(block, &writer);
    for (uint32_t i = 0; i < block->header_token_count; i++)
        put_header_token(block, &writer, block->header_tokens[i]);
    return writer;
}

size_t deflate_with_zlib(const uint8_t *bytes, size_t nbytes, size_t history_nbytes, int level,
                         uint8_t *out) {
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)nbytes, .avail_out = (uInt)deflate_bound(nbytes)};
    stream.next_out = out;
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return 0;
    if (history_nbytes)
        deflateSetDictionary(&stream, bytes - history_nbytes, (uInt)history_nbytes);
    /* Some builds' fastest level grows noise past the bound. */
    bool fits = deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
    size_t written = stream.total_out;
    deflateEnd(&stream);
    return fits ? written : deflate_stored(bytes, nbytes, out);
}
