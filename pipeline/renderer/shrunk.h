/* Bands are cut between chunks. After a resize of 12,000 x 12,000 to 256 x 256, the one chunk of the result
 * needs all of the input, and so does the thinnest band. Such an image is first drawn as an array, which can
 * be cut at any row, and only then encoded. */
#pragma once

#include "pipeline/renderer/lanes.h"

typedef struct {
    size_t nbytes;   /* 0 if no image is worth drawing first, and then the rest is NULL */
    Surface *images; /* by sink; the others have no rows */
    Rows *rows;
    uint32_t count;
    uint8_t *pixels;
} Shrunk;

/* The images have no pixels yet. shrunk_free follows either way. */
bool shrunk_find(Shrunk *shrunk, Lane *lane, const Slice *slice, Error *error);
bool shrunk_allocate(Shrunk *shrunk, Error *error);
void shrunk_free(Shrunk *shrunk);
