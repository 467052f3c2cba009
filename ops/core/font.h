/* The built-in font: printable ASCII on 5 x 9 dots, of which the lowest two rows hold descenders. */
#pragma once

#include "pipeline/base/portable.h"

enum { GLYPH_WIDTH = 5, GLYPH_HEIGHT = 9 };

static inline bool font_has(char letter) {
    return letter >= ' ' && letter <= '~';
}

/* Bit 0 is the top dot. */
uint16_t font_column(char letter, int x);
