/* Pixels to a binary or PNG raster, on the CPU. */
#pragma once

#include "pipeline/codec/png_filter.h"

/* PNG_FILTER_NONE for any other raster. */
PngFilter pick_chunk_filter(const ChunkTask *task);
/* From `first_row` to the chunk's last. `spare` has room for two rows. */
void pack_rows(const ChunkTask *task, PngFilter filter, int32_t first_row, uint8_t *spare, uint8_t *out);
