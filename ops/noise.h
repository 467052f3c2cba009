#pragma once

#include "ops/core/brush.h"
#include "pipeline/base/exact_math.h"
#include "pipeline/base/philox.h"

typedef struct {
    uint64_t seed;
    double spread, maxval;
    bool gaussian, adds, mono;
} NoiseArgs;

KERNEL_FN double open_fraction(uint32_t word) {
    return ((double)word + 0.5) * 0x1p-32;
}

KERNEL_FN int32_t noisy_sample(const NoiseArgs *noise, int32_t under, double offset) {
    double level = (noise->adds ? under : noise->maxval / 2) + noise->spread * offset + 0.5;
    return (int32_t)CLAMP(level, 0.0, noise->maxval);
}

KERNEL_FN Color shade_noise(const void *args, const Brush *brush, int32_t x) {
    const NoiseArgs *noise = (const NoiseArgs *)args;
    PhiloxWords counter = {(uint32_t)x, (uint32_t)brush->y, 0, 0};
    PhiloxWords words = philox(counter, noise->seed);
    Color under = noise->adds ? brush_load(brush, x) : color_gray(0);
    double r = 2 * open_fraction(words.a) - 1;
    double g = 2 * open_fraction(words.b) - 1;
    double b = 2 * open_fraction(words.c) - 1;
    if (noise->gaussian) {
        double radius = normal_radius(open_fraction(words.a));
        double degrees = 360 * open_fraction(words.b);
        r = radius * exact_sine(degrees, 1);
        if (!noise->mono) {
            g = radius * exact_sine(degrees, 0);
            b = normal_radius(open_fraction(words.c)) * exact_sine(360 * open_fraction(words.d), 1);
        }
    }
    Color noisy =
        color_make(noisy_sample(noise, under.r, r), noisy_sample(noise, under.g, noise->mono ? r : g),
                   noisy_sample(noise, under.b, noise->mono ? r : b));
    return color_with_alpha(noisy, under.a);
}

KERNEL_FN void noise_row(const void *args, const Brush *brush) {
    brush_shade(brush, shade_noise, args);
}
