/* A chunk's anchors and their links, on the CPU. */
#pragma once

#include "pipeline/codec/deflate_links.h"

/* With the list's end, and room to write past it. */
size_t max_anchor_count(const Symbols *symbols, const MatchRules *rules);
size_t slots_nbytes(const Symbols *symbols);
/* Returns their count, without the list's end. `slots` is scratch. */
uint32_t list_anchors(const Symbols *symbols, const MatchRules *rules, uint32_t *slots, Anchor *anchors);
