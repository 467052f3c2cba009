/* How pixels become a file's raster, written once for both back ends.
 * The raster is a run of symbols: bytes in a binary file, and samples with their separator in an ASCII one.
 */
#pragma once

#include "pipeline/surface/surface.h"

typedef enum { RASTER_BINARY, RASTER_PNG, RASTER_TEXT } RasterKind;
enum { CANDIDATE_COUNT = 8, DEFLATE_WINDOW = 32768 };

typedef struct {
    uint32_t row_samples;
    uint32_t line_samples;               /* of text; 0 for a line per row */
    uint32_t row_length;                 /* in symbols */
    uint16_t distances[CANDIDATE_COUNT]; /* in symbols, where a match may lie; 0 is unused */
    uint16_t maxval;
    uint8_t kind, channels, sample_bits;
    uint8_t symbol_nbytes; /* at most */
    uint8_t history_rows;  /* how far above its first row a chunk may look for matches */
    bool inverts;          /* ink is 0 in the file */
    bool verbatim;         /* a row's bytes are those in memory */
    bool deflates;
    uint8_t encoder; /* 1 or 2; a PNG that zlib deflates has the first's filters */
} Raster;

/* Whole rows that are encoded together. */
typedef struct {
    Surface source;
    Raster raster;
    Rows rows;
    uint8_t *scratch;
    uint32_t painter; /* where `source` has no pixels: the task that paints them on demand */
} ChunkTask;

/* What a chunk became. The checksum is of the raster: Adler-32 for PNG, else CRC-32. */
typedef struct {
    uint32_t nbytes, raw_nbytes, checksum;
} Piece;

/* Room for a chunk of this size in any form, with a little to spare for wide stores. */
KERNEL_FN size_t deflate_bound(size_t raw_nbytes) {
    return raw_nbytes + raw_nbytes / 1024 + 64;
}

KERNEL_FN size_t piece_bound(const Raster *raster, int32_t row_count) {
    return deflate_bound((size_t)row_count * raster->row_length * raster->symbol_nbytes);
}

KERNEL_FN int32_t chunk_first_row(const Raster *raster, Rows rows) {
    return MAX(rows.top - raster->history_rows, 0);
}

/* A PNG filter reads one row further up. */
KERNEL_FN Rows chunk_source_rows(const Raster *raster, Rows rows) {
    Rows source = {MAX(chunk_first_row(raster, rows) - (raster->kind == RASTER_PNG), 0), rows.bottom};
    return source;
}

KERNEL_FN uint32_t raster_sample(const Raster *raster, Format format, const uint8_t *row, uint32_t at) {
    if (raster->channels != format.layout.channels)
        at /= 3;
    uint32_t sample = format.layout.maxval > 255 ? ((const uint16_t *)(const void *)row)[at] : row[at];
    if (raster->inverts && !(format.layout.alpha && at & 1))
        sample = 1 - sample;
    if (raster->maxval != format.layout.maxval)
        sample = (uint32_t)rescale_sample((int32_t)sample, format.layout.maxval, raster->maxval);
    return sample;
}

KERNEL_FN uint32_t raster_byte(const Raster *raster, Format format, const uint8_t *row, uint32_t at) {
    if (raster->verbatim)
        return row[at];
    if (raster->sample_bits == 8)
        return raster_sample(raster, format, row, at);
    if (raster->sample_bits == 16)
        return raster_sample(raster, format, row, at / 2) >> (at & 1 ? 0 : 8) & 255;
    uint32_t packed = 0;
    for (uint32_t x = 8 * at; x < 8 * at + 8; x++)
        packed = packed << 1 | (x < raster->row_samples ? (uint32_t)(row[x] ^ raster->inverts) : 0);
    return packed;
}

/* Whether a row's bytes are those in memory, with the two of each sample swapped. */
KERNEL_FN bool raster_only_swaps(const Raster *raster, Format format) {
    return raster->sample_bits == 16 && raster->maxval == format.layout.maxval &&
           raster->channels == format.layout.channels;
}

/* The image's rows are the file's, and aligned as a GPU needs them, so it packs no copy. */
KERNEL_FN bool raster_is_read_in_place(const Raster *raster) {
    return raster->kind == RASTER_BINARY && raster->verbatim && raster->row_length % 16 == 0;
}

KERNEL_FN uint32_t raster_pixel_nbytes(const Raster *raster) {
    return MAX((uint32_t)raster->channels * raster->sample_bits / 8, 1U);
}

/* With a line per row, the last sample keeps its space and the line break is a symbol of its own. */
#define TEXT_LINE_BREAK (UINT32_C(1) << 31 | (uint32_t)'\n' << 16)

/* A text symbol: the sample, and its separator in the upper half. */
KERNEL_FN uint32_t text_symbol(uint32_t sample, bool ends_line) {
    return sample | (uint32_t)(ends_line ? '\n' : ' ') << 16;
}

KERNEL_FN uint32_t text_symbol_nbytes(uint32_t symbol) {
    uint32_t sample = symbol & 0xffff;
    return 2U - (symbol >> 31) + (sample >= 10) + (sample >= 100) + (sample >= 1000) + (sample >= 10000);
}

KERNEL_FN void text_symbol_put(uint32_t symbol, uint32_t nbytes, uint8_t *out) {
    uint32_t sample = symbol & 0xffff;
    out[--nbytes] = (uint8_t)(symbol >> 16);
    while (nbytes) {
        out[--nbytes] = (uint8_t)('0' + sample % 10);
        sample /= 10;
    }
}

KERNEL_FN uint32_t raster_text_symbol(const Raster *raster, Format format, const uint8_t *row, uint32_t at) {
    if (at == raster->row_samples)
        return TEXT_LINE_BREAK;
    bool ends_line =
        raster->line_samples && (at + 1 == raster->row_samples || (at + 1) % raster->line_samples == 0);
    return text_symbol(raster_sample(raster, format, row, at), ends_line);
}
