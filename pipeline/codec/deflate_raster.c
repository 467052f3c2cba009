#include "pipeline/base/isa.h"
#include "pipeline/codec/deflate_avx2.h"
#include "pipeline/codec/deflate_host.h"

/* Bit i of the result: byte i of `a` equals that of `b`. */
static uint32_t compare_eight(const uint8_t *a, const uint8_t *b) {
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    uint64_t x;
    uint64_t y;
    memcpy(&x, a, 8);
    memcpy(&y, b, 8);
    x ^= y;
    uint64_t zero_bytes = ~(((x & low_bits) + low_bits) | x | low_bits);
    return (uint32_t)((zero_bytes >> 7) * 0x0102040810204080 >> 56);
}

static uint32_t compare_word(const Symbols *symbols, int32_t start, int32_t distance) {
    if (symbols->text_symbols || !distance || start + symbols->history < distance ||
        start + 32 > symbols->length)
        return compare_symbols(symbols, start, distance);
    uint32_t equal = 0;
    for (int32_t i = 0; i < 32; i += 8)
        equal |= compare_eight(symbols->bytes + start + i, symbols->bytes + start + i - distance) << i;
    return equal;
}

static uint32_t match_segment(const Symbols *symbols, const uint16_t *distances, uint32_t segment,
                              Sequence *sequences) {
    Masks masks[SEGMENT_MASKS];
    masks[SEGMENT_WORDS] = (Masks){{0}};
    for (uint32_t word = 0; word < SEGMENT_WORDS; word++)
        for (int k = 0; k < CANDIDATE_COUNT; k++)
            masks[word].equal[k] =
                compare_word(symbols, (int32_t)(segment * SEGMENT_LENGTH + 32 * word), distances[k]);
    return parse_segment(masks, segment_length(symbols, segment), symbols->text_symbols != NULL, sequences,
                         1);
}

static uint32_t match_text(const Symbols *symbols, const uint16_t *distances, uint32_t segment,
                           Sequence *sequences) {
#ifdef __x86_64__
    if (isa_has_avx2())
        return match_text_avx2(symbols, distances, segment, sequences);
#endif
    return match_segment(symbols, distances, segment, sequences);
}

static FlatToken *match_binary_segment(const Symbols *symbols, const uint16_t *distances, uint32_t segment,
                                       FlatToken *end) {
    Sequence sequences[SEGMENT_LENGTH];
    const uint8_t *bytes = symbols->bytes + (size_t)segment * SEGMENT_LENGTH;
    for (uint32_t i = 0, count = match_segment(symbols, distances, segment, sequences); i < count; i++) {
        for (uint32_t left = sequence_literals(sequences[i]); left > 0; left--)
            *end++ = *bytes++;
        if (sequence_run(sequences[i]))
            end = put_flat_match(end, sequence_run(sequences[i]), sequence_candidate(sequences[i]));
        bytes += sequence_run(sequences[i]);
    }
    return end;
}

static FlatToken *match_binary(const Symbols *symbols, const uint16_t *distances, FlatToken *end) {
#ifdef __x86_64__
    if (isa_has_avx2())
        return match_binary_avx2(symbols, distances, end);
#endif
    for (uint32_t segment = 0; segment < segment_count(symbols->length); segment++)
        end = match_binary_segment(symbols, distances, segment, end);
    return end;
}

static size_t code_text(const Symbols *symbols, const uint16_t *distances, const Sequence *sequences,
                        size_t count, uint8_t *out) {
    DeflateBlock block = {0};
    BitWriter writer = {.next = out};
    int32_t at = 0;
    for (size_t i = 0; i < count; i++)
        at = pass_sequence(PASS_COUNT, &block, NULL, symbols, distances, sequences[i], at);
    size_t raw_nbytes = (size_t)(symbol_offset(symbols, at) - symbol_offset(symbols, 0));
    if (!start_coded_block(&block, raw_nbytes, &writer))
        return deflate_stored(symbols->bytes + symbol_offset(symbols, 0), raw_nbytes, out);
    at = 0;
    for (size_t i = 0; i < count; i++)
        at = pass_sequence(PASS_WRITE, &block, &writer, symbols, distances, sequences[i], at);
    put_block_end(&block, &writer);
    return (size_t)(writer.next - out);
}

static size_t deflate_text_raster(const Symbols *symbols, const uint16_t *distances, Buffer *scratch,
                                  uint8_t *out) {
    uint32_t segments = segment_count(symbols->length);
    Sequence *sequences =
        buffer_extend(scratch, (size_t)segments * max_segment_sequences(true) * sizeof(Sequence));
    size_t count = 0;
    for (uint32_t segment = 0; sequences && segment < segments; segment++)
        count += match_text(symbols, distances, segment, sequences + count);
    return sequences ? code_text(symbols, distances, sequences, count, out) : 0;
}

static size_t deflate_binary_raster(const Symbols *symbols, const uint16_t *distances, Buffer *scratch,
                                    uint8_t *out) {
    FlatToken *tokens =
        buffer_extend(scratch, ((size_t)symbols->length + FLAT_TOKEN_SLACK) * sizeof(FlatToken));
    if (!tokens)
        return 0;
    FlatToken *end = match_binary(symbols, distances, tokens);
    size_t nbytes = code_flat_tokens(tokens, (size_t)(end - tokens), distances, (size_t)symbols->length, out);
    return nbytes ? nbytes : deflate_stored(symbols->bytes, (size_t)symbols->length, out);
}

size_t deflate_raster(const Symbols *symbols, const uint16_t *distances, Buffer *scratch, uint8_t *out) {
    buffer_clear(scratch);
    return (symbols->text_symbols ? deflate_text_raster : deflate_binary_raster)(symbols, distances, scratch,
                                                                                 out);
}
