/* The two ways in which a search finds a match: a glance at four distances, and a thorough look at many. */
#pragma once

#include "pipeline/codec/deflate_block.h"
#include "pipeline/codec/deflate_links.h"

enum { GLANCE_DISTANCES = 4, GLANCE_NBYTES = 63, MAX_CHAIN = 24 };

/* A place from which a match may start. It borrows the links of the anchor that it lies in, or of the next.
 */
typedef struct {
    const uint8_t *bytes;
    const Anchor *anchor;
    uint32_t most_nbytes;
    uint32_t reach, link_reach; /* how far back a match may lie; the second is 0 if the anchor is far off */
} Lookout;

/* A byte more is worth a distance four times as far. */
KERNEL_FN uint32_t match_score(Match match) {
    return 4 * match.nbytes + 2 * (31 - highest_bit(match.distance));
}

/* 0 for a distance that is out of reach. */
KERNEL_FN uint32_t within(uint32_t distance, uint32_t reach) {
    return distance & (0U - (distance <= reach));
}

KERNEL_FN uint32_t distance_to(const Lookout *lookout, const Anchor *earlier) {
    return within((uint32_t)(lookout->anchor->offset - earlier->offset), lookout->link_reach);
}

KERNEL_FN uint32_t link_or(const Lookout *lookout, uint32_t distance, uint32_t other) {
    return other ^ ((distance ^ other) & (0U - (distance - 1 < lookout->link_reach)));
}

/* For residuals: the run to the left, the near link, and the long key's last two places. The first stands in
 * for any that is missing. */
KERNEL_FN void list_glance(const Lookout *lookout, uint32_t *distances) {
    const Anchor *anchor = lookout->anchor;
    const Anchor *last = earlier_anchor(anchor);
    distances[0] = 1;
    distances[1] = link_or(lookout, anchor->near, distances[0]);
    distances[2] = link_or(lookout, (uint32_t)(anchor->offset - last->offset), distances[0]);
    distances[3] = link_or(lookout, (uint32_t)(anchor->offset - earlier_anchor(last)->offset), distances[0]);
}

/* A match of up to GLANCE_NBYTES as one number, so that the highest is the best; 0 if it is none. */
KERNEL_FN uint32_t glance_rank(Match match) {
    uint32_t by_distance = match_score((Match){0, match.distance}) << 22 | match.distance << 6;
    return (by_distance + (4 << 22 | 1) * match.nbytes) & (0U - (match.nbytes >= MIN_MATCH));
}

KERNEL_FN Match ranked_match(uint32_t rank) {
    Match match = {rank & GLANCE_NBYTES, rank >> 6 & 0xffff};
    return match;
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
    return common_span_nbytes(bytes, bytes - distance, most, differing_bytes);
#endif
}

KERNEL_FN bool last_three_differ(const uint8_t *last, uint32_t distance) {
    const uint8_t *partner = last - distance;
    return (last[0] ^ partner[0]) | (last[-1] ^ partner[-1]) | (last[-2] ^ partner[-2]);
}

/* The match at `distance` replaces `best` if it is longer, by enough to pay for lying further back. */
KERNEL_FN void keep_if_better(const Lookout *lookout, uint32_t distance, Match *best) {
    Match match = {match_nbytes(lookout->bytes, distance, lookout->most_nbytes), distance};
    if (match.nbytes > best->nbytes && (!best->distance || match_score(match) > match_score(*best)))
        *best = match;
}

KERNEL_FN void try_distance(const Lookout *lookout, uint32_t distance, Match *best) {
    if (distance && best->nbytes < lookout->most_nbytes &&
        !last_three_differ(lookout->bytes + best->nbytes, distance))
        keep_if_better(lookout, distance, best);
}

/* The distance to the chain's next place, or 0 at its end. */
KERNEL_FN uint32_t follow_chain(const Lookout *lookout, const Anchor **place) {
    if (!(*place)->earlier)
        return 0;
    *place = earlier_anchor(*place);
    return distance_to(lookout, *place);
}

#ifdef __CUDACC__
/* Each lane keeps one place, so that all are sifted at once. */
KERNEL_FN void try_rest_of_chain(const Lookout *lookout, const Anchor *place, Match *best) {
    uint32_t lane = threadIdx.x % 32;
    uint32_t own = 0;
    for (uint32_t tries = 1, distance = 1; tries < MAX_CHAIN && distance; tries++) {
        distance = follow_chain(lookout, &place);
        own = tries == lane ? distance : own;
    }
    while (best->nbytes < lookout->most_nbytes) {
        uint32_t hopeful = __ballot_sync(~0U, own && !last_three_differ(lookout->bytes + best->nbytes, own));
        if (!hopeful)
            return;
        keep_if_better(lookout, __shfl_sync(~0U, own, (int)lowest_bit(hopeful)), best);
        own = lane > lowest_bit(hopeful) ? own : 0;
    }
}
#else
/* A place must have the byte that the best lacks, and the seven before it. */
KERNEL_FN void try_rest_of_chain(const Lookout *lookout, const Anchor *place, Match *best) {
    const uint8_t *last_eight = lookout->bytes + best->nbytes - 7;
    for (uint32_t tries = 1; tries < MAX_CHAIN && place->earlier; tries++) {
        place = earlier_anchor(place);
        uint32_t distance = (uint32_t)(lookout->anchor->offset - place->offset);
        if (distance > lookout->link_reach)
            return;
        if (load_eight(last_eight) != load_eight(last_eight - distance))
            continue;
        keep_if_better(lookout, distance, best);
        if (best->nbytes == lookout->most_nbytes)
            return;
        last_eight = lookout->bytes + best->nbytes - 7;
    }
}
#endif

KERNEL_FN void try_chain(const Lookout *lookout, Match *best) {
    const Anchor *place = lookout->anchor;
    uint32_t distance = follow_chain(lookout, &place);
    try_distance(lookout, distance, best);
    if (distance && best->nbytes >= MIDDLE_KEY && best->nbytes < lookout->most_nbytes)
        try_rest_of_chain(lookout, place, best);
}

/* In bytes, to the place `back` symbols before this one; 0 if that is out of reach. */
KERNEL_FN uint32_t fixed_distance(const Symbols *symbols, const Lookout *lookout, const Anchor *anchors,
                                  uint32_t back) {
    if (!symbols->text_offsets)
        return within(back, lookout->reach);
    return back <= lookout->anchor - anchors ? distance_to(lookout, lookout->anchor - back) : 0;
}

/* The cheap distances go first. */
KERNEL_FN void look_thoroughly(const Symbols *symbols, const MatchRules *rules, const Anchor *anchors,
                               const Lookout *lookout, uint32_t last_distance, Match *best) {
    try_distance(lookout, fixed_distance(symbols, lookout, anchors, rules->pixel_length), best);
    try_distance(lookout, fixed_distance(symbols, lookout, anchors, rules->other_distance), best);
    try_distance(lookout, within(lookout->anchor->near, lookout->link_reach), best);
    try_chain(lookout, best);
    try_distance(lookout, last_distance, best); /* a chain through long runs may end before their period */
    try_distance(lookout, fixed_distance(symbols, lookout, anchors, rules->row_length), best);
}
