#pragma once

#include "pipeline/inspect/sheet_canvas.h"

typedef struct {
    const char *folder;
    uint64_t wanted;   /* images */
    const char *avoid; /* a path that the manifest must not list; may be NULL */
    bool draws_labels;
    Pool *pool;
    const Reporter *reporter;
} SheetOptions;

/* Writes a PNG of captioned thumbnails, and says how many. An image that cannot be read leaves a gap and a
 * warning, and it fails if none can. */
bool write_sheet(const SheetOptions *options, Writer out, size_t *count, Error *error);
