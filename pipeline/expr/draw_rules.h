/* From a draw's place in the job to its number; see "Draws" in docs/sweeps.md. Part of the output format. */
#pragma once

#include "pipeline/base/exact_math.h"
#include "pipeline/base/philox.h"

/* The item's part of a draw's key and counter. */
typedef struct {
    uint64_t seed;
    uint32_t index;
} DrawKey;

/* No normal draw lies this many deviations from its mean. */
#define MOST_DEVIATIONS 9.0

KERNEL_FN PhiloxWords draw_counter(DrawKey key, uint32_t repetition, uint64_t site) {
    PhiloxWords counter = {key.index, repetition, (uint32_t)site, (uint32_t)(site >> 32)};
    return counter;
}

KERNEL_FN uint64_t draw_first_bits(PhiloxWords words) {
    return (uint64_t)words.b << 32 | words.a;
}

KERNEL_FN uint64_t draw_second_bits(PhiloxWords words) {
    return (uint64_t)words.d << 32 | words.c;
}

/* In [0, 1). */
KERNEL_FN double draw_fraction(uint64_t bits) {
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

/* draw_below in products that vectors have. */
KERNEL_FN int64_t draw_below_few(uint64_t bits, uint32_t count) {
    return (int64_t)(((bits >> 32) * count + ((bits & UINT32_MAX) * count >> 32)) >> 32);
}

KERNEL_FN double draw_deviations(uint64_t first, uint64_t second) {
    return normal_radius(1 - draw_fraction(first)) * exact_sine(360 * draw_fraction(second), 1);
}
