/* The matcher of deflate_match.h with the eight candidates in one vector. It finds the same runs. */
#pragma once

#include "pipeline/codec/deflate_flat.h"

#ifdef __x86_64__
/* The first takes one segment, and returns its count of sequences. The second takes the whole chunk, and
 * returns the list's new end. */
uint32_t match_text_avx2(const Symbols *symbols, const uint16_t *distances, uint32_t number,
                         Sequence *sequences);
FlatToken *match_binary_avx2(const Symbols *symbols, const uint16_t *distances, FlatToken *end);
#endif
