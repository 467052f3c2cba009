/* Encoder 2's second pass, for a chunk whose repeats do not lie at the fixed distances: glyphs, short
 * periods, gray kept as RGB. It parses greedily along the pixels' links, in stretches, each of which a GPU
 * gives to a warp of its own. */
#pragma once

#include "pipeline/codec/deflate_links.h"
#include "pipeline/codec/deflate_probe.h"

enum { STRETCH_LENGTH = 8192 /* in symbols */, MAX_CHAIN = 24 };

/* Unfiltered 16-bit colour repeats sample by sample more than pixel by pixel, unless it is gray. The first
 * pass shows gray by its many matches of four bytes at gray_distance. */
KERNEL_FN MatchRules search_rules(MatchRules rules, const Prices *prices) {
    if (rules.gray_distance && !rules.lead &&
        prices->bits[length_token(4).symbol] + prices->bits[distance_token(rules.gray_distance).symbol] > 6) {
        rules.step = 2;
        rules.gray_distance = 0;
    }
    return rules;
}

KERNEL_FN uint32_t stretch_count(int32_t length) {
    return (uint32_t)(length + STRETCH_LENGTH - 1) / STRETCH_LENGTH;
}

/* A byte more is worth a distance four times as far. */
KERNEL_FN int32_t match_score(Match match) {
    return (int32_t)(4 * match.nbytes) - 2 * (int32_t)highest_bit(match.distance);
}

/* common_nbytes, up to MAX_MATCH. On a GPU all the lanes of a warp follow one parse, and share only this. */
KERNEL_FN uint32_t match_nbytes(const uint8_t *bytes, uint32_t distance, uint32_t most) {
#ifdef __CUDACC__
    /* Lanes past the end repeat the last eight bytes, and so need no branch. */
    uint32_t at = MIN(threadIdx.x % 32 * 8, (most - 1) & ~7U);
    uint64_t difference = load_eight(bytes + at) ^ load_eight(bytes + at - distance);
    uint32_t differing = __ballot_sync(~0U, difference != 0);
    uint32_t nbytes = __shfl_sync(~0U, at + lowest_bit64(difference | UINT64_C(1) << 63) / 8,
                                  (int)lowest_bit(differing | 1U << 31));
    if (!differing)
        for (nbytes = 256; nbytes < most && bytes[nbytes] == (bytes - distance)[nbytes];)
            nbytes++;
    return MIN(nbytes, most);
#else
    uint32_t count = 0;
    for (; count + 64 <= most; count += 64) {
        uint64_t differing = differing_bytes(bytes + count, distance);
        if (differing)
            return count + lowest_bit64(differing);
    }
    return count + common_nbytes(bytes + count, bytes + count - distance, most - count);
#endif
}

KERNEL_FN bool last_three_differ(const uint8_t *last, uint32_t distance) {
    const uint8_t *partner = last - distance;
    return (last[0] ^ partner[0]) | (last[-1] ^ partner[-1]) | (last[-2] ^ partner[-2]);
}

/* The match at `distance` replaces `best` if it is longer, by enough to pay for lying further back. */
KERNEL_FN void keep_if_better(const uint8_t *bytes, uint32_t distance, uint32_t most_nbytes, Match *best) {
    Match match = {match_nbytes(bytes, distance, most_nbytes), distance};
    if (match.nbytes > best->nbytes && (!best->distance || match_score(match) > match_score(*best)))
        *best = match;
}

KERNEL_FN void try_distance(const uint8_t *bytes, uint32_t distance, uint32_t most_nbytes, Match *best) {
    if (best->nbytes < most_nbytes && !last_three_differ(bytes + best->nbytes, distance))
        keep_if_better(bytes, distance, most_nbytes, best);
}

/* Some literal bytes, then a match if its length is not 0. */
typedef uint32_t Phrase;

enum { MAX_PHRASE_LITERALS = 255 };

KERNEL_FN Phrase phrase_make(uint32_t literals, uint32_t nbytes, uint32_t distance) {
    return literals | nbytes << 8 | (distance - 1) << 17;
}

