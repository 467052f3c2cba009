/* What a search makes of a stretch of a chunk. */
#pragma once

#include "pipeline/codec/deflate_block.h"

enum { STRETCH_LENGTH = 8192 /* in symbols */ };

KERNEL_FN uint32_t stretch_count(int32_t length) {
    return (uint32_t)(length + STRETCH_LENGTH - 1) / STRETCH_LENGTH;
}

/* Some literal bytes, then a match if its length is not 0. */
typedef uint32_t Phrase;

enum { MAX_PHRASE_LITERALS = 255 };

KERNEL_FN Phrase phrase_make(uint32_t literals, uint32_t nbytes, uint32_t distance) {
    return literals | nbytes << 8 | (distance - 1) << 17;
}

/* A phrase covers 3 bytes or more, and a match starts on a symbol of its own unless it continues one. */
KERNEL_FN uint32_t max_stretch_phrases(bool text) {
    return (uint32_t)STRETCH_LENGTH / (text ? 1 : MIN_MATCH) + STRETCH_LENGTH / 32;
}

KERNEL_FN uint32_t phrase_literals(Phrase phrase) {
    return phrase & MAX_PHRASE_LITERALS;
}

KERNEL_FN uint32_t phrase_match_nbytes(Phrase phrase) {
    return phrase >> 8 & 511;
}

KERNEL_FN uint32_t phrase_distance(Phrase phrase) {
    return (phrase >> 17) + 1;
}

KERNEL_FN uint32_t phrase_nbytes(Phrase phrase) {
    return phrase_literals(phrase) + phrase_match_nbytes(phrase);
}

/* Takes one phrase's tokens through a pass and returns where the next starts. */
KERNEL_FN const uint8_t *pass_phrase(Pass pass, DeflateBlock *block, BitWriter *writer, const uint8_t *bytes,
                                     Phrase phrase) {
    for (uint32_t i = 0; i < phrase_literals(phrase); i++)
        pass_literal(pass, block, writer, bytes[i]);
    if (phrase_match_nbytes(phrase)) {
        pass_token(pass, block, writer, length_token(phrase_match_nbytes(phrase)));
        pass_token(pass, block, writer, distance_token(phrase_distance(phrase)));
    }
    return bytes + phrase_nbytes(phrase);
}
