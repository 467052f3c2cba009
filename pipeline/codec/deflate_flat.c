#include "pipeline/codec/deflate_flat.h"

#include "pipeline/base/isa.h"

/* The literals and lengths, which are the same in every chunk. */
static Token fixed_tokens[FLAT_FIRST_CANDIDATE];

__attribute__((constructor)) static void fill_fixed_tokens(void) {
    for (uint32_t kind = 0; kind < FLAT_FIRST_CANDIDATE; kind++)
        fixed_tokens[kind] = kind < FLAT_FIRST_LENGTH + MIN_MATCH ? (Token){kind, 0, 0}
                                                                  : length_token(kind - FLAT_FIRST_LENGTH);
}

/* An unused candidate has no distance and is never counted, so any token does for it. */
KERNEL_FN Token token_of_kind(uint32_t kind, const uint16_t *distances) {
    return kind < FLAT_FIRST_CANDIDATE ? fixed_tokens[kind]
                                       : distance_token(MAX(distances[kind - FLAT_FIRST_CANDIDATE], 1U));
}

/* Each kind's code with its extra bits. Four tokens nearly always fit in one write. */
typedef struct {
    uint64_t bits[FLAT_TOKEN_KINDS];
    uint32_t lengths[FLAT_TOKEN_KINDS];
} FlatCodes;

KERNEL_FN BitWriter write_tokens(const FlatToken *tokens, size_t count, const FlatCodes *codes,
                                 BitWriter writer) {
    const FlatToken *end = tokens + count;
    while (tokens < end) {
        for (; end - tokens >= 4; tokens += 4) {
            uint64_t bits = codes->bits[tokens[0]];
            uint32_t length = codes->lengths[tokens[0]];
            UNROLL
            for (int i = 1; i < 4; i++) {
                bits |= codes->bits[tokens[i]] << length % 64;
                length += codes->lengths[tokens[i]];
            }
            if (__builtin_expect(length > MAX_HOST_PUT_BITS, 0))
                break;
            put_bits(&writer, bits, length);
        }
        for (const FlatToken *stop = tokens + MIN(end - tokens, 4); tokens < stop; tokens++)
            put_bits(&writer, codes->bits[*tokens], codes->lengths[*tokens]);
    }
    return writer;
}

AVX2_FN static BitWriter write_tokens_avx2(const FlatToken *tokens, size_t count, const FlatCodes *codes,
                                           BitWriter writer) {
    return write_tokens(tokens, count, codes, writer);
}

void count_flat_tokens(const FlatToken *tokens, size_t count, const uint16_t *distances,
                       DeflateBlock *block) {
    /* In turns, as the same kind often comes again before its count is stored. */
    enum { TURNS = 4, STEP = 8 };
    uint32_t counts[TURNS][FLAT_TOKEN_KINDS] = {{0}};
    size_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        uint32_t ahead[STEP];
        UNROLL
        for (size_t turn = 0; turn < STEP; turn++)
            ahead[turn] = tokens[i + turn];
        UNROLL
        for (size_t turn = 0; turn < STEP; turn++)
            counts[turn % TURNS][ahead[turn]]++;
    }
    for (; i < count; i++)
        counts[0][tokens[i]]++;
    for (uint32_t kind = 0; kind < FLAT_TOKEN_KINDS; kind++)
        block->counts[token_of_kind(kind, distances).symbol] +=
            counts[0][kind] + counts[1][kind] + counts[2][kind] + counts[3][kind];
}

void write_flat_tokens(const FlatToken *tokens, size_t count, const uint16_t *distances,
                       const DeflateBlock *block, BitWriter *writer) {
    FlatCodes codes;
    for (uint32_t kind = 0; kind < FLAT_TOKEN_KINDS; kind++) {
        Token token = token_of_kind(kind, distances);
        Code code = block->codes[token.symbol];
        codes.bits[kind] = (code & 0xffff) | token.extra << code_length(code);
        codes.lengths[kind] = code_length(code) + token.extra_count;
    }
    *writer = isa_has_avx2() ? write_tokens_avx2(tokens, count, &codes, *writer)
                             : write_tokens(tokens, count, &codes, *writer);
}

/* A bit for each of up to 64 tokens that is a length. The product gathers bit 8 of four of them at its top.
 */
static uint64_t find_lengths(const FlatToken *tokens, size_t count) {
    _Static_assert(FLAT_FIRST_LENGTH + MIN_MATCH == 256 && FLAT_FIRST_CANDIDATE == 512,
                   "only lengths have bit 8");
    uint64_t found = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < 64; i += 4)
        found |= ((load_eight((const uint8_t *)(tokens + i)) & 0x0100010001000100) * 0x0010002000400080 >> 60)
                 << i;
    return count < 64 ? found & ((UINT64_C(1) << count) - 1) : found;
}

/* A run ends where its candidate stops matching, so two matches in a row at one candidate are one run. */
void unflatten_tokens(const FlatToken *tokens, size_t count, Sequence *sequences) {
    Sequence *next = sequences;
    size_t done = 0;
    uint32_t last_candidate = CANDIDATE_COUNT;
    for (size_t first = 0; first < count; first += 64) {
        for (uint64_t lengths = find_lengths(tokens + first, count - first); lengths;
             lengths &= lengths - 1) {
            size_t at = first + lowest_bit64(lengths);
            uint32_t literals = (uint32_t)(at - done);
            uint32_t run = (uint32_t)tokens[at] - FLAT_FIRST_LENGTH;
            uint32_t candidate = (uint32_t)tokens[at + 1] - FLAT_FIRST_CANDIDATE;
            if (literals | (candidate ^ last_candidate))
                *next++ = sequence_make(literals, run, candidate);
            else
                next[-1] += sequence_make(0, run, 0);
            last_candidate = candidate;
            done = at + 2;
        }
    }
    *next = sequence_make((uint32_t)(count - done), 0, 0);
}
