/* Text in a TrueType or OpenType font, as one shape. */
#pragma once

#include "ops/core/op.h"
#include "pipeline/font/font.h"

typedef struct {
    const Font *font;
    const char *text;
    Point at;      /* on the first baseline */
    double height; /* of the em */
    double align;  /* how much of each line lies left of `at`, from 0 to 1 */
} Lettering;

/* Those of any text: the corners of the box round its ink, clockwise from the top left. */
static inline void lettering_add_keypoints(OpContext *context, Point low, Point high) {
    op_add_keypoints(context, (const Point[]){low, {high.x, low.y}, high, {low.x, high.y}}, 4);
}

/* Makes the glyphs the mark's coverage. `field` takes the blame.
 */
bool lettering_draw(OpContext *context, const Lettering *lettering, int field);
