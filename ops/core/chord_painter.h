/* The CPU's painter for shapes that have chords. */
#pragma once

#include "ops/core/chords.h"
#include "ops/core/cpu_kernel.h"

/* A MarkPainter's work. Marks that have no chords go to `otherwise`. */
size_t paint_by_chords(const Mark *marks, size_t count, const uint64_t *args, const Surface *target, Box box,
                       ChordFinder *find_chords, BrushRows *otherwise);
