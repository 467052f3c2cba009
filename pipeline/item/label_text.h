/* Numbers in the text of labels. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/surface/surface.h"

static inline void put_whole(Buffer *out, const char *before, int64_t number) {
    buffer_puts(out, before);
    buffer_put_whole(out, number, 0, ' ');
}

/* Adding zero takes the sign off -0. */
static inline void put_number(Buffer *out, const char *before, double number) {
    buffer_puts(out, before);
    buffer_put_number(out, number + 0.0);
}

/* As [left, top, width, height]. */
static inline void put_box(Buffer *out, Box box) {
    put_whole(out, "[", box.left);
    put_whole(out, ", ", box.top);
    put_whole(out, ", ", box.right - box.left);
    put_whole(out, ", ", box.bottom - box.top);
    buffer_putc(out, ']');
}
