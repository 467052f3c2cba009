/* The matcher of deflate_match.h with the eight candidates in one vector. It finds the same runs. */
#pragma once

#include "pipeline/codec/deflate_flat.h"

#ifdef __x86_64__
/* The first takes one segment, and returns its count of sequences. The second takes the whole chunk, and
 * notes where each segment's tokens start and where the last one's end. */
uint32_t match_segment_avx2(const Symbols *symbols, const MatchRules *rules, uint32_t number,
                            Sequence *sequences);
void match_binary_avx2(const Symbols *symbols, const MatchRules *rules, FlatToken *tokens,
                       uint32_t *token_starts);
#endif
