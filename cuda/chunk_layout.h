/* Where the encoder keeps things in a chunk's scratch, as offsets. */
#pragma once

#include "pipeline/codec/deflate_match.h"

/* The masks start at 0, and the finished bytes take their place. */
typedef struct {
    size_t raster; /* of the chunk's first row, with room before it for the history */
    size_t text_symbols, text_offsets;
    size_t sequences, sequence_counts, bit_offsets;
    size_t nbytes;
} ChunkLayout;

KERNEL_FN ChunkLayout chunk_layout(const Raster *raster, int32_t row_count) {
    ChunkLayout layout = {0, 0, 0, 0, 0, 0, piece_bound(raster, row_count)};
    if (!raster->deflates)
        return layout;
    bool text = raster->kind == RASTER_TEXT;
    size_t length = (size_t)row_count * raster->row_length;
    size_t history = (size_t)raster->history_rows * raster->row_length;
    size_t segments = segment_count((int32_t)length);
    size_t notes_nbytes = text ? (history + length + 1) * sizeof(uint32_t) : 0;
    layout.raster = round_up(MAX(segments * SEGMENT_MASKS * sizeof(Masks), layout.nbytes) +
                                 history * raster->symbol_nbytes + 32,
                             32);
    layout.text_symbols = round_up(layout.raster + length * raster->symbol_nbytes + 32, 32);
    layout.text_offsets = layout.text_symbols + notes_nbytes;
    layout.sequences = layout.text_offsets + notes_nbytes;
    layout.sequence_counts = layout.sequences + segments * max_segment_sequences(text) * sizeof(Sequence);
    layout.bit_offsets = layout.sequence_counts + segments * sizeof(uint32_t);
    layout.nbytes = layout.bit_offsets + segments * sizeof(uint32_t);
    return layout;
}
