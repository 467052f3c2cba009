#pragma once

#include "ops/core/brush.h"
#include "ops/core/estimates.h"
#include "pipeline/base/exact_math.h"
#include "pipeline/base/philox.h"

typedef struct {
    uint64_t seed;
    double spread, maxval;
    /* For estimates: a sample is a whole base, the input's or `middle`, plus floor(change + fraction). */
    float rough_spread, fraction;
    int32_t middle;
    bool gaussian, adds, mono;
} NoiseArgs;

KERNEL_FN double open_fraction(uint32_t word) {
    return ((double)word + 0.5) * 0x1p-32;
}

KERNEL_FN int32_t noisy_sample(const NoiseArgs *noise, int32_t under, double offset) {
    double level = (noise->adds ? under : noise->maxval / 2) + noise->spread * offset + 0.5;
    return (int32_t)CLAMP(level, 0.0, noise->maxval);
}

KERNEL_FN double uniform_offset(uint32_t word) {
    return 2 * open_fraction(word) - 1;
}

/* The Box-Muller transform: its cosine's side with one quarter turn, and its sine's with none. */
KERNEL_FN double gaussian_offset(uint32_t radius_word, uint32_t angle_word, int quarter_turns) {
    return normal_radius(open_fraction(radius_word)) *
           exact_sine(360 * open_fraction(angle_word), quarter_turns);
}

/* What that adds to a sample's base, or IN_DOUBT. */
KERNEL_FN int32_t estimate_gaussian_change(const NoiseArgs *noise, uint32_t radius_word, uint32_t angle_word,
                                           int quarter_turns) {
    float size = noise->rough_spread * estimate_normal_radius(radius_word);
    float wave = estimate_cosine(quarter_turns ? angle_word : angle_word - QUARTER_TURN);
    return sure_floor(size * wave + noise->fraction, size * (COSINE_ERROR + RADIUS_ERROR));
}

KERNEL_FN int32_t gaussian_sample(const NoiseArgs *noise, int32_t under, uint32_t radius_word,
                                  uint32_t angle_word, int quarter_turns) {
    /* A launch on the CPU keeps to the exact way, and so checks the estimates. */
#ifdef __CUDACC__
    int32_t change = estimate_gaussian_change(noise, radius_word, angle_word, quarter_turns);
    if (change != IN_DOUBT)
        return CLAMP((noise->adds ? under : noise->middle) + change, 0, (int32_t)noise->maxval);
#endif
    return noisy_sample(noise, under, gaussian_offset(radius_word, angle_word, quarter_turns));
}

KERNEL_FN Color shade_noise(const void *args, const Brush *brush, int32_t x) {
    const NoiseArgs *noise = (const NoiseArgs *)args;
    PhiloxWords counter = {(uint32_t)x, (uint32_t)brush->y, 0, 0};
    PhiloxWords words = philox(counter, noise->seed);
    Color color = noise->adds ? brush_load(brush, x) : color_gray(0);
    bool mono = noise->mono;
    if (!noise->gaussian) {
        color.r = noisy_sample(noise, color.r, uniform_offset(words.a));
        color.g = noisy_sample(noise, color.g, uniform_offset(mono ? words.a : words.b));
        color.b = noisy_sample(noise, color.b, uniform_offset(mono ? words.a : words.c));
        return color;
    }
    color.r = gaussian_sample(noise, color.r, words.a, words.b, 1);
    if (brush->layout.type != IMAGE_RGB)
        return color_with_alpha(color_gray(color.r), color.a);
    color.g = gaussian_sample(noise, color.g, words.a, words.b, mono);
    color.b = gaussian_sample(noise, color.b, mono ? words.a : words.c, mono ? words.b : words.d, 1);
    return color;
}

KERNEL_FN void noise_row(const void *args, const Brush *brush) {
    brush_shade(brush, shade_noise, args);
}

void noise_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch);
