#include "pipeline/codec/deflate_anchors.h"

#include "pipeline/codec/byte_spans.h"

enum { SPAN_NBYTES = 64, ANCHORS_AT_ONCE = 8 };

size_t max_anchor_count(const Symbols *symbols, const MatchRules *rules) {
    return (size_t)(symbols->history + symbols->length) / rules->step + ANCHORS_AT_ONCE + END_ANCHORS;
}

/* How the pixels lie in a span's mask, which has a bit for each byte. */
typedef struct {
    uint64_t starts;
    uint32_t nbytes;   /* of its whole pixels */
    uint32_t folds[3]; /* shifts that bring each of a pixel's bits to its first */
} SpanPixels;

KERNEL_FN SpanPixels span_pixels(uint32_t step) {
    SpanPixels pixels = {0, SPAN_NBYTES / step * step, {0}};
    for (uint32_t at = 0; at < pixels.nbytes; at += step)
        pixels.starts |= UINT64_C(1) << at;
    for (uint32_t i = 0, folded = 1; i < COUNT_OF(pixels.folds); folded += pixels.folds[i++])
        pixels.folds[i] = MIN(folded, step - folded);
    return pixels;
}

KERNEL_FN uint64_t pixels_with_any(const SpanPixels *pixels, uint64_t bytes) {
    UNROLL
    for (uint32_t i = 0; i < COUNT_OF(pixels->folds); i++)
        bytes |= bytes >> pixels->folds[i];
    return bytes & pixels->starts;
}

/* It writes past the new end, to spare a branch for each. */
KERNEL_FN Anchor *put_anchors(Anchor *end, int32_t offset, uint64_t found) {
    Anchor *new_end = end + __builtin_popcountll(found);
    for (; end < new_end; end += ANCHORS_AT_ONCE) {
        UNROLL
        for (int i = 0; i < ANCHORS_AT_ONCE; i++, found &= found - 1)
            end[i].offset = offset + (int32_t)lowest_bit64(found | UINT64_C(1) << 63);
    }
    return new_end;
}

/* is_anchor, for a span's pixels at once wherever a whole one can be read. */
KERNEL_FN Anchor *find_in_binary(const Symbols symbols, const MatchRules rules, Anchor *end,
                                 DifferingBytes *differ) {
    static const uint8_t zeros[SPAN_NBYTES];
    const SpanPixels pixels = span_pixels(rules.step);
    int32_t first_span = (int32_t)rules.pixel_length - symbols.history;
    int32_t last_span = symbols.length - SPAN_NBYTES - LONG_KEY;
    for (int32_t row = -symbols.history; row < symbols.length; row += (int32_t)rules.row_length) {
        int32_t row_end = row + (int32_t)rules.row_length;
        for (int32_t at = row + (int32_t)rules.lead; at < row_end;) {
            if (at < first_span || at > last_span) {
                end->offset = at;
                end += is_anchor(&symbols, &rules, at);
                at += (int32_t)rules.step;
                continue;
            }
            const uint8_t *bytes = symbols.bytes + at;
            uint64_t found = differ(bytes, bytes - rules.pixel_length);
            if (found) {
                found = pixels_with_any(&pixels, found);
                if (rules.is_filtered)
                    found &= pixels_with_any(&pixels, differ(bytes, zeros));
                if (row_end - at < SPAN_NBYTES)
                    found &= (UINT64_C(1) << (row_end - at)) - 1;
                end = put_anchors(end, at, found);
            }
            at += (int32_t)pixels.nbytes;
        }
    }
    return end;
}

KERNEL_FN void link_anchors(const Symbols symbols, uint32_t bits, Anchor *anchors, uint32_t count) {
    Slot tables[SLOT_COUNT(MAX_TABLE_BITS)];
    memset(tables, 0, SLOT_COUNT(bits) * sizeof(Slot));
    for (; count > 0 && !has_whole_keys(&symbols, anchors[count - 1].offset); count--)
        anchors[count - 1].near = anchors[count - 1].earlier = 0;
    for (uint32_t number = 0; number < count; number++) {
        int32_t offset = anchors[number].offset;
        uint32_t slots[TABLE_COUNT];
        uint16_t links[TABLE_COUNT];
        find_slots(symbols.bytes + offset, bits, slots);
        UNROLL
        for (uint32_t table = 0; table < TABLE_COUNT; table++) {
            Slot here = slot_value(&symbols, table, offset, number);
            links[table] = link_to(here, tables[slots[table]]);
            tables[slots[table]] = here;
        }
        anchors[number].near = near_link(symbols.bytes + offset, links[SHORT_TABLE], links[MIDDLE_TABLE]);
        anchors[number].earlier = links[LONG_TABLE];
    }
}

KERNEL_FN uint32_t list_with(const Symbols *symbols, const MatchRules *rules, Anchor *anchors,
                             DifferingBytes *differ) {
    Anchor *end = anchors;
    if (symbols->text_offsets)
        for (int32_t at = -symbols->history; at < symbols->length; at++)
            end++->offset = symbol_offset(symbols, at);
    else
        end = find_in_binary(*symbols, *rules, anchors, differ);
    for (int i = 0; i < END_ANCHORS; i++)
        end[i] = (Anchor){END_ANCHOR_OFFSET, 0, 0};
    uint32_t count = (uint32_t)(end - anchors);
    uint32_t bits = table_bits(symbols->history + symbols->length);
    if (bits == MAX_TABLE_BITS && !symbols->text_offsets) /* the usual case is compiled apart */
        link_anchors(*symbols, MAX_TABLE_BITS, anchors, count);
    else
        link_anchors(*symbols, bits, anchors, count);
    return count;
}

AVX512_FN static uint32_t list_avx512(const Symbols *symbols, const MatchRules *rules, Anchor *anchors) {
    return list_with(symbols, rules, anchors, differing_bytes_avx512);
}

AVX2_FN static uint32_t list_avx2(const Symbols *symbols, const MatchRules *rules, Anchor *anchors) {
    return list_with(symbols, rules, anchors, differing_bytes_avx2);
}

uint32_t list_anchors(const Symbols *symbols, const MatchRules *rules, Anchor *anchors) {
    return isa_has_avx512() ? list_avx512(symbols, rules, anchors)
           : isa_has_avx2() ? list_avx2(symbols, rules, anchors)
                            : list_with(symbols, rules, anchors, differing_bytes);
}
