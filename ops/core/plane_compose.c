#include "ops/core/plane_compose.h"

#include "ops/core/compose.h"
#include "pipeline/base/isa.h"

#include <math.h>
#include <string.h>

/* With a further half on a whole dividend, a product with the reciprocal has the quotient's floor. */
KERNEL_FN void opacity_body(const int32_t *restrict samples, int32_t count, int32_t maxval, uint32_t factor,
                            uint32_t *restrict alphas) {
    int32_t half = maxval / 2;
    double reciprocal = 1.0 / maxval;
    double share = (double)factor / OPAQUE;
    for (int32_t i = 0; i < count; i++) {
        double own = floor(((double)MIN(samples[i], maxval) * OPAQUE + (half + 0.5)) * reciprocal);
        alphas[i] = (uint32_t)(int32_t)floor(own * share + 0.5);
    }
}

ISA_CLONES(opacity,
           (const int32_t *samples, int32_t count, int32_t maxval, uint32_t factor, uint32_t *alphas),
           (samples, count, maxval, factor, alphas))

void planes_opacity(const Planes *colors, int32_t count, Layout layout, uint32_t factor, Alphas *alphas) {
    if (layout.alpha)
        opacity(colors->a, count, layout.maxval, factor, alphas->values);
    for (int32_t i = 0; !layout.alpha && i < count; i++)
        alphas->values[i] = factor;
}

KERNEL_FN void compose_body(Planes *restrict under, const Planes *restrict over,
                            const uint32_t *restrict alphas, int32_t count, Layout layout) {
    int32_t maxval = layout.maxval;
    int32_t least = maxval;
    for (int32_t i = 0; layout.alpha && i < count; i++)
        least = MIN(least, under->a[i]);
    for (int channel = 0; least == maxval && channel < layout.channels - layout.alpha; channel++)
        for (int32_t i = 0; i < count; i++)
            under->channels[channel][i] =
                mix_sample(under->channels[channel][i], over->channels[channel][i], alphas[i]);
    if (least == maxval)
        return;
    /* Over a solid colour these sums are mix_sample's times the maxval, so they round alike. */
    double over_weights[PLANE_LENGTH];
    double under_weights[PLANE_LENGTH];
    for (int32_t i = 0; i < count; i++) {
        over_weights[i] = (double)(int32_t)alphas[i] * maxval;
        under_weights[i] = (double)(OPAQUE - (int32_t)alphas[i]) * under->a[i];
        under->a[i] = (int32_t)floor((over_weights[i] + under_weights[i]) / OPAQUE + 0.5);
    }
    for (int channel = 0; channel + 1 < layout.channels; channel++) {
        int32_t *samples = under->channels[channel];
        for (int32_t i = 0; i < count; i++) {
            double sum = over_weights[i] * over->channels[channel][i] + under_weights[i] * samples[i];
            int32_t mean = (int32_t)floor(sum / MAX(over_weights[i] + under_weights[i], 1.0) + 0.5);
            int32_t kept = samples[i] & -(int32_t)(alphas[i] == 0);
            samples[i] = (mean & -(int32_t)((alphas[i] != 0) & (under->a[i] != 0))) | kept;
        }
    }
}

ISA_CLONES(compose,
           (Planes * under, const Planes *over, const uint32_t *alphas, int32_t count, Layout layout),
           (under, over, alphas, count, layout))

void planes_compose(Planes *under, const Planes *over, const Alphas *alphas, int32_t count, Layout layout) {
    compose(under, over, alphas->values, count, layout);
}

typedef int64_t QuadMask __attribute__((vector_size(sizeof(Quad))));

/* Leaves each mean plus a half. A pixel that comes out clear is black. */
KERNEL_FN void divide_sums(double *sums, ptrdiff_t count, double total, double scale, ptrdiff_t channels) {
    for (ptrdiff_t x = 0; channels == 4 && x < count; x++) {
        Quad sum;
        memcpy(&sum, sums + 4 * x, sizeof sum);
        double weight = MAX(sums[4 * x + 3], 0.25);
        sum = sum * scale / (Quad){weight, weight, weight, total} + 0.5;
        sum = (Quad)((QuadMask)sum & ((Quad){sum[3], sum[3], sum[3], sum[3]} >= 1));
        memcpy(sums + 4 * x, &sum, sizeof sum);
    }
    for (ptrdiff_t x = 0; channels == 2 && x < count; x++) {
        double gray = sums[2 * x] * scale / MAX(sums[2 * x + 1], 0.25) + 0.5;
        sums[2 * x + 1] = sums[2 * x + 1] * scale / total + 0.5;
        sums[2 * x] = sums[2 * x + 1] >= 1 ? gray : 0;
    }
}

KERNEL_FN void means_body(double *restrict sums, ptrdiff_t count, double total, double scale, Layout layout,
                          uint8_t *restrict pixels) {
    ptrdiff_t channels = layout.channels;
    divide_sums(sums, count, total, scale, channels);
    for (ptrdiff_t i = 0; layout.sample == SAMPLE_U8 && i < count * channels; i++)
        pixels[i] = (uint8_t)(int32_t)sums[i];
    for (ptrdiff_t i = 0; layout.sample != SAMPLE_U8 && i < count * channels; i++)
        ((uint16_t *)(void *)pixels)[i] = (uint16_t)(int32_t)sums[i];
}

ISA_CLONES(means, (double *sums, ptrdiff_t count, double total, double scale, Layout layout, uint8_t *pixels),
           (sums, count, total, scale, layout, pixels))

void store_means_by_alpha(double *sums, ptrdiff_t count, double total, double scale, Layout layout,
                          uint8_t *pixels) {
    means(sums, count, total, scale, layout, pixels);
}
