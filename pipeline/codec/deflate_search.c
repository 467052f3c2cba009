/* The probe and the search on the CPU. */
#include "pipeline/codec/deflate_search.h"

#include "pipeline/codec/deflate_host.h"

enum { KEPT_LINKS = 2 * DEFLATE_WINDOW };

/* Pixels are hashed in order, up to the one that the parser asks about. */
typedef struct {
    PixelPlace next;
    uint32_t bits;
    uint32_t *slots;
    uint16_t *long_links;
    Chain chain;
} Tables;

/* Gives the links that the slots held. */
KERNEL_FN void hash_next_pixel(Tables *tables, const Symbols *symbols, const MatchRules *rules,
                               uint16_t *links) {
    int32_t offset = symbol_offset(symbols, tables->next.at);
    tables->next = next_pixel(rules, tables->next);
    links[SHORT_TABLE] = links[MIDDLE_TABLE] = links[LONG_TABLE] = 0;
    uint32_t count = tables_at(symbols, rules, offset);
    if (count) {
        uint32_t slots[TABLE_COUNT];
        find_slots(symbols->bytes + offset, tables->bits, slots);
        UNROLL
        for (uint32_t table = 0; table < TABLE_COUNT && table < count; table++) {
            links[table] = link_to(offset, tables->slots[slots[table]]);
            tables->slots[slots[table]] = (uint32_t)offset;
        }
    }
    tables->long_links[chain_place(&tables->chain, symbols, offset)] = links[LONG_TABLE];
}

KERNEL_FN Phrase *parse_chunk(Symbols symbols, MatchRules rules, const Prices *prices, Tables tables,
                              Phrase *phrases) {
    for (uint32_t stretch = 0; stretch < stretch_count(symbols.length); stretch++) {
        Parser parser = parser_start(&symbols, &rules, stretch, phrases);
        while (parser.pixel.at < parser.end) {
            uint16_t links[TABLE_COUNT];
            while (tables.next.at < parser.pixel.at)
                hash_next_pixel(&tables, &symbols, &rules, links);
            hash_next_pixel(&tables, &symbols, &rules, links);
            parser_step(&parser, &symbols, &rules, prices, &tables.chain,
                        near_link(&symbols, symbol_offset(&symbols, parser.pixel.at), links[SHORT_TABLE],
                                  links[MIDDLE_TABLE]));
        }
        phrases = parser_finish(&parser);
    }
    return phrases;
}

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
    bool text = symbols->text_offsets != NULL;
    Tables tables = {pixel_from(symbols, rules, -symbols->history),
                     table_bits(symbols->history + symbols->length)};
    size_t tables_nbytes = TABLE_COUNT * sizeof(uint32_t) << tables.bits;
    buffer_clear(scratch);
    uint8_t *room = buffer_extend(scratch, tables_nbytes + KEPT_LINKS * 2 +
                                               sizeof(Phrase) * stretch_count(symbols->length) *
                                                   max_stretch_phrases(text));
    if (!room)
        return 0;
    tables.slots = memset(room, EMPTY_SLOT_BYTE, tables_nbytes);
    tables.long_links = (void *)(room + tables_nbytes);
    tables.chain = (Chain){tables.long_links, highest_bit(rules->step), KEPT_LINKS - 1};
    Phrase *phrases = (Phrase *)(void *)(room + tables_nbytes + KEPT_LINKS * 2);
    /* Two calls, so that each is compiled for one kind of symbol. */
    Symbols binary = {.bytes = symbols->bytes, .length = symbols->length, .history = symbols->history};
    Phrase *end = text ? parse_chunk(*symbols, *rules, prices, tables, phrases)
                       : parse_chunk(binary, *rules, prices, tables, phrases);
    return code_phrases(symbols, phrases, end, to_beat, out);
}
