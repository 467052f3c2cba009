#include "pipeline/codec/phrase_coder.h"

#include "pipeline/base/isa.h"
#include "pipeline/codec/deflate_host.h"

typedef struct {
    uint16_t symbol, extra;
} PackedToken;

enum { LITERALS_AT_ONCE = 16 };

size_t phrase_scratch_nbytes(size_t raw_nbytes) {
    return (raw_nbytes + LITERALS_AT_ONCE) * sizeof(PackedToken);
}

KERNEL_FN PackedToken pack_token(Token token) {
    return (PackedToken){(uint16_t)token.symbol, (uint16_t)token.extra};
}

KERNEL_FN void put_literals(PackedToken *restrict tokens, const uint8_t *restrict bytes, uint32_t count) {
    typedef uint8_t Bytes __attribute__((vector_size(LITERALS_AT_ONCE)));
    typedef uint16_t Halves __attribute__((vector_size(2 * LITERALS_AT_ONCE)));
    typedef uint32_t Words __attribute__((vector_size(4 * LITERALS_AT_ONCE)));
    uint32_t done = 0;
    do {
        Bytes narrow;
        memcpy(&narrow, bytes + done, sizeof narrow);
        Words wide = __builtin_convertvector(__builtin_convertvector(narrow, Halves), Words);
        memcpy(tokens + done, &wide, sizeof wide);
        done += LITERALS_AT_ONCE;
    } while (done < count);
}

KERNEL_FN PackedToken *flatten(const uint8_t *bytes, const uint8_t *bytes_end, const Phrase *phrases,
                               const Phrase *end, PackedToken *tokens) {
    for (; phrases < end; phrases++) {
        Phrase phrase = *phrases;
        uint32_t literals = phrase_literals(phrase);
        if (bytes_end - bytes >= literals + LITERALS_AT_ONCE)
            put_literals(tokens, bytes, literals);
        else
            for (uint32_t i = 0; i < literals; i++)
                tokens[i] = (PackedToken){bytes[i], 0};
        tokens += literals;
        bytes += phrase_nbytes(phrase);
        if (!phrase_match_nbytes(phrase))
            continue;
        *tokens++ = pack_token(length_token(phrase_match_nbytes(phrase)));
        *tokens++ = pack_token(distance_token(phrase_distance(phrase)));
    }
    return tokens;
}

typedef struct {
    uint64_t bits[ALL_SYMBOLS];
    uint64_t extra_units[ALL_SYMBOLS]; /* 1 << the code's length */
    uint32_t lengths[ALL_SYMBOLS];     /* with the extra bits */
} SymbolCodes;

KERNEL_FN uint64_t token_bits(const SymbolCodes *codes, const PackedToken *token) {
    return codes->bits[token->symbol] + token->extra * codes->extra_units[token->symbol];
}

/* Two always fit in one write, and four nearly always. */
KERNEL_FN BitWriter write_tokens(const PackedToken *tokens, const PackedToken *end, const DeflateBlock *block,
                                 BitWriter writer) {
    SymbolCodes codes;
    for (uint32_t symbol = 0; symbol < ALL_SYMBOLS; symbol++) {
        uint32_t length = code_length(block->codes[symbol]);
        codes.bits[symbol] = block->codes[symbol] & 0xffff;
        codes.extra_units[symbol] = 1U << length;
        codes.lengths[symbol] = length + symbol_extra_count(symbol);
    }
    for (; end - tokens >= 4; tokens += 4) {
        uint64_t bits[2];
        uint32_t lengths[2];
        UNROLL
        for (ptrdiff_t i = 0; i < 2; i++) {
            const PackedToken *pair = tokens + 2 * i;
            uint32_t first_length = codes.lengths[pair[0].symbol];
            bits[i] = token_bits(&codes, pair) | token_bits(&codes, pair + 1) << first_length;
            lengths[i] = first_length + codes.lengths[pair[1].symbol];
        }
        if (__builtin_expect(lengths[0] + lengths[1] <= MAX_HOST_PUT_BITS, 1)) {
            put_bits(&writer, bits[0] | bits[1] << lengths[0], lengths[0] + lengths[1]);
        } else {
            put_bits(&writer, bits[0], lengths[0]);
            put_bits(&writer, bits[1], lengths[1]);
        }
    }
    for (; tokens < end; tokens++)
        put_bits(&writer, token_bits(&codes, tokens), codes.lengths[tokens->symbol]);
    return writer;
}

KERNEL_FN void code_body(const uint8_t *raw, size_t raw_nbytes, const Phrase *phrases, const Phrase *end,
                         PackedToken *tokens, uint8_t *out, size_t *nbytes) {
    const PackedToken *tokens_end = flatten(raw, raw + raw_nbytes, phrases, end, tokens);
    DeflateBlock block = {0};
    UNROLL
    for (const PackedToken *token = tokens; token < tokens_end; token++)
        block.counts[token->symbol]++;
    if (plan_coded_block(&block, allows_fixed_codes(2, raw_nbytes)) >= *nbytes)
        return;
    BitWriter writer = write_tokens(tokens, tokens_end, &block, start_coded_block(&block, out));
    put_block_end(&block, &writer);
    *nbytes = (size_t)(writer.next - out);
}

ISA_CLONES(code,
           (const uint8_t *raw, size_t raw_nbytes, const Phrase *phrases, const Phrase *end,
            PackedToken *tokens, uint8_t *out, size_t *nbytes),
           (raw, raw_nbytes, phrases, end, tokens, out, nbytes))

size_t code_phrases(const uint8_t *raw, size_t raw_nbytes, const Phrase *phrases, const Phrase *end,
                    size_t to_beat, void *scratch, uint8_t *out) {
    code(raw, raw_nbytes, phrases, end, scratch, out, &to_beat);
    return to_beat;
}
