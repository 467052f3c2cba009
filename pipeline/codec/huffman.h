/* Length-limited Huffman codes, with every tie fixed so that both back ends build the same ones. */
#pragma once

#include "pipeline/base/portable.h"

enum { MAX_CODE_LENGTH = 15, SYMBOL_BITS = 9 };
/* Keys stay below 2^31, because vectors compare signed numbers fastest. */
#define UNUSED_SYMBOL ((uint32_t)INT32_MAX)

/* The bits in the order they are written, and their count in the upper half. 0 for an unused symbol. */
typedef uint32_t Code;

KERNEL_FN uint32_t code_length(Code code) {
    return code >> 16;
}

/* Sorts by count, then by symbol. */
KERNEL_FN uint32_t symbol_key(uint32_t count, uint32_t symbol) {
    return count ? MIN(count, (1U << 21)) << SYMBOL_BITS | symbol : UNUSED_SYMBOL;
}

/* Sorting by counting smaller keys needs no order among the calls, so it suits vectors and threads alike. */
KERNEL_FN void place_key(const uint32_t *keys, uint32_t key_count, uint32_t key, uint32_t *sorted) {
    if (key == UNUSED_SYMBOL)
        return;
    uint32_t rank = 0;
    UNROLL
    for (uint32_t i = 0; i < key_count; i++)
        rank += (int32_t)keys[i] < (int32_t)key;
    sorted[rank] = key;
}

KERNEL_FN uint32_t reverse_bits(uint32_t bits, uint32_t length) {
#ifdef __CUDACC__
    return __brev(bits) >> (32 - length);
#else
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
    return ((bits & 0xff) << 8 | bits >> 8) >> (16 - length);
#endif
}

/* Leaves each inner node's depth in `tree`, the root last. Inner nodes are made in rising weight, so the two
 * lightest are always at the front of the leaves or of the nodes. */
KERNEL_FN void build_tree(const uint32_t *sorted, uint32_t used, uint32_t *tree) {
    uint32_t leaf = 0;
    uint32_t node = 0;
    for (uint32_t made = 0; made + 1 < used; made++) {
        uint32_t weight = 0;
        for (int child = 0; child < 2; child++) {
            if (node < made && (leaf == used || tree[node] < sorted[leaf] >> SYMBOL_BITS)) {
                weight += tree[node];
                tree[node++] = made;
            } else {
                weight += sorted[leaf++] >> SYMBOL_BITS;
            }
        }
        tree[made] = weight;
    }
    tree[used - 2] = 0;
    for (uint32_t i = used - 2; i-- > 0;)
        tree[i] = tree[tree[i]] + 1;
}

typedef struct {
    uint32_t per_length[MAX_CODE_LENGTH + 1];
    uint32_t next_code[MAX_CODE_LENGTH + 1];
} CodeCounts;

/* How many codes each length has, and the first of them. `sorted` holds `used` >= 2 keys, and `tree` is
 * working space of that size. */
KERNEL_FN void count_codes(const uint32_t *sorted, uint32_t used, uint32_t limit, uint32_t *tree,
                           CodeCounts *counts) {
    build_tree(sorted, used, tree);
    for (uint32_t length = 0; length <= limit; length++)
        counts->per_length[length] = length == 1 ? 2 : 0;
    /* Each inner node splits a leaf in two. Past the limit it splits a higher one, so the code stays
     * complete. */
    for (uint32_t i = used - 2; i-- > 0;) {
        uint32_t depth = MIN(tree[i], limit - 1);
        while (!counts->per_length[depth])
            depth--;
        counts->per_length[depth]--;
        counts->per_length[depth + 1] += 2;
    }
    uint32_t first = 0;
    for (uint32_t length = 1; length <= limit; length++) {
        counts->next_code[length] = first;
        first = (first + counts->per_length[length]) << 1;
    }
}

/* The commonest symbols get the shortest codes. `codes` starts out zeroed. */
KERNEL_FN void assign_codes(const uint32_t *sorted, uint32_t used, CodeCounts *counts, Code *codes,
                            uint32_t symbol_count) {
    for (uint32_t length = 1; used; length++) {
        for (uint32_t left = counts->per_length[length]; left > 0; left--)
            codes[sorted[--used] & ((1U << SYMBOL_BITS) - 1)] = length << 16;
    }
    for (uint32_t symbol = 0; symbol < symbol_count; symbol++) {
        uint32_t length = code_length(codes[symbol]);
        if (length)
            codes[symbol] |= reverse_bits(counts->next_code[length]++, length);
    }
}
