/* SHA-256 of several messages at once, one to each lane of a vector. One message is serial, and the
 * processor's SHA instructions then wait for each other. */
#pragma once

#include "pipeline/base/io.h"
#include "pipeline/base/sha256.h"
#include "pipeline/base/sha256_blocks.h"

/* Fewer messages are quicker one by one. */
enum { LEAST_HASH_LANES = 6 };

typedef struct {
    Hasher *hasher;
    Parts parts;
    size_t done; /* of the first part */
} HashInput;

/* On this processor. */
bool hash_lanes_pay(void);
/* hasher_add for each part of each input. Uses the inputs up. */
void hashers_add(HashInput *inputs, size_t count);
