/* The matcher of deflate_match.h with the eight candidates in one vector. It gives the same sequences. */
#pragma once

#include "pipeline/codec/deflate_match.h"

#ifdef __x86_64__
uint32_t match_segment_avx2(const Symbols *symbols, const uint16_t *distances, uint32_t segment,
                            Sequence *sequences);
#endif
