/* The CPU's way from a chunk of a mask to its runs; see codec/mask_runs.h. */
#pragma once

#include "pipeline/codec/raster.h"
#include "pipeline/plan/task.h"

/* They go to the chunk's scratch. */
Piece cpu_find_runs(const ChunkTask *chunk, const ObjectTally *tally);
