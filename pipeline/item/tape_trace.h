#pragma once

#include "pipeline/item/tape_builder.h"

/* The value at one pixel of each term, by its number. `pixel` is the direct input's. NULL on an error. */
const double *builder_trace(TapeBuilder *builder, TapeContext context, int32_t x, int32_t y,
                            const int32_t *pixel);
/* Whether a result at a corner of the image is made of an exp or a power that is too large, and so counts as
 * 0. */
bool builder_overflows(TapeBuilder *builder, Format image, const Value *results, int result_count);
/* Turns each slow step that follows from one sample of the pixel alone, as a tone curve's does, into a
 * lookup. Only builder_finish may follow. */
bool builder_tabulate(TapeBuilder *builder, Format input);
