/* Most shapes differ from the one before in some numbers alone. So the text of one is a stencil for those
 * that follow, with a hole at each such number. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/base/number_text.h"

enum { MAX_STENCIL_HOLES = 32 };

typedef struct {
    uint32_t record_offset, record_nbytes; /* a gray is stored three times */
    uint32_t text_start, text_end;
} StencilHole;

typedef struct {
    const uint8_t *record;
    size_t record_nbytes;
    size_t text_start; /* in the buffer, whose end is the text's */
    size_t hole_count;
    StencilHole holes[MAX_STENCIL_HOLES]; /* in the order of the text */
} Stencil;

/* A double, or by any other size a sample. */
static inline char *put_stored_number(char *to, const uint8_t *stored, size_t nbytes) {
    int32_t sample;
    double number;
    if (nbytes != sizeof number) {
        memcpy(&sample, stored, sizeof sample);
        return put_sample_text(to, sample);
    }
    memcpy(&number, stored, sizeof number);
    return put_number_text(to, number);
}

/* Adds ", " and the text of each of the next few records before `end` that fit. Returns their size. */
size_t stencil_put_followers(const Stencil *stencil, const uint8_t *end, Buffer *out);
