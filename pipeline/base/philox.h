/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): four random words from a counter and a key. */
#pragma once

#include "pipeline/base/portable.h"

#define PHILOX_FACTOR_A 0xD2511F53U
#define PHILOX_FACTOR_C 0xCD9E8D57U
#define PHILOX_STEP_LOW 0x9E3779B9U
#define PHILOX_STEP_HIGH 0xBB67AE85U
enum { PHILOX_ROUNDS = 10 };

typedef struct {
    uint32_t a, b, c, d;
} PhiloxWords;

KERNEL_FN PhiloxWords philox(PhiloxWords counter, uint64_t key) {
    uint32_t key_low = (uint32_t)key;
    uint32_t key_high = (uint32_t)(key >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
    for (int pass = 0; pass < PHILOX_ROUNDS; pass++) {
        uint64_t first = (uint64_t)PHILOX_FACTOR_A * counter.a;
        uint64_t second = (uint64_t)PHILOX_FACTOR_C * counter.c;
        counter.a = (uint32_t)(second >> 32) ^ counter.b ^ key_low;
        counter.b = (uint32_t)second;
        counter.c = (uint32_t)(first >> 32) ^ counter.d ^ key_high;
        counter.d = (uint32_t)first;
        key_low += PHILOX_STEP_LOW;
        key_high += PHILOX_STEP_HIGH;
    }
    return counter;
}

#ifndef __CUDACC__
enum { PHILOX_SERIES_LENGTH = 256 };

typedef struct {
    _Alignas(64) uint32_t words[4][PHILOX_SERIES_LENGTH];
} PhiloxSeries;

/* philox() of `count` counters, each a `step` on from the one before, word by word. */
void philox_series(PhiloxWords first, PhiloxWords step, uint64_t key, uint32_t count, PhiloxSeries *series);
/* Just a + (b << 32), for counters whose b counts up. `halves` has room for a multiple of 32. */
void philox_halves(PhiloxWords first, uint64_t key, uint32_t count, uint64_t *halves);
#endif
