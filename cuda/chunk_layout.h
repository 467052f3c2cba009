/* Where the encoder keeps things in a chunk's scratch, as offsets. */
#pragma once

#include "pipeline/codec/deflate_search.h"

typedef enum { STAGE_DONE, STAGE_PROBE, STAGE_SEARCH } SearchStage;

/* What the first pass leaves for encoder 2's second. */
typedef struct {
    Symbols symbols;
    MatchRules rules;
    Prices prices;
    SearchStage stage;
    uint32_t anchor_count;
} FirstPassNotes;

/* The masks start at 0, and the finished bytes take their place. */
typedef struct {
    size_t out_nbytes; /* the room for either */
    size_t raster;     /* of the chunk's first row, with room before it for the history */
    size_t text_symbols, text_offsets;
    size_t sequences, sequence_counts, token_starts; /* a search reuses these for its phrases */
    size_t notes, anchors;                           /* only in encoder 2 */
    size_t nbytes;
} ChunkLayout;

KERNEL_FN ChunkLayout chunk_layout(const Raster *raster, int32_t row_count) {
    ChunkLayout layout = {0, 0, 0, 0, 0, 0, 0, 0, 0, piece_bound(raster, row_count)};
    if (!raster->deflates)
        return layout;
    bool text = raster->kind == RASTER_TEXT;
    size_t length = (size_t)row_count * raster->row_length;
    size_t history = (size_t)raster->history_rows * raster->row_length;
    size_t segments = segment_count((int32_t)length);
    size_t notes_nbytes = text ? (history + length + 1) * sizeof(uint32_t) : 0;
    layout.out_nbytes = MAX(segments * SEGMENT_MASKS * sizeof(Masks), layout.nbytes);
    size_t packed_nbytes = raster_is_read_in_place(raster) ? 0 : raster->symbol_nbytes; /* of a symbol */
    layout.raster = round_up(layout.out_nbytes + history * packed_nbytes + 32, 32);
    layout.text_symbols = round_up(layout.raster + length * packed_nbytes + 32, 32);
    layout.text_offsets = layout.text_symbols + notes_nbytes;
    layout.sequences = layout.text_offsets + notes_nbytes;
    size_t sequence_count = segments * max_segment_sequences(text);
    size_t phrase_count =
        raster->encoder < 2 ? 0 : (size_t)stretch_count((int32_t)length) * max_stretch_phrases(text);
    layout.sequence_counts = layout.sequences + MAX(sequence_count, phrase_count) * sizeof(uint32_t);
    layout.token_starts = layout.sequence_counts + segments * sizeof(uint32_t);
    layout.nbytes = layout.notes = round_up(layout.token_starts + (segments + 1) * sizeof(uint32_t), 8);
    if (raster->encoder < 2)
        return layout;
    layout.anchors = round_up(layout.notes + sizeof(FirstPassNotes), sizeof(Anchor));
    layout.nbytes =
        layout.anchors + ((history + length) / least_search_step(raster) + END_ANCHORS) * sizeof(Anchor);
    return layout;
}
