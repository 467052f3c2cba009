/* The CPU's quick way from phrases to the bits that pass_phrase would give. They become a flat list of
 * symbols, so that counting and writing are loops without a branch. */
#pragma once

#include "pipeline/codec/deflate_phrase.h"

/* Of the scratch for phrases that cover so many bytes. */
size_t phrase_scratch_nbytes(size_t raw_nbytes);
/* Leaves `out` and returns `to_beat` unless it does better. */
size_t code_phrases(const uint8_t *raw, size_t raw_nbytes, const Phrase *phrases, const Phrase *end,
                    size_t to_beat, void *scratch, uint8_t *out);
