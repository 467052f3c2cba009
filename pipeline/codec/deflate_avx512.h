/* match_binary_avx2 with 64 symbols to a word. It finds the same runs. */
#pragma once

#include "pipeline/codec/deflate_flat.h"

#ifdef __x86_64__
void match_binary_avx512(const Symbols *symbols, const MatchRules *rules, FlatToken *tokens,
                         uint32_t *token_starts);
#endif
