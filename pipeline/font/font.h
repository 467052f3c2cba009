/* TrueType and OpenType fonts. FreeType reads the outlines and HarfBuzz picks and places the glyphs, both in
 * the font's own whole units, with y upwards; neither scales, hints or draws. All threads may share a Font.
 */
#pragma once

#include "pipeline/base/buffer.h"

typedef struct Font Font;

/* A move if `degree` is 0, else a line or Bezier curve through that many points. Contours close by
 * themselves.
 */
typedef struct {
    int degree;
    double x[3], y[3];
} GlyphStep;

typedef struct {
    size_t count;
    GlyphStep steps[];
} GlyphOutline;

/* Copies the bytes. `name` is for messages. NULL on an error. */
Font *font_open(const void *bytes, size_t nbytes, const char *name, Error *error);
void font_close(Font *font);
const char *font_name(const Font *font);
double font_em(const Font *font);
/* From one baseline to the next. */
double font_line_height(const Font *font);
/* Read when first asked for, and kept with the font. NULL on an error. */
const GlyphOutline *font_outline(const Font *font, uint32_t glyph, Error *error);
struct hb_font_t *font_shaper(const Font *font);
