/* The CPU's painter for shapes that have chords. */
#pragma once

#include "ops/core/chords.h"
#include "ops/core/cpu_kernel.h"

/* A MarkPainter's work. Marks that have no chords go to `otherwise`. */
size_t paint_by_chords(const Mark *marks, size_t count, const uint64_t *args, const Surface *target, Box box,
                       ChordFinder *find_chords, BrushRows *otherwise);

/* A BrushRows, for a shape that has chords. */
void paint_rows_by_chords(const void *args, const Brush *brush, int32_t bottom, ptrdiff_t pitch,
                          ChordFinder *find_chords);
