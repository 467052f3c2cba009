/* Encodes a chunk on the CPU: pixels to raster, then to DEFLATE if the raster asks for it. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/codec/raster.h"

/* One thread's working memory. */
typedef struct {
    Buffer raster, rows, symbols, sequences;
} ChunkScratch;

/* The result goes to task->scratch, which has room for piece_bound(). False when memory runs out. */
bool encode_chunk(const ChunkTask *task, ChunkScratch *scratch, Piece *piece);
void chunk_scratch_free(ChunkScratch *scratch);
