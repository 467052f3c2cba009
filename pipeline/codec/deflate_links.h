/* Where a search looks. Three tables hold where the hash of 3, of 8 and of 32 bytes was last seen. They give
 * each pixel its links, which follow from the bytes before it and from no choice of the parser's. So
 * stretches can be parsed apart. */
#pragma once

#include "pipeline/codec/symbols.h"

enum {
    MAX_TABLE_BITS = 13,
    MIDDLE_KEY = 8,
    LONG_KEY = 32,
    EMPTY_SLOT_BYTE = 0x80, /* makes an offset that is far from any */
};

enum { SHORT_TABLE, MIDDLE_TABLE, LONG_TABLE, TABLE_COUNT };

KERNEL_FN uint32_t table_bits(int32_t symbol_count) {
    return MIN(highest_bit((uint32_t)symbol_count | 512) - 1, (uint32_t)MAX_TABLE_BITS);
}

/* A pixel that is not hashed has links of 0. The inside of a run, where a whole key repeats the pixel to its
 * left, is not: a chain through it would never get to the run's start. Text has no such runs. */
KERNEL_FN bool is_hashed(const Symbols *symbols, const MatchRules *rules, int32_t offset) {
    if (offset + LONG_KEY > symbol_offset(symbols, symbols->length))
        return false;
    if (symbols->text_offsets || offset + symbols->history < (int32_t)rules->pixel_length)
        return true;
    const uint8_t *bytes = symbols->bytes + offset;
    uint64_t difference = 0;
    UNROLL
    for (int at = 0; at < LONG_KEY; at += 8)
        difference |= load_eight(bytes + at) ^ load_eight(bytes + at - rules->pixel_length);
    return difference != 0;
}

/* The tables lie end to end. A slot holds an offset, or at first EMPTY_SLOT_BYTE throughout. */
KERNEL_FN void find_slots(const uint8_t *bytes, uint32_t bits, uint32_t *slots) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hashes[TABLE_COUNT];
    hashes[MIDDLE_TABLE] = load_eight(bytes) * odd;
    hashes[SHORT_TABLE] = hashes[MIDDLE_TABLE] << 40; /* a product's low bytes follow from the factors' */
    hashes[LONG_TABLE] = hashes[MIDDLE_TABLE] + load_eight(bytes + 8) * 0xc2b2ae3d27d4eb4f +
                         load_eight(bytes + 16) * 0x165667b19e3779f9 +
                         load_eight(bytes + 24) * 0xd6e8feb86659fd93;
    UNROLL
    for (uint32_t table = 0; table < TABLE_COUNT; table++)
        slots[table] = table << bits | (uint32_t)(hashes[table] >> (64 - bits));
}

/* A link is the distance back to the last pixel with the same slot, or 0 if the window has none. */
KERNEL_FN uint16_t link_to(int32_t offset, uint32_t seen) {
    uint32_t distance = (uint32_t)offset - seen;
    return (uint16_t)(distance & (0U - (distance <= DEFLATE_WINDOW))); /* a branch would be a guess */
}

/* Of the two shorter keys' links, the one to try. */
KERNEL_FN uint16_t near_link(const Symbols *symbols, int32_t offset, uint16_t short_link,
                             uint16_t middle_link) {
    const uint8_t *bytes = symbols->bytes + offset;
    bool holds = middle_link && load_eight(bytes) == load_eight(bytes - middle_link);
    return holds ? middle_link : short_link;
}

/* The long key's link of every pixel so far. Following them from one to the next goes through that key's
 * places, the nearest first. */
typedef struct {
    const uint16_t *links;
    uint32_t shift, mask; /* see chain_place */
} Chain;

/* Pixels start at least 2^shift bytes apart. The CPU keeps only a window's worth, by its mask. */
KERNEL_FN uint32_t chain_place(const Chain *chain, const Symbols *symbols, int32_t offset) {
    return (uint32_t)(offset - symbol_offset(symbols, -symbols->history)) >> chain->shift & chain->mask;
}

/* Takes `distance` to the chain's next place. False at its end, or the window's. */
KERNEL_FN bool follow_link(const Symbols *symbols, const Chain *chain, int32_t offset, uint32_t *distance) {
    uint32_t link = chain->links[chain_place(chain, symbols, offset - (int32_t)*distance)];
    *distance += link;
    return link && *distance <= DEFLATE_WINDOW;
}
