/* DEFLATE on the CPU. Each function turns one chunk into blocks that end on a byte, and returns their size,
 * or 0 when memory runs out. `out` has room for deflate_bound() bytes. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/codec/deflate_match.h"

/* The same bits as the GPU's encoder. */
size_t deflate_raster(const Symbols *symbols, const uint16_t *distances, Buffer *scratch, uint8_t *out);
/* For tables and labels, which have no rows to match against: a plain hash matcher. */
size_t deflate_text(const uint8_t *bytes, size_t nbytes, uint8_t *out);
/* Matches may reach `history_nbytes` before `bytes`. */
size_t deflate_with_zlib(const uint8_t *bytes, size_t nbytes, size_t history_nbytes, int level, uint8_t *out);
size_t deflate_stored(const uint8_t *bytes, size_t nbytes, uint8_t *out);

/* Plans a counted block and writes its header; false, with nothing written, if stored blocks are no larger.
 */
bool start_coded_block(DeflateBlock *block, size_t raw_nbytes, BitWriter *writer);
