/* Noise a plane at a time. */
#include "ops/noise.h"

#include "pipeline/base/isa.h"

_Static_assert((int)PLANE_LENGTH <= (int)PHILOX_SERIES_LENGTH, "a series serves a plane");

KERNEL_FN void add_uniform(const NoiseArgs *noise, const uint32_t *restrict words, int32_t *restrict samples,
                           int32_t count) {
    for (int32_t i = 0; i < count; i++)
        samples[i] = noisy_sample(noise, samples[i], uniform_offset(words[i]));
}

KERNEL_FN void estimate_changes(const NoiseArgs *noise, const PhiloxSeries *restrict series,
                                Planes *restrict changes, int32_t count) {
    if (noise->mono) {
        for (int32_t i = 0; i < count; i++)
            changes->r[i] = estimate_gaussian_change(noise, series->words[0][i], series->words[1][i], 1);
        return;
    }
    for (int32_t i = 0; i < count; i++) {
        changes->r[i] = estimate_gaussian_change(noise, series->words[0][i], series->words[1][i], 1);
        changes->g[i] = estimate_gaussian_change(noise, series->words[0][i], series->words[1][i], 0);
        changes->b[i] = estimate_gaussian_change(noise, series->words[2][i], series->words[3][i], 1);
    }
}

/* `side` is the channel whose draw this one takes. */
KERNEL_FN void add_gaussian(const NoiseArgs *noise, const PhiloxSeries *series, int side,
                            const int32_t *restrict changes, int32_t *restrict samples, int32_t count) {
    int32_t maxval = (int32_t)noise->maxval;
    int32_t least = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t level = (noise->adds ? samples[i] : noise->middle) + changes[i];
        samples[i] = changes[i] == IN_DOUBT ? samples[i] : CLAMP(level, 0, maxval);
        least = MIN(least, changes[i]);
    }
    if (least != IN_DOUBT)
        return;
    const uint32_t *radius_words = series->words[side & 2];
    const uint32_t *angle_words = series->words[side | 1];
    for (int32_t i = -1; (i = plane_find(changes, i + 1, count, IN_DOUBT)) < count;)
        samples[i] = gaussian_sample(noise, samples[i], radius_words[i], angle_words[i], side != 1);
}

KERNEL_FN void paint_stretch_body(const NoiseArgs *args, const Brush *brush) {
    const NoiseArgs noise = *args;
    PhiloxSeries series;
    Planes planes;
    Planes changes;
    if (!noise.adds)
        planes_fill(&planes, MIN(PLANE_LENGTH, brush->right - brush->left), color_gray(0));
    for (int32_t x = brush->left; x < brush->right; x += PLANE_LENGTH) {
        int32_t count = MIN(PLANE_LENGTH, brush->right - x);
        philox_series((PhiloxWords){(uint32_t)x, (uint32_t)brush->y, 0, 0}, (PhiloxWords){1, 0, 0, 0},
                      noise.seed, (uint32_t)count, &series);
        if (noise.adds)
            planes_load(&planes, count, brush_pixel(brush, x), brush->layout);
        if (noise.gaussian)
            estimate_changes(&noise, &series, &changes, count);
        for (int channel = 0; channel < brush->layout.channels - brush->layout.alpha; channel++) {
            int side = noise.mono ? 0 : channel;
            if (noise.gaussian)
                add_gaussian(&noise, &series, side, changes.channels[side], planes.channels[channel], count);
            else
                add_uniform(&noise, series.words[side], planes.channels[channel], count);
        }
        planes_store(&planes, count, brush_pixel(brush, x), brush->layout);
    }
}

ISA_CLONES(paint_stretch, (const NoiseArgs *noise, const Brush *brush), (noise, brush))

void noise_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    for (; brush->y < bottom; brush->y++, brush->pixels += pitch)
        paint_stretch(args, brush);
}
