/* Where a search looks. The pixels at which something happens are its anchors. Three tables hold the last
 * anchor with each hash of 3, of 8 and of 32 bytes. They give an anchor its links, which follow from the
 * bytes before it and from no choice of the parser's. So stretches can be parsed apart. */
#pragma once

#include "pipeline/codec/symbols.h"

enum {
    MAX_TABLE_BITS = 13,
    MIDDLE_KEY = 8,
    LONG_KEY = 32,
};

enum { LONG_TABLE, MIDDLE_TABLE, SHORT_TABLE, TABLE_COUNT };

/* The last table is half as large, so that all fit in a GPU block's shared memory. */
#define SLOT_COUNT(bits) (5U << (bits) >> 1)

KERNEL_FN uint32_t table_bits(int32_t symbol_count) {
    return MIN(highest_bit((uint32_t)symbol_count | 512) - 1, (uint32_t)MAX_TABLE_BITS);
}

typedef struct {
    __attribute__((aligned(8))) int32_t offset;
    uint16_t near;    /* the distance in bytes to try for the two shorter keys, or 0 */
    uint16_t earlier; /* how many anchors back the long key's slot was last taken, or 0 */
} Anchor;

/* A chunk's list ends in a few anchors that lie far past it and have no links. */
enum { END_ANCHORS = 4, END_ANCHOR_OFFSET = 1 << 30 };

KERNEL_FN bool has_whole_keys(const Symbols *symbols, int32_t offset) {
    return offset + LONG_KEY <= symbol_offset(symbols, symbols->length);
}

/* In text, which is not asked, every sample is an anchor. A pixel is one unless it repeats the one to its
 * left, or is a residual of zero: a chain through a run would never get to the run's start. */
KERNEL_FN bool is_anchor(const Symbols *symbols, const MatchRules *rules, int32_t offset) {
    bool is_whole = has_whole_keys(symbols, offset);
    bool is_first = offset + symbols->history < (int32_t)rules->pixel_length;
#ifndef __CUDACC__ /* a GPU may read a little outside, and without a branch its loads overlap */
    if (!is_whole || is_first)
        return is_whole;
#endif
    uint64_t own_bytes = ~UINT64_C(0) >> (64 - 8 * rules->step);
    uint64_t pixel = load_eight(symbols->bytes + offset) & own_bytes;
    uint64_t left = load_eight(symbols->bytes + offset - rules->pixel_length) & own_bytes;
    return is_whole & (is_first | ((pixel != left) & ((pixel != 0) | !rules->is_filtered)));
}

/* The low bits of an anchor's place in the chunk's bytes or, for the long key, of its number. At first it is
 * 0. A link from a slot that is empty or stale only wastes a try. */
typedef uint16_t Slot;

KERNEL_FN Slot slot_value(const Symbols *symbols, uint32_t table, int32_t offset, uint32_t number) {
    return (Slot)(table == LONG_TABLE ? number
                                      : (uint32_t)(offset - symbol_offset(symbols, -symbols->history)));
}

/* The tables lie end to end. */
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
        slots[table] = table << bits | (uint32_t)(hashes[table] >> (64 - bits + (table == SHORT_TABLE)));
}

/* How far back the slot was last taken. It never leads out of the chunk's bytes, but may out of the window.
 */
KERNEL_FN uint16_t link_to(Slot here, Slot seen) {
    return (uint16_t)(here - seen);
}

/* Of the two shorter keys' links, the one to try. */
KERNEL_FN uint16_t near_link(const uint8_t *bytes, uint16_t short_link, uint16_t middle_link) {
    uint64_t fault = (load_eight(bytes) ^ load_eight(bytes - middle_link)) | (middle_link > DEFLATE_WINDOW);
    return (uint16_t)(middle_link ^ ((middle_link ^ short_link) & -(fault != 0)));
}

/* Going from one to the next visits the long key's places, the nearest first, and stays at the last. */
KERNEL_FN const Anchor *earlier_anchor(const Anchor *anchor) {
    return anchor - anchor->earlier;
}
