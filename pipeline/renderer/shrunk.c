#include "pipeline/renderer/shrunk.h"

#include "pipeline/renderer/band_size.h"

#include <stdlib.h>

enum { LEAST_SHRINKAGE = 8, IMAGE_ALIGNMENT = 64 };

static void list_images(Shrunk *shrunk, const Slice *slice, size_t room) {
    const Item *item = slice->item;
    for (uint32_t sink = 0; sink < shrunk->count; sink++) {
        const SceneOp *input = &item->scene.ops[item->job->sinks[sink].input];
        Rows rows = slice->rows[sink];
        if (rows.top >= rows.bottom || item->job->sinks[sink].role != SINK_IMAGE || input->format.height == 1)
            continue;
        Rows read = chunk_source_rows(&item->outputs[sink].raster, rows);
        Surface image = surface_make(NULL, input->format, read.top, read.bottom);
        size_t nbytes = round_up(surface_nbytes(&image), IMAGE_ALIGNMENT);
        size_t whole_nbytes = format_row_nbytes(input->format) * (size_t)input->format.height;
        if (input->peak_nbytes / LEAST_SHRINKAGE < whole_nbytes || shrunk->nbytes + nbytes > room)
            continue;
        shrunk->images[sink] = image;
        shrunk->nbytes += nbytes;
    }
}

bool shrunk_find(Shrunk *shrunk, Lane *lane, const Slice *slice, Error *error) {
    const Sizing *sizing = &lane->device->sizing;
    *shrunk = (Shrunk){.count = lane->device->plan.output_count};
    if (slice->arrays)
        return true;
    shrunk->images = calloc(shrunk->count, sizeof *shrunk->images);
    shrunk->rows = calloc(shrunk->count, sizeof *shrunk->rows);
    if (!shrunk->images || !shrunk->rows)
        return fail_memory(error);
    list_images(shrunk, slice,
                MAX(sizing->has_spare_lanes ? sizing->memory / 2 : lane->batch_nbytes, MIB(1)));
    if (!shrunk->nbytes || size_bands(lane, slice, shrunk->rows).least_nbytes <= lane->batch_nbytes)
        shrunk_free(shrunk);
    for (uint32_t sink = 0; sink < shrunk->count; sink++)
        shrunk->rows[sink] = shrunk->images[sink].rows;
    return true;
}

bool shrunk_allocate(Shrunk *shrunk, Error *error) {
    uint8_t *next = shrunk->pixels = malloc(shrunk->nbytes);
    if (!next)
        return fail_memory(error);
    for (Surface *image = shrunk->images; image < shrunk->images + shrunk->count; image++) {
        image->pixels = next;
        next += round_up(surface_nbytes(image), IMAGE_ALIGNMENT);
    }
    return true;
}

void shrunk_free(Shrunk *shrunk) {
    free(shrunk->images);
    free(shrunk->rows);
    free(shrunk->pixels);
    *shrunk = (Shrunk){0};
}
