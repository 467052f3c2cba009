/* Writes ops with random values from their field tables alone, so a new op needs no edit here. */
#pragma once

#include "tests/native/support.h"

typedef struct {
    int width, height;
    const char *type;
    int maxval;
    bool alpha;
} Canvas;

/* Appends ", size: ..., type: ..., maxval: ...". */
void put_canvas(Buffer *text, Canvas canvas);
/* Appends ", name: value" for some of the op's fields. Its first choice field takes its choices in turn.
 * The op may refuse the mix; the caller then draws again. A shape may paint with the op `picture`, if that is
 * not NULL. */
void put_random_fields(Buffer *text, const OpSpec *spec, Canvas canvas, int turn, const char *picture,
                       Random *random);
