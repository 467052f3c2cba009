/* The probe and the search on the CPU. */
#include "pipeline/codec/deflate_search.h"

#include "pipeline/base/isa.h"
#include "pipeline/codec/deflate_host.h"

enum { KEPT_LINKS = 2 * DEFLATE_WINDOW };

/* Pixels are hashed in order, up to the one that the parser asks about. */
typedef struct {
    PixelPlace next;
    uint32_t bits;
    uint32_t pixel_starts; /* a bit for each of 32 bytes */
    uint32_t *slots;
    uint16_t *long_links;
    Chain chain;
} Tables;

/* Gives the links that the slots held. */
KERNEL_FN void hash_pixel(Tables *tables, const Symbols *symbols, int32_t offset, uint16_t *links) {
    uint32_t slots[TABLE_COUNT];
    find_slots(symbols->bytes + offset, tables->bits, slots);
    UNROLL
    for (uint32_t table = 0; table < TABLE_COUNT; table++) {
        links[table] = link_to(offset, tables->slots[slots[table]]);
        tables->slots[slots[table]] = (uint32_t)offset;
    }
    tables->long_links[chain_place(&tables->chain, symbols, offset)] = links[LONG_TABLE];
}

/* The pixels that start in the next 32 bytes and before `end`, in one row: is_hashed for all of them at once.
 */
KERNEL_FN int32_t hash_span(Tables *tables, const Symbols *symbols, const MatchRules *rules, int32_t at,
                            int32_t end) {
    uint64_t near_break = differing_bytes(symbols->bytes + at, rules->pixel_length);
    UNROLL
    for (int reach = 1; reach < LONG_KEY; reach *= 2)
        near_break |= near_break >> reach;
    uint32_t pixels = end - at < 32 ? tables->pixel_starts & ((1U << (end - at)) - 1) : tables->pixel_starts;
    uint16_t links[TABLE_COUNT];
    for (uint32_t hashed = pixels & (uint32_t)near_break; hashed; hashed &= hashed - 1)
        hash_pixel(tables, symbols, at + (int32_t)lowest_bit(hashed), links);
    return at + (int32_t)(highest_bit(pixels) + rules->step);
}

/* Returns the near link of the pixel at `last`. */
KERNEL_FN uint32_t hash_up_to(Tables *tables, const Symbols *symbols, const MatchRules *rules, int32_t last) {
    for (;;) {
        PixelPlace *next = &tables->next;
        int32_t at = next->at;
        if (!symbols->text_offsets && at < last && at + symbols->history >= (int32_t)rules->pixel_length &&
            at + 64 <= symbols->length) {
            next->at = hash_span(tables, symbols, rules, at, MIN(last, next->row_end));
            *next = skip_row_lead(rules, *next);
            continue;
        }
        int32_t offset = symbol_offset(symbols, at);
        uint16_t links[TABLE_COUNT] = {0};
        *next = next_pixel(rules, *next);
        if (is_hashed(symbols, rules, offset))
            hash_pixel(tables, symbols, offset, links);
        else
            tables->long_links[chain_place(&tables->chain, symbols, offset)] = 0;
        if (at == last)
            return near_link(symbols, offset, links[SHORT_TABLE], links[MIDDLE_TABLE]);
    }
}

KERNEL_FN Phrase *parse_chunk(Symbols symbols, MatchRules rules, const Prices *prices, Tables tables,
                              Phrase *phrases) {
    for (uint32_t stretch = 0; stretch < stretch_count(symbols.length); stretch++) {
        Parser parser = parser_start(&symbols, &rules, stretch, phrases);
        while (parser.pixel.at < parser.end)
            parser_step(&parser, &symbols, &rules, prices, &tables.chain,
                        hash_up_to(&tables, &symbols, &rules, parser.pixel.at));
        phrases = parser_finish(&parser);
    }
    return phrases;
}

/* Two calls, so that each is compiled for one kind of symbol. */
KERNEL_FN void parse_body(const Symbols *symbols, const MatchRules *rules, const Prices *prices,
                          const Tables *tables, Phrase **phrases) {
    Symbols binary = {.bytes = symbols->bytes, .length = symbols->length, .history = symbols->history};
    *phrases = symbols->text_offsets ? parse_chunk(*symbols, *rules, prices, *tables, *phrases)
                                     : parse_chunk(binary, *rules, prices, *tables, *phrases);
}

ISA_CLONES(parse,
           (const Symbols *symbols, const MatchRules *rules, const Prices *prices, const Tables *tables,
            Phrase **phrases),
           (symbols, rules, prices, tables, phrases))

static size_t code_phrases(const Symbols *symbols, const Phrase *phrases, const Phrase *end, size_t to_beat,
                           uint8_t *out) {
    DeflateBlock block = {0};
    const uint8_t *raw = symbols->bytes + symbol_offset(symbols, 0);
    const uint8_t *bytes = raw;
    for (const Phrase *phrase = phrases; phrase < end; phrase++)
        bytes = pass_phrase(PASS_COUNT, &block, NULL, bytes, *phrase);
    BitWriter writer = {.next = out};
    if (!start_coded_block(&block, allows_fixed_codes(2, symbols_nbytes(symbols)), to_beat, &writer))
        return to_beat;
    BitWriter local = writer;
    for (const Phrase *phrase = phrases; phrase < end; phrase++)
        raw = pass_phrase(PASS_WRITE, &block, &local, raw, *phrase);
    put_block_end(&block, &local);
    return (size_t)(local.next - out);
}

size_t deflate_by_search(const Symbols *symbols, const MatchRules *rules, const Prices *prices,
                         size_t to_beat, Buffer *scratch, uint8_t *out) {
    Tables tables = {.next = pixel_from(symbols, rules, -symbols->history),
                     .bits = table_bits(symbols->history + symbols->length)};
    for (uint32_t at = 0; at < 32; at += rules->step)
        tables.pixel_starts |= 1U << at;
    size_t slots_nbytes = TABLE_COUNT * sizeof(uint32_t) << tables.bits;
    size_t links_nbytes = KEPT_LINKS * sizeof(uint16_t);
    size_t phrase_count =
        (size_t)stretch_count(symbols->length) * max_stretch_phrases(symbols->text_offsets != NULL);
    buffer_clear(scratch);
    uint8_t *room = buffer_extend(scratch, slots_nbytes + links_nbytes + phrase_count * sizeof(Phrase));
    if (!room)
        return 0;
    tables.slots = memset(room, EMPTY_SLOT_BYTE, slots_nbytes);
    tables.long_links = (void *)(room + slots_nbytes);
    tables.chain = (Chain){tables.long_links, highest_bit(rules->step), KEPT_LINKS - 1};
    Phrase *phrases = (void *)(room + slots_nbytes + links_nbytes);
    Phrase *end = phrases;
    parse(symbols, rules, prices, &tables, &end);
    return code_phrases(symbols, phrases, end, to_beat, out);
}
