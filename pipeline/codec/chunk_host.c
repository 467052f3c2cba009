#include "pipeline/codec/chunk_host.h"

#include "pipeline/codec/deflate_host.h"
#include "pipeline/codec/pack_host.h"

#include <isa-l/crc.h>
#include <libdeflate.h>

static void *take(Buffer *buffer, size_t nbytes) {
    buffer_clear(buffer);
    return buffer_extend(buffer, nbytes);
}

/* The text of each 8-bit sample with its space, and the text's length. */
static struct {
    uint8_t text[256][4];
    uint8_t nbytes[256];
} small_samples;

__attribute__((constructor)) static void fill_small_samples(void) {
    for (uint32_t sample = 0; sample < 256; sample++) {
        small_samples.nbytes[sample] = (uint8_t)text_symbol_nbytes(sample);
        text_symbol_put(text_symbol(sample, false), small_samples.nbytes[sample], small_samples.text[sample]);
    }
}

/* The common case by table: each sample stores four bytes and keeps as many as it needs. */
static uint8_t *format_verbatim_row(const Raster *raster, const uint8_t *row, uint8_t *out) {
    size_t count = raster->row_samples;
    size_t per_line = raster->line_samples ? raster->line_samples : count;
    size_t keeps_space = !raster->line_samples;
    for (size_t start = 0; start < count; start += per_line) {
        for (size_t at = start, end = MIN(start + per_line, count); at < end; at++) {
            uint8_t sample = row[at];
            memcpy(out, small_samples.text[sample], 4);
            out += small_samples.nbytes[sample];
        }
        out += keeps_space;
        out[-1] = '\n';
    }
    return out;
}

/* Returns the text's size. With `symbols`, also notes each symbol and its offset. */
static size_t format_rows(const ChunkTask *task, int32_t first_row, uint8_t *text, uint32_t *symbols,
                          uint32_t *offsets) {
    const Raster raster = task->raster;
    const Format format = task->source.format;
    uint8_t *out = text;
    for (int32_t y = first_row; y < task->rows.bottom; y++) {
        const uint8_t *row = surface_row(&task->source, y);
        if (raster.verbatim && !symbols) {
            out = format_verbatim_row(&raster, row, out);
            continue;
        }
        for (uint32_t at = 0; at < raster.row_length; at++) {
            uint32_t symbol = raster_text_symbol(&raster, format, row, at);
            uint32_t nbytes = text_symbol_nbytes(symbol);
            if (symbols) {
                *symbols++ = symbol;
                *offsets++ = (uint32_t)(out - text);
            }
            text_symbol_put(symbol, nbytes, out);
            out += nbytes;
        }
    }
    if (symbols)
        *offsets = (uint32_t)(out - text);
    return (size_t)(out - text);
}

static bool pack_into(const ChunkTask *task, PngFilter filter, int32_t first_row, ChunkScratch *scratch,
                      uint8_t *out) {
    uint8_t *spare = take(&scratch->rows, 2 * (size_t)task->raster.row_length);
    if (spare)
        pack_rows(task, filter, first_row, spare, out);
    return spare != NULL;
}

static bool gather_symbols(const ChunkTask *task, PngFilter filter, ChunkScratch *scratch, Symbols *symbols) {
    const Raster *raster = &task->raster;
    int32_t first_row = chunk_first_row(raster, task->rows);
    symbols->history = (task->rows.top - first_row) * (int32_t)raster->row_length;
    symbols->length = (task->rows.bottom - task->rows.top) * (int32_t)raster->row_length;
    if (raster->kind == RASTER_BINARY && raster->verbatim) {
        symbols->bytes = surface_row(&task->source, task->rows.top);
        return true;
    }
    size_t total = (size_t)symbols->history + (size_t)symbols->length;
    uint8_t *bytes = take(&scratch->raster, total * raster->symbol_nbytes);
    if (!bytes)
        return false;
    if (raster->kind != RASTER_TEXT) {
        symbols->bytes = bytes + symbols->history;
        return pack_into(task, filter, first_row, scratch, bytes);
    }
    uint32_t *notes = take(&scratch->symbols, (2 * total + 1) * sizeof(uint32_t));
    if (!notes)
        return false;
    format_rows(task, first_row, bytes, notes, notes + total);
    symbols->bytes = bytes;
    symbols->text_symbols = notes + symbols->history;
    symbols->text_offsets = notes + total + symbols->history;
    return true;
}

bool encode_chunk(const ChunkTask *task, ChunkScratch *scratch, Piece *piece) {
    const Raster *raster = &task->raster;
    PngFilter filter = pick_chunk_filter(task);
    if (!raster->deflates) {
        bool text = raster->kind == RASTER_TEXT;
        uint32_t nbytes = text ? (uint32_t)format_rows(task, task->rows.top, task->scratch, NULL, NULL)
                               : (uint32_t)(task->rows.bottom - task->rows.top) * raster->row_length;
        *piece = (Piece){nbytes, nbytes, 0};
        return text || pack_into(task, filter, task->rows.top, scratch, task->scratch);
    }
    Symbols symbols = {0};
    if (!gather_symbols(task, filter, scratch, &symbols))
        return false;
    const uint8_t *raw = symbols.bytes + symbol_offset(&symbols, 0);
    piece->raw_nbytes = symbols_nbytes(&symbols);
    piece->checksum = raster->kind == RASTER_PNG ? libdeflate_adler32(1, raw, piece->raw_nbytes)
                                                 : crc32_gzip_refl(0, raw, piece->raw_nbytes);
    MatchRules rules = match_rules(raster, filter);
    piece->nbytes = (uint32_t)deflate_raster(&symbols, &rules, &scratch->sequences, task->scratch);
    return piece->nbytes > 0;
}

void chunk_scratch_free(ChunkScratch *scratch) {
    buffer_free(&scratch->raster);
    buffer_free(&scratch->rows);
    buffer_free(&scratch->symbols);
    buffer_free(&scratch->sequences);
}
