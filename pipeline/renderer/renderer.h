/* Turns items into pixels, on the CPU or a GPU. It is the only way to them: files, arrays, `explain` and
 * `sheet` are all its clients.
 *
 * A renderer has a fixed list of outputs. They are either the job's sinks, which come back as encoded pieces,
 * or the images of some ops, which go to arrays in the caller's memory. To get one op's image:
 *
 *     Renderer *renderer = renderer_open(&(RendererSetup){.sample = item, .arrays = {&op, 1}}, error);
 *     Surface image = surface_make(pixels, format, 0, format.height);
 *     renderer_draw(renderer, item, &image, error);
 *
 * Small items go through the back end many at a time. One that does not fit in its share of the memory goes
 * in bands of rows, which idle threads help with. The back end starts when the first item needs it; under
 * `auto` the CPU works while the GPU starts, and takes over if it fails.
 *
 * The threads of its pool, and one other, may call it at once. */
#pragma once

#include "pipeline/plan/batch.h"
#include "pipeline/renderer/sizing.h"

#include <stdatomic.h>

typedef struct Renderer Renderer;

/* What it points to must outlive the renderer. */
typedef struct {
    RendererOptions options;
    const Item *sample;  /* any prepared item */
    uint64_t item_count; /* about how many will be asked for */
    OpList arrays;       /* the ops whose images are the outputs; with no list, the sinks are */
    bool arrays_on_gpu;  /* needs BACKEND_CUDA; otherwise they are in the host's memory */
    Pool *pool;          /* NULL for threads of its own */
    Trace *trace;
    const Reporter *reporter; /* hears of a GPU that is given up; may be NULL */
} RendererSetup;

/* A batch of whole items, or one band of one, whose encoded pieces are ready to be read. */
typedef struct {
    const Slice *slices; /* with the rows that were rendered */
    size_t first, count; /* among the request's slices */
    uint64_t band, band_count;
    bool ends_items;
    uint32_t turn; /* the next piece: they come by slice, then sink, then row. Add to it to move on. */
    const Backend *backend;
    Queue *queue;
    Batch batch;
    const Piece *pieces;
} Rendered;

typedef struct {
    const Slice *slices;
    size_t count;
    /* Gets the batches and bands in order, one at a time, on any thread. After a GPU error, here or before,
     * items may come again from their first band; so empty the rows of a slice's output that is done with. */
    bool (*receive)(void *context, Rendered *rendered, Error *error);
    void *context;
    const atomic_bool *cancelled; /* may be NULL */
    size_t batch_size;            /* 0 for as many slices as fit */
} Request;

Renderer *renderer_open(const RendererSetup *setup, Error *error);
void renderer_close(Renderer *renderer);
/* Starts the back end now, to learn whether it works. */
bool renderer_start(Renderer *renderer, Error *error);
/* Until the back end starts, this steers the choice of it. */
void renderer_expect(Renderer *renderer, double items_left);

/* Returns when all is rendered and received. */
bool renderer_run(Renderer *renderer, const Request *request, Error *error);
/* The same for one item's arrays. Each has its op's format, no gaps between rows, and any run of the rows. */
bool renderer_draw(Renderer *renderer, const Item *item, const Surface *arrays, Error *error);

/* The back end's memory for all of an item's sinks. */
typedef struct {
    size_t whole_nbytes; /* if it went in one batch */
    size_t nbytes;       /* on one lane, as it will go */
    size_t least_nbytes; /* in the thinnest bands */
    uint64_t band_count;
} Footprint;

bool renderer_measure(Renderer *renderer, const Item *item, Footprint *footprint, Error *error);

const RendererSetup *renderer_setup(const Renderer *renderer); /* with the pool filled in */
const ItemCost *renderer_cost(const Renderer *renderer);       /* of the sample */
const Sizing *renderer_sizing(const Renderer *renderer);       /* for the back end that it expects to use */
/* For the items that it is given next. Any back end takes any item, but only a GPU gains by tapes. */
TapingMode renderer_taping(const Renderer *renderer);
/* NULL if the one that was asked for by name has not started. */
const char *renderer_backend_name(const Renderer *renderer);

static inline const ChunkTask *rendered_chunk(const Rendered *rendered) {
    return &rendered->batch.chunks[rendered->batch.chunk_order[rendered->turn]];
}

static inline Piece rendered_piece(const Rendered *rendered) {
    return rendered->pieces[rendered->batch.chunk_order[rendered->turn]];
}

static inline ByteRange rendered_lent(const Rendered *rendered) {
    const Backend *backend = rendered->backend;
    return backend && backend->lend_pieces ? backend->lend_pieces(rendered->queue) : (ByteRange){0};
}

static inline bool rendered_read(const Rendered *rendered, Writer out, Error *error) {
    return rendered->backend->read(rendered->queue, &rendered->batch, rendered->turn, out, error);
}
