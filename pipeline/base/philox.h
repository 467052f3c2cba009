/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): four random words from a counter and a key. */
#pragma once

#include "pipeline/base/portable.h"

typedef struct {
    uint32_t a, b, c, d;
} PhiloxWords;

KERNEL_FN PhiloxWords philox(PhiloxWords counter, uint64_t key) {
    uint32_t key_low = (uint32_t)key;
    uint32_t key_high = (uint32_t)(key >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
    for (int pass = 0; pass < 10; pass++) {
        uint64_t first = (uint64_t)0xD2511F53U * counter.a;
        uint64_t second = (uint64_t)0xCD9E8D57U * counter.c;
        counter.a = (uint32_t)(second >> 32) ^ counter.b ^ key_low;
        counter.b = (uint32_t)second;
        counter.c = (uint32_t)(first >> 32) ^ counter.d ^ key_high;
        counter.d = (uint32_t)first;
        key_low += 0x9E3779B9U;
        key_high += 0xBB67AE85U;
    }
    return counter;
}
