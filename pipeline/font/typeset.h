/* Text to glyphs and their places, a line at a time. */
#pragma once

#include "pipeline/font/font.h"

enum { MAX_TYPESET_NBYTES = 100 * 1000 };

/* In the font's units, from the left end of the first baseline, with y upwards. */
typedef struct {
    uint32_t glyph;
    double x, y;
} PlacedGlyph;

/* Appends to `glyphs`, unless it is NULL. Each line moves left by `align` times its width, and `width` gets
 * the widest line's. A letter that the font lacks is an error. */
bool typeset(const Font *font, const char *text, double align, Buffer *glyphs, double *width, Error *error);
/* In pixels, where the em is `height`. */
bool font_text_width(const Font *font, const char *text, double height, double *width, Error *error);
