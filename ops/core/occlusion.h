/* Where shapes lie many deep, most are hidden. Going from the last mark to the first, with a bit for each
 * pixel that no later mark has covered whole, finds the ones that are not. */
#pragma once

#include "ops/core/chords.h"

typedef struct {
    uint32_t number;
    Box part; /* holds all of the mark that shows */
} ShownMark;

/* The marks that may show in `box`, last first, for the caller to free; `count` becomes theirs. NULL if
 * looking would not pay or memory is short, so all must be painted. */
ShownMark *find_shown_marks(const Mark *marks, size_t *count, const uint64_t *args, Box box,
                            ChordFinder *find_chords);
