#pragma once

#include "pipeline/inspect/sheet_canvas.h"
#include "pipeline/inspect/sheet_sample.h"

/* Writes a PNG of captioned thumbnails. An image that cannot be read leaves a gap and a warning, and it
 * fails if none can. */
bool write_sheet(const char *folder, const SampledImage *images, size_t count, Pool *pool, Writer out,
                 const Reporter *reporter, Error *error);
