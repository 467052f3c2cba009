/* A pixel and its right neighbour as they lie in memory, in 32-bit words, so that a loop over many pairs
 * vectorises. Copying a pair's words reads at most two pixels past it. */
#pragma once

#include "pipeline/surface/layout.h"

enum { MOST_PAIR_WORDS = 4 };

KERNEL_FN ptrdiff_t pair_words(Layout layout) {
    return layout.pixel_nbytes <= 2 ? 1 : layout.pixel_nbytes <= 4 ? 2 : MOST_PAIR_WORDS;
}

/* The right pixel's samples follow the left one's. */
KERNEL_FN int32_t pair_sample(const uint32_t *pair, int place, Layout layout) {
    int bit = place * (layout.sample == SAMPLE_U8 ? 8 : 16);
    return (int32_t)(pair[bit / 32] >> bit % 32 & (layout.sample == SAMPLE_U8 ? 0xff : 0xffff));
}
