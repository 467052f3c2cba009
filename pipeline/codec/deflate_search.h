/* Encoder 2's second pass, for a chunk whose repeats do not lie at the fixed distances: glyphs, short
 * periods, gray kept as RGB. It parses greedily along the anchors' links, in stretches, each of which a GPU
 * gives to a warp of its own. */
#pragma once

#include "pipeline/codec/deflate_candidates.h"
#include "pipeline/codec/deflate_phrase.h"
#include "pipeline/codec/deflate_probe.h"

/* Unfiltered rows mostly repeat where a glance does not look. In 16-bit colour they repeat sample by sample
 * more than pixel by pixel, unless they are gray. The first pass shows gray by its many matches of four bytes
 * at gray_distance. */
KERNEL_FN MatchRules search_rules(MatchRules rules, const Prices *prices, Verdict verdict) {
    rules.is_thorough = verdict == PROBE_SEARCH_THOROUGHLY || !rules.is_filtered;
    if (rules.gray_distance && !rules.lead &&
        prices->bits[length_token(4).symbol] + prices->bits[distance_token(rules.gray_distance).symbol] > 6) {
        rules.step = 2;
        rules.gray_distance = 0;
    }
    return rules;
}

/* What all the stretches of a chunk share. */
typedef struct {
    Symbols symbols;
    const MatchRules *rules;
    const Prices *prices;
    const Anchor *anchors;
    uint32_t anchor_count;
} Search;

KERNEL_FN bool is_thorough(const Search *search) {
    return search->symbols.text_offsets || search->rules->is_thorough;
}

/* The parse of one stretch. While `offset` is short of `end`, the caller takes a lookout, glances from it if
 * parser_glances, and gives the highest glance_rank to parser_step. */
typedef struct {
    const Anchor *anchor;
    int32_t offset, covered, end;
    uint32_t last_distance;
    bool in_long_match;
    Phrase *next;
} Parser;

