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
#ifdef __x86_64__
    if (isa_has_avx2())
        return match_segment_avx2(symbols, distances, segment, sequences);
#endif
    Masks masks[SEGMENT_MASKS];
    masks[SEGMENT_WORDS] = (Masks){{0}};
    for (uint32_t word = 0; word < SEGMENT_WORDS; word++)
        for (int k = 0; k < CANDIDATE_COUNT; k++)
            masks[word].equal[k] =
                compare_word(symbols, (int32_t)(segment * SEGMENT_LENGTH + 32 * word), distances[k]);
    return parse_segment(masks, segment_length(symbols, segment), symbols->text_symbols != NULL, sequences,
                         1);
}

KERNEL_FN size_t code_sequences(Symbols symbols, const uint16_t *distances, const Sequence *sequences,
                                size_t count, uint8_t *out) {
    DeflateBlock block = {0};
    BitWriter header = {.next = out};
    int32_t at = 0;
    for (size_t i = 0; i < count; i++)
        at = pass_sequence(PASS_COUNT, &block, NULL, &symbols, distances, sequences[i], at);
    size_t raw_nbytes = (size_t)(symbol_offset(&symbols, at) - symbol_offset(&symbols, 0));
    if (!start_coded_block(&block, raw_nbytes, &header))
        return deflate_stored(symbols.bytes + symbol_offset(&symbols, 0), raw_nbytes, out);
    BitWriter writer = header; /* a copy that no call sees can stay in registers */
    at = 0;
    for (size_t i = 0; i < count; i++)
        at = pass_sequence(PASS_WRITE, &block, &writer, &symbols, distances, sequences[i], at);
    put_block_end(&block, &writer);
    return (size_t)(writer.next - out);
}

AVX2_FN static size_t code_binary_avx2(const uint8_t *bytes, const uint16_t *distances,
                                       const Sequence *sequences, size_t count, uint8_t *out) {
    return code_sequences((Symbols){.bytes = bytes}, distances, sequences, count, out);
}

size_t deflate_raster(const Symbols *symbols, const uint16_t *distances, Buffer *scratch, uint8_t *out) {
    bool text = symbols->text_symbols != NULL;
    uint32_t segments = segment_count(symbols->length);
    buffer_clear(scratch);
    Sequence *sequences =
        buffer_extend(scratch, (size_t)segments * max_segment_sequences(text) * sizeof(Sequence));
    if (!sequences)
        return 0;
    size_t count = 0;
    for (uint32_t segment = 0; segment < segments; segment++)
        count += match_segment(symbols, distances, segment, sequences + count);
    if (!text && isa_has_avx2())
        return code_binary_avx2(symbols->bytes, distances, sequences, count, out);
    return code_sequences(*symbols, distances, sequences, count, out);
}
