/* The search on the CPU. */
#include "pipeline/codec/deflate_search.h"

#include "pipeline/codec/byte_spans.h"
#include "pipeline/codec/deflate_anchors.h"
#include "pipeline/codec/deflate_host.h"
#include "pipeline/codec/phrase_coder.h"

/* With no branch that depends on the bytes. */
KERNEL_FN uint32_t glance(const Lookout *lookout, DifferingBytes *differ) {
    const uint8_t *bytes = lookout->bytes;
    uint32_t distances[GLANCE_DISTANCES];
    uint32_t best = 0;
    list_glance(lookout, distances);
    if (__builtin_expect(lookout->most_nbytes <= GLANCE_NBYTES, 0)) {
        for (int k = 0; k < GLANCE_DISTANCES; k++) {
            Match match = {common_nbytes(bytes, bytes - distances[k], lookout->most_nbytes), distances[k]};
            best = MAX(best, glance_rank(match));
        }
        return best;
    }
    UNROLL
    for (int k = 0; k < GLANCE_DISTANCES; k++) {
        uint64_t differing = differ(bytes, bytes - distances[k]);
        uint32_t rank =
            glance_rank((Match){lowest_bit64(differing | UINT64_C(1) << GLANCE_NBYTES), distances[k]});
        best = MAX(best, rank);
    }
    return best;
}

KERNEL_FN Phrase *parse_chunk(Search search, Phrase *phrases, DifferingBytes *differ) {
    const MatchRules rules = *search.rules;
    search.rules = &rules;
    for (uint32_t stretch = 0; stretch < stretch_count(search.symbols.length); stretch++) {
        Parser parser = parser_start(&search, stretch, phrases);
        while (parser.offset < parser.end) {
            Lookout lookout = parser_lookout(&parser, &search);
            parser_step(&parser, &search, lookout,
                        parser_glances(&parser, &search) ? glance(&lookout, differ) : 0);
        }
        phrases = parser_finish(&parser);
    }
    return phrases;
}

/* Two calls, so that each is compiled for one kind of symbol. */
KERNEL_FN Phrase *parse_with(const Search *search, Phrase *phrases, DifferingBytes *differ) {
    Search binary = *search;
    binary.symbols.text_offsets = NULL;
    return search->symbols.text_offsets ? parse_chunk(*search, phrases, differ)
                                        : parse_chunk(binary, phrases, differ);
}

AVX512_FN static Phrase *parse_avx512(const Search *search, Phrase *phrases) {
    return parse_with(search, phrases, differing_bytes_avx512);
}

AVX2_FN static Phrase *parse_avx2(const Search *search, Phrase *phrases) {
    return parse_with(search, phrases, differing_bytes_avx2);
}

/* Returns the phrases' end. */
static Phrase *parse(const Search *search, Phrase *phrases) {
    return isa_has_avx512() ? parse_avx512(search, phrases)
           : isa_has_avx2() ? parse_avx2(search, phrases)
                            : parse_with(search, phrases, differing_bytes);
}

size_t deflate_by_search(const Symbols *symbols, const MatchRules *rules, const Prices *prices,
                         size_t to_beat, Buffer *scratch, uint8_t *out) {
    size_t raw_nbytes = symbols_nbytes(symbols);
    size_t anchors_nbytes = max_anchor_count(symbols, rules) * sizeof(Anchor);
    /* The coder takes over the room of the anchors. */
    size_t shared_nbytes = MAX(anchors_nbytes, phrase_scratch_nbytes(raw_nbytes));
    size_t phrase_count =
        (size_t)stretch_count(symbols->length) * max_stretch_phrases(symbols->text_offsets != NULL);
    uint8_t *room = buffer_extend(scratch, shared_nbytes + phrase_count * sizeof(Phrase));
    if (!room)
        return 0;
    Anchor *anchors = (void *)room;
    Phrase *phrases = (void *)(room + shared_nbytes);
    Search search = {*symbols, rules, prices, anchors, list_anchors(symbols, rules, anchors)};
    return code_phrases(symbols->bytes + symbol_offset(symbols, 0), raw_nbytes, phrases,
                        parse(&search, phrases), to_beat, room, out);
}
