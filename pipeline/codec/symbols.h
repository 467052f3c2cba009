/* A chunk's raster in memory, as the matchers see it. */
#pragma once

#include "pipeline/codec/png_filter.h"

/* Negative places, down to -history, are the rows above the chunk. */
typedef struct {
    const uint8_t *bytes;
    const uint32_t *text_symbols; /* NULL in a binary raster, whose symbols are its bytes */
    const uint32_t *text_offsets; /* where each one starts in `bytes`, and where the last ends */
    int32_t length, history;
} Symbols;

KERNEL_FN int32_t symbol_offset(const Symbols *symbols, int32_t at) {
    return symbols->text_offsets ? (int32_t)symbols->text_offsets[at] : at;
}

KERNEL_FN uint32_t symbols_nbytes(const Symbols *symbols) {
    return (uint32_t)(symbol_offset(symbols, symbols->length) - symbol_offset(symbols, 0));
}

/* How one chunk is matched. All but `encoder` count symbols, and a distance of 0 is unused. */
typedef struct {
    uint16_t distances[CANDIDATE_COUNT]; /* where the first pass looks */
    uint32_t shortest_run;
    uint32_t pixel_length, row_length;
    uint32_t step;           /* between the places where the search looks: a pixel, or a sample of text */
    uint32_t lead;           /* before a row's first pixel */
    uint32_t other_distance; /* what the search tries besides a pixel and a row back */
    uint32_t gray_distance;  /* at which a gray pixel kept as 16-bit RGB repeats itself */
    uint32_t encoder;
    bool is_filtered, is_thorough;
} MatchRules;

/* Two text symbols are at least the three bytes that DEFLATE asks for. */
enum { SHORTEST_TEXT_RUN = 2, SHORTEST_BINARY_RUN = 3, SHORTEST_FILTERED_RUN = 6, SHORT_ROW = 512 };

/* Residuals are cheap as literals, so a run must be longer to pay. Most are zeros, and a long row's run of
 * them costs less from nearby than from the row above, even if that one is longer. */
KERNEL_FN void match_residuals(MatchRules *rules) {
    UNROLL
    for (uint32_t k = CANDIDATE_COUNT - 1; k > 0; k--)
        rules->distances[k] =
            rules->row_length > SHORT_ROW ? (uint16_t)(k * rules->pixel_length) : rules->distances[k - 1];
    rules->distances[0] = 1;
    rules->other_distance = 1;
    rules->shortest_run = SHORTEST_FILTERED_RUN;
    rules->is_filtered = true;
}

KERNEL_FN MatchRules match_rules(const Raster *raster, PngFilter filter) {
    bool text = raster->kind == RASTER_TEXT;
    MatchRules rules;
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++)
        rules.distances[k] = raster->distances[k];
    rules.shortest_run = text ? SHORTEST_TEXT_RUN : SHORTEST_BINARY_RUN;
    rules.pixel_length = text ? raster->channels : raster_pixel_nbytes(raster);
    rules.row_length = raster->row_length;
    rules.step = text ? 1 : rules.pixel_length;
    rules.lead = raster->kind == RASTER_PNG;
    rules.other_distance = raster->line_samples;
    rules.gray_distance = raster->encoder >= 2 && rules.pixel_length >= 6 ? 2 : 0;
    rules.encoder = raster->encoder;
    rules.is_filtered = rules.is_thorough = false;
    if (filter != PNG_FILTER_NONE && filter != PNG_FILTER_BY_ROW)
        match_residuals(&rules);
    if (rules.gray_distance)
        rules.distances[CANDIDATE_COUNT - 1] = (uint16_t)rules.gray_distance;
    return rules;
}

/* No chunk's MatchRules has a shorter `step`. */
KERNEL_FN uint32_t least_search_step(const Raster *raster) {
    if (raster->kind == RASTER_TEXT)
        return 1;
    return raster->kind == RASTER_BINARY && raster->sample_bits == 16 ? 2 : raster_pixel_nbytes(raster);
}

/* Where a pixel starts, or in text a sample. */
typedef struct {
    int32_t at, row_end;
} PixelPlace;

KERNEL_FN PixelPlace skip_row_lead(const MatchRules *rules, PixelPlace place) {
    PixelPlace in_next_row = {place.at + (int32_t)rules->lead, place.row_end + (int32_t)rules->row_length};
    return place.at == place.row_end ? in_next_row : place;
}

KERNEL_FN PixelPlace next_pixel(const MatchRules *rules, PixelPlace place) {
    place.at += (int32_t)rules->step;
    return skip_row_lead(rules, place);
}

/* The first at or after `at`. */
KERNEL_FN PixelPlace pixel_from(const Symbols *symbols, const MatchRules *rules, int32_t at) {
    uint32_t column = (uint32_t)(at + symbols->history) % rules->row_length;
    int32_t row_start = at - (int32_t)column;
    uint32_t pixels = (MAX(column, rules->lead) - rules->lead + rules->step - 1) / rules->step;
    PixelPlace place = {row_start + (int32_t)(rules->lead + pixels * rules->step),
                        row_start + (int32_t)rules->row_length};
    return skip_row_lead(rules, place);
}

/* In bytes. */
typedef struct {
    uint32_t nbytes, distance;
} Match;

/* How far back a match at this offset may lie. */
KERNEL_FN uint32_t match_reach(const Symbols *symbols, int32_t offset) {
    return (uint32_t)MIN(offset - symbol_offset(symbols, -symbols->history), (int32_t)DEFLATE_WINDOW);
}