/* The first anchor that has bytes at or after `offset`. */
KERNEL_FN const Anchor *anchor_from(const Search *search, int32_t offset) {
    uint32_t low = 0;
    for (uint32_t high = search->anchor_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (search->anchors[middle].offset + (int32_t)search->rules->step <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return search->anchors + low;
}

KERNEL_FN Parser parser_start(const Search *search, uint32_t stretch, Phrase *phrases) {
    const Symbols *symbols = &search->symbols;
    int32_t start = (int32_t)(stretch * STRETCH_LENGTH);
    int32_t offset = symbol_offset(symbols, start);
    int32_t end = symbol_offset(symbols, MIN(start + (int32_t)STRETCH_LENGTH, symbols->length));
    Parser parser = {anchor_from(search, offset), offset, offset, end, 0, false, phrases};
    return parser;
}

KERNEL_FN Lookout parser_lookout(const Parser *parser, const Search *search) {
    uint32_t reach = match_reach(&search->symbols, parser->offset);
    Lookout lookout = {search->symbols.bytes + parser->offset, parser->anchor,
                       (uint32_t)MIN(parser->end - parser->offset, (int32_t)MAX_MATCH), reach,
                       parser->anchor->offset - parser->offset < MAX_MATCH ? reach : 0};
    return lookout;
}

/* Not at the first byte, which has no run to its left. */
KERNEL_FN bool parser_glances(const Parser *parser, const Search *search) {
    return !is_thorough(search) && !parser->in_long_match && parser->offset + search->symbols.history > 0;
}

/* Goes on from `offset`, or in text from the next sample. */
KERNEL_FN void parser_move(Parser *parser, const Search *search, int32_t offset) {
    int32_t last_passed = offset - (int32_t)search->rules->step;
#ifdef __CUDACC__
    while (parser->anchor->offset <= last_passed)
        parser->anchor++;
#else
    /* A few at a time, as a branch for each would be a guess. */
    for (uint32_t passed = END_ANCHORS; passed == END_ANCHORS; parser->anchor += passed) {
        passed = 0;
        UNROLL
        for (int i = 0; i < END_ANCHORS; i++)
            passed += parser->anchor[i].offset <= last_passed;
    }
#endif
    parser->offset = search->symbols.text_offsets ? parser->anchor->offset : offset;
}

/* From a place with no match. Among literals it tries every other pixel, since a match may reach back. */
KERNEL_FN void parser_pass_on(Parser *parser, const Search *search) {
    int32_t step = (int32_t)search->rules->step;
    int32_t stride = step << (!is_thorough(search) && parser->offset - parser->covered >= 2 * step);
    int32_t anchor = parser->anchor->offset;
    parser_move(parser, search,
                anchor <= parser->offset ? anchor + stride : MIN(parser->offset + stride, anchor));
}

KERNEL_FN void parser_put(Parser *parser, int32_t offset, Match match) {
    uint32_t literals = (uint32_t)(offset - parser->covered);
    parser->covered = offset + (int32_t)match.nbytes;
    for (; literals > MAX_PHRASE_LITERALS; literals -= MAX_PHRASE_LITERALS)
        *parser->next++ = phrase_make(MAX_PHRASE_LITERALS, 0, 1);
    *parser->next++ = phrase_make(literals, match.nbytes, match.distance);
}

/* A literal after the third is taken to cost two bits. */
KERNEL_FN bool beats_literals(const Prices *prices, const uint8_t *bytes, Match match) {
    return (uint32_t)prices->bits[bytes[0]] + prices->bits[bytes[1]] + prices->bits[bytes[2]] +
               2 * (match.nbytes - MIN_MATCH) >
           new_match_price(match.nbytes, match.distance);
}

/* How many of the literals before `offset` the match takes in too, up to seven. */
KERNEL_FN uint32_t backward_nbytes(const Parser *parser, const Search *search, int32_t offset,
                                   uint32_t distance) {
    const Symbols *symbols = &search->symbols;
    if (offset - (int32_t)distance - 8 < symbol_offset(symbols, -symbols->history))
        return 0;
    const uint8_t *before = symbols->bytes + offset - 8;
    uint32_t same = 7 - highest_bit64((load_eight(before) ^ load_eight(before - distance)) | 1) / 8;
    return MIN(same, (uint32_t)(offset - parser->covered));
}

/* Its distance is 0 if there is none. */
KERNEL_FN Match best_match(const Parser *parser, const Search *search, const Lookout *lookout,
                           uint32_t rank) {
    enum { KNOWN_NBYTES = GLANCE_NBYTES / 8 * 8 };
    Match best = ranked_match(rank);
    if (!parser_glances(parser, search)) {
        best.nbytes = MIN_MATCH - 1;
        look_thoroughly(&search->symbols, search->rules, search->anchors, lookout, parser->last_distance,
                        &best);
    } else if (best.nbytes == GLANCE_NBYTES) {
        best.nbytes = KNOWN_NBYTES + match_nbytes(lookout->bytes + KNOWN_NBYTES, best.distance,
                                                  lookout->most_nbytes - KNOWN_NBYTES);
    }
    return best;
}

KERNEL_FN void parser_step(Parser *parser, const Search *search, Lookout lookout, uint32_t rank) {
    const MatchRules *rules = search->rules;
    const uint8_t *bytes = search->symbols.bytes;
    int32_t step = (int32_t)rules->step;
    int32_t offset = parser->offset;
    Match best = best_match(parser, search, &lookout, rank);
    if (!best.distance && rules->gray_distance && offset + (int32_t)rules->gray_distance < parser->end) {
        offset += (int32_t)rules->gray_distance;
        lookout.bytes = bytes + offset;
        lookout.most_nbytes = (uint32_t)MIN(parser->end - offset, (int32_t)MAX_MATCH);
        best.nbytes = MIN_MATCH - 1;
        try_distance(&lookout, rules->gray_distance, &best);
    }
    int32_t end = offset + (int32_t)best.nbytes;
    if (best.distance)
        offset -= (int32_t)backward_nbytes(parser, search, offset, best.distance);
    parser->in_long_match = end - offset >= MAX_MATCH;
    if (parser->in_long_match)
        end = offset + MAX_MATCH;
    best.nbytes = (uint32_t)(end - offset);
    if (!best.distance || !beats_literals(search->prices, bytes + offset, best)) {
        parser_pass_on(parser, search);
        return;
    }
    parser_put(parser, offset, best);
    parser->last_distance = best.distance > 2 * rules->pixel_length ? best.distance : parser->last_distance;
    parser_move(parser, search, end);
    /* The anchor in which a match broke off would mostly give that match again. */
    int32_t anchor = parser->anchor->offset;
    int32_t skips = (anchor < parser->offset) & !(parser->in_long_match | is_thorough(search));
    parser->offset += (anchor + step - parser->offset) & -skips;
    parser->anchor += skips;
}

/* Returns the end of the stretch's phrases. */
KERNEL_FN Phrase *parser_finish(Parser *parser) {
    Match none = {0, 1};
    if (parser->covered < parser->end)
        parser_put(parser, parser->end, none);
    return parser->next;
}