/* A phrase covers 3 bytes or more, and a match starts on a symbol of its own unless it continues one. */
KERNEL_FN uint32_t max_stretch_phrases(bool text) {
    return (uint32_t)STRETCH_LENGTH / (text ? 1 : MIN_MATCH) + STRETCH_LENGTH / 32;
}

KERNEL_FN uint32_t phrase_nbytes(Phrase phrase) {
    return (phrase & 255) + (phrase >> 8 & 511);
}

/* Takes one phrase's tokens through a pass and returns where the next starts. */
KERNEL_FN const uint8_t *pass_phrase(Pass pass, DeflateBlock *block, BitWriter *writer, const uint8_t *bytes,
                                     Phrase phrase) {
    for (const uint8_t *end = bytes + (phrase & 255); bytes < end; bytes++)
        pass_literal(pass, block, writer, *bytes);
    uint32_t nbytes = phrase >> 8 & 511;
    if (nbytes) {
        pass_token(pass, block, writer, length_token(nbytes));
        pass_token(pass, block, writer, distance_token((phrase >> 17) + 1));
    }
    return bytes + nbytes;
}

/* The parse of one stretch. While `pixel.at` is short of `end`, the caller gives each pixel's link to
 * parser_step. */
typedef struct {
    PixelPlace pixel;
    int32_t end;                 /* in symbols */
    int32_t covered, end_offset; /* in bytes */
    uint32_t last_distance;
    Phrase *next;
} Parser;

KERNEL_FN Parser parser_start(const Symbols *symbols, const MatchRules *rules, uint32_t stretch,
                              Phrase *phrases) {
    int32_t start = (int32_t)(stretch * STRETCH_LENGTH);
    int32_t end = MIN(start + (int32_t)STRETCH_LENGTH, symbols->length);
    Parser parser = {pixel_from(symbols, rules, start), end, symbol_offset(symbols, start),
                     symbol_offset(symbols, end),       0,   phrases};
    return parser;
}

KERNEL_FN void parser_put(Parser *parser, int32_t offset, Match match) {
    uint32_t literals = (uint32_t)(offset - parser->covered);
    parser->covered = offset + (int32_t)match.nbytes;
    for (; literals > MAX_PHRASE_LITERALS; literals -= MAX_PHRASE_LITERALS)
        *parser->next++ = phrase_make(MAX_PHRASE_LITERALS, 0, 1);
    *parser->next++ = phrase_make(literals, match.nbytes, match.distance);
}

KERNEL_FN bool beats_literals(const Prices *prices, const uint8_t *bytes, Match match) {
    uint32_t price = new_match_price(match.nbytes, match.distance);
    if (match.nbytes > price) /* no literal is under a bit */
        return true;
    uint32_t literal_price = 0;
    for (uint32_t i = 0; i < match.nbytes && literal_price <= price; i++)
        literal_price += prices->bits[bytes[i]];
    return literal_price > price;
}

/* `back` counts symbols. */
KERNEL_FN void try_fixed(const Symbols *symbols, int32_t at, uint32_t back, uint32_t most_nbytes,
                         Match *best) {
    if (back - 1 >= (uint32_t)(at + symbols->history))
        return;
    int32_t offset = symbol_offset(symbols, at);
    uint32_t distance = (uint32_t)(offset - symbol_offset(symbols, at - (int32_t)back));
    if (distance <= DEFLATE_WINDOW)
        try_distance(symbols->bytes + offset, distance, most_nbytes, best);
}

#ifdef __CUDACC__
/* Each lane keeps one place, so that all are sifted at once. */
KERNEL_FN void try_rest_of_chain(const Symbols *symbols, const Chain *chain, int32_t offset,
                                 uint32_t distance, uint32_t most_nbytes, Match *best) {
    const uint8_t *bytes = symbols->bytes + offset;
    uint32_t lane = threadIdx.x % 32;
    uint32_t own = 0;
    for (uint32_t tries = 1; tries < MAX_CHAIN && follow_link(symbols, chain, offset, &distance); tries++)
        own = tries == lane ? distance : own;
    while (best->nbytes < most_nbytes) {
        uint32_t hopeful = __ballot_sync(~0U, own && !last_three_differ(bytes + best->nbytes, own));
        if (!hopeful)
            return;
        keep_if_better(bytes, __shfl_sync(~0U, own, (int)lowest_bit(hopeful)), most_nbytes, best);
        own = lane > lowest_bit(hopeful) ? own : 0;
    }
}
#else
KERNEL_FN void try_rest_of_chain(const Symbols *symbols, const Chain *chain, int32_t offset,
                                 uint32_t distance, uint32_t most_nbytes, Match *best) {
    for (uint32_t tries = 1;
         tries < MAX_CHAIN && best->nbytes < most_nbytes && follow_link(symbols, chain, offset, &distance);
         tries++)
        try_distance(symbols->bytes + offset, distance, most_nbytes, best);
}
#endif

