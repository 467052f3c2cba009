/* A key is a place along a row in its high half, and what lies there in its low half. */
#pragma once

#include "pipeline/base/portable.h"

#include <string.h>

/* Up to this many keys are sorted with no spare room. */
enum { SMALL_SORT = 48 };

KERNEL_FN uint64_t make_key(int32_t place, uint32_t what) {
    return (uint64_t)place << 32 | what;
}

KERNEL_FN int32_t key_place(uint64_t key) {
    return (int32_t)(key >> 32);
}

/* By places, which are at most `most`. */
static inline void radix_sort(uint64_t *keys, uint64_t *spare, uint32_t count, int32_t most) {
    for (int shift = 32; most; shift += 8, most >>= 8) {
        uint32_t starts[257] = {0};
        for (uint32_t i = 0; i < count; i++)
            starts[(keys[i] >> shift & 255) + 1]++;
        for (int digit = 0; digit < MIN(most, 255); digit++)
            starts[digit + 1] += starts[digit];
        for (uint32_t i = 0; i < count; i++)
            spare[starts[keys[i] >> shift & 255]++] = keys[i];
        memcpy(keys, spare, count * sizeof *keys);
    }
}

KERNEL_FN void sort_keys(uint64_t *keys, uint64_t *spare, uint32_t count, int32_t most) {
    if (count > SMALL_SORT) {
        radix_sort(keys, spare, count, most);
        return;
    }
    for (uint32_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        uint32_t place = i;
        for (; place && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}
