/* Whether a chunk is worth a search. At a few of the first pass's tokens, the needles, it finds the longest
 * match in the whole window by brute force, and notes how much of the first pass's bits that would save. */
#pragma once

#include "pipeline/codec/deflate_match.h"

enum { NEEDLES_PER_ROUND = 8, MAX_NEEDLES = 32 };
enum { WHOLE_SAVING = 64, ENOUGH_SAVING = 13, LARGE_SAVING = 38, LONG_MATCHES_SAVING = 3 };

/* What the first pass leaves for the probe and the search. */
typedef struct {
    uint8_t bits[ALL_SYMBOLS]; /* of each symbol, with its extra bits */
} Prices;

KERNEL_FN uint8_t symbol_price(const DeflateBlock *block, uint32_t symbol) {
    return (uint8_t)(code_length(block->codes[symbol]) + symbol_extra_count(symbol) +
                     (block->codes[symbol] ? 0 : 12));
}

/* A guess, since the search's own codes are not known yet. */
KERNEL_FN uint32_t new_match_price(uint32_t nbytes, uint32_t distance) {
    return (nbytes >= MAX_MATCH ? 3 : 7 + length_token(nbytes).extra_count) +
           distance_token(distance).extra_count;
}

/* Under a 256th of its raw size, a chunk has little left to save. */
KERNEL_FN bool is_worth_probing(uint32_t nbytes, uint32_t raw_nbytes) {
    return nbytes > raw_nbytes / 256;
}

/* Needles are spread evenly by this count, so they fall where the bits are spent. */
KERNEL_FN uint32_t sequence_token_count(Sequence sequence) {
    return sequence_literals(sequence) + 2 * ((sequence_run(sequence) + MAX_MATCH - 1) / MAX_MATCH);
}

/* Steps of the golden ratio spread any number of needles evenly. */
KERNEL_FN uint32_t needle_token(uint32_t needle, uint32_t token_count) {
    return scale_fraction((needle + 1) * 0x9e3779b9U, token_count);
}

/* `token_starts` has each segment's first token, and the count of all. */
KERNEL_FN uint32_t segment_of_token(const uint32_t *token_starts, uint32_t segments, uint32_t token) {
    uint32_t low = 0;
    for (uint32_t high = segments; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        if (token_starts[middle] <= token)
            low = middle;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    const Sequence *next;          /* the one that holds the needle */
    int32_t sequence_start, start; /* in symbols */
    int32_t offset;                /* in bytes */
    uint32_t most_nbytes, reach;   /* how long and how far back a match may be */
} Needle;

/* `token` counts from the start of the segment. */
KERNEL_FN Needle needle_make(const Symbols *symbols, const MatchRules *rules, uint32_t segment,
                             const Sequence *sequences, uint32_t token) {
    int32_t at = (int32_t)(segment * SEGMENT_LENGTH);
    int32_t end = at + (int32_t)segment_length(symbols, segment);
    for (; token >= sequence_token_count(*sequences); sequences++) {
        token -= sequence_token_count(*sequences);
        at += (int32_t)(sequence_literals(*sequences) + sequence_run(*sequences));
    }
    int32_t run_start = at + (int32_t)sequence_literals(*sequences);
    int32_t start = MIN(at + (int32_t)token, run_start);
    /* The search starts its matches on pixels. */
    start = MAX(pixel_from(symbols, rules, MAX(start + 1 - (int32_t)rules->step, 0)).at, at);
    start = MIN(start, end - 1);
    int32_t offset = symbol_offset(symbols, start);
    Needle needle = {sequences,
                     at,
                     start,
                     offset,
                     (uint32_t)MIN(symbol_offset(symbols, end) - offset, (int32_t)MAX_MATCH),
                     match_reach(symbols, offset)};
    return needle;
}

/* The first pass's bits for `nbytes` from the needle on, in 16ths. Part of a run costs its share. */
KERNEL_FN uint32_t first_pass_price(const Symbols *symbols, const MatchRules *rules, const Prices *prices,
                                    const Needle *needle, uint32_t nbytes) {
    int32_t end = needle->offset + (int32_t)nbytes;
    uint32_t price = 0;
    int32_t at = needle->sequence_start;
    for (const Sequence *next = needle->next; symbol_offset(symbols, at) < end; next++) {
        int32_t run_start = at + (int32_t)sequence_literals(*next);
        int32_t run_offset = symbol_offset(symbols, run_start);
        for (int32_t offset = MAX(symbol_offset(symbols, at), needle->offset); offset < MIN(run_offset, end);
             offset++)
            price += 16U * prices->bits[symbols->bytes[offset]];
        at = run_start + (int32_t)sequence_run(*next);
        int32_t shared_nbytes = MIN(symbol_offset(symbols, at), end) - MAX(run_offset, needle->offset);
        if (shared_nbytes <= 0)
            continue;
        uint32_t length = (uint32_t)MIN(symbol_offset(symbols, at) - run_offset, (int32_t)MAX_MATCH);
        int32_t source = symbol_offset(symbols, run_start - rules->distances[sequence_candidate(*next)]);
        uint32_t bits = (uint32_t)prices->bits[length_token(length).symbol] +
                        prices->bits[distance_token((uint32_t)(run_offset - source)).symbol];
        price += 16 * bits * (uint32_t)shared_nbytes / length;
    }
    return price;
}

/* `match` is the longest within the needle's limits, and the nearest of those. */
KERNEL_FN uint32_t needle_saving(const Symbols *symbols, const MatchRules *rules, const Prices *prices,
                                 const Needle *needle, Match match) {
    if (match.nbytes < MIN_MATCH)
        return 0;
    uint32_t before = first_pass_price(symbols, rules, prices, needle, match.nbytes);
    uint32_t after = 16 * new_match_price(match.nbytes, match.distance);
    return before > after ? WHOLE_SAVING * (before - after) / before : 0;
}

typedef enum { PROBE_AGAIN, PROBE_KEEP, PROBE_SEARCH, PROBE_SEARCH_THOROUGHLY } Verdict;

/* What a search saves on every needle besides, by not cutting its matches at each segment's end for about
 * two bytes. */
KERNEL_FN uint32_t segment_saving(const Symbols *symbols, uint32_t first_pass_nbytes) {
    return 2 * WHOLE_SAVING * (segment_count(symbols->length) - 1) / first_pass_nbytes;
}

/* A chunk that is nearly all runs needs no needles. */
KERNEL_FN Verdict first_verdict(uint32_t saving_besides) {
    return saving_besides >= ENOUGH_SAVING ? PROBE_SEARCH_THOROUGHLY : PROBE_AGAIN;
}

/* After each round. A search takes several times as long as the first pass, so it must save a fifth. A
 * thorough one takes longer still, so it must save three fifths, or have long matches and so few steps. */
KERNEL_FN Verdict probe_verdict(uint32_t saving, uint32_t needle_count, uint32_t saving_besides) {
    uint32_t enough = ENOUGH_SAVING * needle_count;
    bool last = needle_count == MAX_NEEDLES;
    if (saving >= enough + (last ? 0 : 2 * WHOLE_SAVING))
        return saving >= LARGE_SAVING * needle_count || saving_besides >= LONG_MATCHES_SAVING
                   ? PROBE_SEARCH_THOROUGHLY
                   : PROBE_SEARCH;
    return last || saving + 5 * WHOLE_SAVING / 8 < enough ? PROBE_KEEP : PROBE_AGAIN;
}