KERNEL_FN void try_chain(const Symbols *symbols, const Chain *chain, int32_t offset, uint32_t most_nbytes,
                         Match *best) {
    uint32_t distance = 0;
    if (best->nbytes >= most_nbytes || !follow_link(symbols, chain, offset, &distance))
        return;
    try_distance(symbols->bytes + offset, distance, most_nbytes, best);
    if (best->nbytes >= MIDDLE_KEY && best->nbytes < most_nbytes)
        try_rest_of_chain(symbols, chain, offset, distance, most_nbytes, best);
}

/* The cheap distances go first. Its distance is 0 if there is no match. */
KERNEL_FN Match best_match(const Symbols *symbols, const MatchRules *rules, const Chain *chain, int32_t at,
                           uint32_t near, uint32_t last_distance, uint32_t most_nbytes) {
    int32_t offset = symbol_offset(symbols, at);
    const uint8_t *bytes = symbols->bytes + offset;
    Match best = {MIN_MATCH - 1, 0};
    try_fixed(symbols, at, rules->pixel_length, most_nbytes, &best);
    try_fixed(symbols, at, rules->other_distance, most_nbytes, &best);
    if (near)
        try_distance(bytes, near, most_nbytes, &best);
    try_chain(symbols, chain, offset, most_nbytes, &best);
    if (last_distance) /* a chain through long runs may end before their period */
        try_distance(bytes, last_distance, most_nbytes, &best);
    try_fixed(symbols, at, rules->row_length, most_nbytes, &best);
    return best;
}

KERNEL_FN void parser_step(Parser *parser, const Symbols *symbols, const MatchRules *rules,
                           const Prices *prices, const Chain *chain, uint32_t near) {
    int32_t at = parser->pixel.at;
    int32_t offset = symbol_offset(symbols, at);
    const uint8_t *bytes = symbols->bytes;
    Match best = best_match(symbols, rules, chain, at, near, parser->last_distance,
                            (uint32_t)MIN(parser->end_offset - offset, (int32_t)MAX_MATCH));
    int32_t second_sample = offset + (int32_t)rules->gray_distance;
    if (!best.distance && offset < second_sample && second_sample < parser->end_offset) {
        offset = second_sample;
        try_distance(bytes + offset, rules->gray_distance,
                     (uint32_t)MIN(parser->end_offset - offset, (int32_t)MAX_MATCH), &best);
    }
    /* The match may begin in the literals before this pixel. */
    int32_t earliest =
        MAX(parser->covered, symbol_offset(symbols, -symbols->history) + (int32_t)best.distance);
    for (; best.distance && offset > earliest &&
           bytes[offset - 1] == bytes[offset - 1 - (int32_t)best.distance];
         offset--)
        best.nbytes = MIN(best.nbytes + 1, (uint32_t)MAX_MATCH);
    if (!best.distance || !beats_literals(prices, bytes + offset, best)) {
        parser->pixel = next_pixel(rules, parser->pixel);
        return;
    }
    parser_put(parser, offset, best);
    if (best.distance > 2 * rules->pixel_length)
        parser->last_distance = best.distance;
    for (at = symbols->text_offsets ? at : parser->covered; symbol_offset(symbols, at) < parser->covered;)
        at++;
    parser->pixel = pixel_from(symbols, rules, at);
}

/* Returns the end of the stretch's phrases. */
KERNEL_FN Phrase *parser_finish(Parser *parser) {
    Match none = {0, 1};
    if (parser->covered < parser->end_offset)
        parser_put(parser, parser->end_offset, none);
    return parser->next;
}
