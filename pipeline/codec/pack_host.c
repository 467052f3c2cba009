#include "pipeline/codec/pack_host.h"

#include "pipeline/base/isa.h"

PngFilter pick_chunk_filter(const ChunkTask *task) {
    if (task->raster.kind != RASTER_PNG)
        return PNG_FILTER_NONE;
    if (task->raster.encoder < 2)
        return PNG_FILTER_BY_ROW;
    FilterCosts costs = {0};
    const ChunkTask own = *task; /* so that the compiler knows it stays the same */
    for (uint32_t sample = 0, count = png_sample_count(task); sample < count; sample++)
        png_add_sample(&own, sample, &costs);
    return png_chunk_filter(task, &costs);
}

/* png_probe_repeats without a branch, for a probe that has 8 bytes of its row to either side. */
KERNEL_FN bool inner_probe_repeats(const uint8_t *pixel, ptrdiff_t pitch, ptrdiff_t step) {
    uint64_t own = load_eight(pixel);
    uint64_t mask = UINT64_MAX >> (64 - 8 * step);
    uint64_t left = (own ^ load_eight(pixel - step)) & mask;
    uint64_t above = (own ^ load_eight(pixel - pitch)) & mask;
    uint64_t above_left = (own ^ load_eight(pixel - pitch - step)) & mask;
    uint64_t above_right = (own ^ load_eight(pixel - pitch + step)) & mask;
    return MIN(MIN(left, above), MIN(above_left, above_right)) == 0;
}

/* Stops probing once the rest cannot change the choice. */
KERNEL_FN PngFilter pick_row_filter(const ChunkTask *task, int32_t y) {
    const Surface *source = &task->source;
    ptrdiff_t step = source->format.layout.pixel_nbytes;
    int32_t width = source->format.width;
    bool inner = y > 0 && (width - 1 - png_probe_column(width, PNG_PROBE_COUNT - 1)) * step >= 8;
    uint32_t repeats = 0;
    for (int32_t probe = 0;
         probe < PNG_PROBE_COUNT && png_row_filter(&task->raster, repeats) != PNG_FILTER_NONE; probe++)
        repeats += inner ? inner_probe_repeats(surface_pixel(source, png_probe_column(width, probe), y),
                                               source->pitch, step)
                         : png_probe_repeats(source, y, probe);
    return png_row_filter(&task->raster, repeats);
}

/* Returns the row's bytes: those in memory if they will do, or else `out`. */
KERNEL_FN const uint8_t *row_bytes(const ChunkTask *task, int32_t y, size_t nbytes, uint8_t *restrict out) {
    const Raster raster = task->raster;
    const Format format = task->source.format;
    const uint8_t *row = surface_row(&task->source, y);
    if (raster.verbatim)
        return row;
    if (raster_only_swaps(&raster, format)) {
        for (size_t at = 0; at < nbytes; at += 2) {
            out[at] = row[at + 1];
            out[at + 1] = row[at];
        }
    } else {
        for (uint32_t at = 0; at < nbytes; at++)
            out[at] = (uint8_t)raster_byte(&raster, format, row, at);
    }
    return out;
}

KERNEL_FN void filter_span(PngFilter filter, const uint8_t *row, const uint8_t *above, size_t nbytes,
                           size_t step, uint8_t *restrict out) {
    for (size_t at = 0; at < nbytes; at++)
        out[at] = (uint8_t)(row[at] - png_predict(filter, (row - step)[at], above[at], (above - step)[at]));
}

/* A last vector that overlaps the one before is quicker than its odd bytes one by one. */
KERNEL_FN void filter_with(PngFilter filter, const uint8_t *row, const uint8_t *above, size_t nbytes,
                           size_t step, uint8_t *restrict out) {
    enum { VECTOR = 64 };
    for (size_t at = 0; at < step; at++)
        out[at] = (uint8_t)(row[at] - png_predict(filter, 0, above[at], 0));
    size_t rest = nbytes - step;
    filter_span(filter, row + step, above + step, rest < VECTOR ? rest : rest / VECTOR * VECTOR, step,
                out + step);
    if (rest > VECTOR)
        filter_span(filter, row + nbytes - VECTOR, above + nbytes - VECTOR, VECTOR, step,
                    out + nbytes - VECTOR);
}

/* A loop for each filter. */
KERNEL_FN void filter_row(PngFilter filter, const uint8_t *row, const uint8_t *above, size_t nbytes,
                          size_t step, uint8_t *out) {
    if (filter == PNG_FILTER_SUB)
        filter_with(PNG_FILTER_SUB, row, above, nbytes, step, out);
    else if (filter == PNG_FILTER_UP)
        filter_with(PNG_FILTER_UP, row, above, nbytes, step, out);
    else if (filter == PNG_FILTER_AVERAGE)
        filter_with(PNG_FILTER_AVERAGE, row, above, nbytes, step, out);
    else
        filter_with(PNG_FILTER_PAETH, row, above, nbytes, step, out);
}

/* The halves of `spare` take turns, so a filtered row's bytes are still there for the next. */
KERNEL_FN void pack_body(const ChunkTask *task, PngFilter chunk_filter, int32_t first_row, uint8_t *spare,
                         uint8_t *out) {
    bool png = task->raster.kind == RASTER_PNG;
    size_t nbytes = task->raster.row_length - png;
    const uint8_t *above = NULL;
    for (int32_t y = first_row; y < task->rows.bottom; y++, out += nbytes) {
        PngFilter filter =
            chunk_filter == PNG_FILTER_BY_ROW ? pick_row_filter(task, y) : png_filter_at(chunk_filter, y);
        if (png)
            *out++ = (uint8_t)filter;
        const uint8_t *row =
            row_bytes(task, y, nbytes, filter == PNG_FILTER_NONE ? out : spare + (y & 1) * nbytes);
        if (filter != PNG_FILTER_NONE) {
            uint8_t *other = spare + (~y & 1) * nbytes;
            if (y == first_row)
                above = y ? row_bytes(task, y - 1, nbytes, other) : memset(other, 0, nbytes);
            filter_row(filter, row, above, nbytes, raster_pixel_nbytes(&task->raster), out);
        } else if (row != out) {
            memcpy(out, row, nbytes);
        }
        above = row;
    }
}

ISA_CLONES(pack, (const ChunkTask *task, PngFilter filter, int32_t first_row, uint8_t *spare, uint8_t *out),
           (task, filter, first_row, spare, out))

void pack_rows(const ChunkTask *task, PngFilter filter, int32_t first_row, uint8_t *spare, uint8_t *out) {
    pack(task, filter, first_row, spare, out);
}
