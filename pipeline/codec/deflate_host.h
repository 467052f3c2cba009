/* DEFLATE on the CPU. Each function turns one chunk into blocks that end on a byte, and returns their size,
 * or 0 when memory runs out. `out` has room for deflate_bound() bytes. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/codec/deflate_probe.h"

/* The same bits as the GPU's encoder. */
size_t deflate_raster(const Symbols *symbols, const MatchRules *rules, Buffer *scratch, uint8_t *out);
/* Encoder 2's second pass. It leaves `out` and returns `to_beat` unless it does better. It adds to
 * `scratch`, whose size is a multiple of 8. */
size_t deflate_by_search(const Symbols *symbols, const MatchRules *rules, const Prices *prices,
                         size_t to_beat, Buffer *scratch, uint8_t *out);
/* For tables and labels, which have no rows to match against: a plain hash matcher. */
size_t deflate_text(const uint8_t *bytes, size_t nbytes, uint8_t *out);
/* Matches may reach `history_nbytes` before `bytes`. */
size_t deflate_with_zlib(const uint8_t *bytes, size_t nbytes, size_t history_nbytes, int level, uint8_t *out);
size_t deflate_stored(const uint8_t *bytes, size_t nbytes, uint8_t *out);

/* Chooses a counted block's codes, and returns the size of a chunk that is that block. */
size_t plan_coded_block(DeflateBlock *block, bool may_be_fixed);
/* Writes a planned block's header. */
BitWriter start_coded_block(const DeflateBlock *block, uint8_t *out);
