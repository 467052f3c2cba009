/* SHA-256's compression of whole blocks, of a message to each lane of a vector. For x86-64 with AVX2. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HASH_LANES = 16, HASH_BLOCK_NBYTES = 64, HASH_STATE_WORDS = 8 };

typedef struct {
    _Alignas(64) uint32_t state[HASH_STATE_WORDS][HASH_LANES];
    const uint8_t *bytes[HASH_LANES]; /* all are readable, used or not */
    size_t count;
} HashLanes;

void hash_lanes_add_blocks(HashLanes *lanes, size_t nbytes);
