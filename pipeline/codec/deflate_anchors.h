/* A chunk's anchors and their links, on the CPU. */
#pragma once

#include "pipeline/codec/deflate_links.h"

/* With the list's end, and room to write past it. */
size_t max_anchor_count(const Symbols *symbols, const MatchRules *rules);
/* Returns their count, without the list's end. */
uint32_t list_anchors(const Symbols *symbols, const MatchRules *rules, Anchor *anchors);
