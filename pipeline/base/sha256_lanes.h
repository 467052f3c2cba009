/* SHA-256 of several messages at once, one to each lane of a vector. One message is serial, and the
 * processor's SHA instructions then wait for each other. */
#pragma once

#include "pipeline/base/sha256.h"

enum { HASH_LANES = 16 };

typedef struct {
    Hasher *hasher;
    const uint8_t *bytes;
    size_t nbytes;
} HashInput;

/* On this processor. */
bool hash_lanes_pay(void);
/* hasher_add for up to HASH_LANES hashers, which have had no bytes yet. Uses the inputs up. */
void hashers_add(HashInput *inputs, size_t count);
