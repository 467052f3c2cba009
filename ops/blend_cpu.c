/* Without alpha all samples are treated alike, so a row is one long gray plane. */
#include "ops/blend.h"

#include "ops/core/plane_compose.h"
#include "pipeline/base/isa.h"

#include <string.h>

/* rescale_sample(a, maxval, b) with no division: the further half keeps the product's floor exact. */
KERNEL_FN int32_t product_of(int32_t a, int32_t b, int32_t maxval) {
    int32_t half = maxval / 2;
    return (int32_t)(((double)a * b + (half + 0.5)) * (1.0 / maxval));
}

KERNEL_FN void combine(BlendArgs blend, int32_t mode, const int32_t *restrict under, int32_t *restrict over,
                       ptrdiff_t count) {
    int32_t maxval = blend.maxval;
    blend.mode = mode;
    for (ptrdiff_t i = 0; i < count; i++) {
        int32_t combined = mode == BLEND_MULTIPLY ? product_of(under[i], over[i], maxval)
                           : mode == BLEND_SCREEN
                               ? maxval - product_of(maxval - under[i], maxval - over[i], maxval)
                               : blend_sample(&blend, under[i], over[i]);
        over[i] = mix_sample(under[i], combined, blend.opacity);
    }
}

KERNEL_FN void blend_plane_body(BlendArgs blend, const int32_t *under, int32_t *over, ptrdiff_t count) {
#pragma GCC unroll 16
    for (int32_t mode = 0; mode <= BLEND_INSTANCES; mode++)
        if (mode == blend.mode)
            combine(blend, mode, under, over, count);
}

ISA_CLONES(blend_plane, (BlendArgs blend, const int32_t *under, int32_t *over, ptrdiff_t count),
           (blend, under, over, count))

/* blend_pixel, a plane at a time. */
static void blend_by_alpha(BlendArgs blend, const Surface *inputs, const Surface *target, int32_t x,
                           int32_t y) {
    int32_t count = MIN(PLANE_LENGTH, target->format.width - x);
    Layout layout = inputs[0].format.layout;
    Layout solid = layout_make(layout.type, layout.maxval, false);
    Planes first;
    Planes second;
    Planes combined;
    Alphas alphas;
    planes_load(&first, count, surface_pixel(&inputs[0], x, y), layout);
    planes_load(&second, count, surface_pixel(&inputs[1], x, y), inputs[1].format.layout);
    uint32_t opacity = blend.opacity;
    blend.opacity = OPAQUE;
    for (int channel = 0; channel < solid.channels; channel++) {
        memcpy(combined.channels[channel], second.channels[channel], (size_t)count * sizeof(int32_t));
        blend_plane(blend, first.channels[channel], combined.channels[channel], count);
    }
    planes_opacity(&first, count, layout, OPAQUE, &alphas);
    planes_compose(&second, &combined, &alphas, count, solid);
    planes_opacity(&second, count, inputs[1].format.layout, opacity, &alphas);
    planes_compose(&first, &second, &alphas, count, layout);
    planes_store(&first, count, surface_pixel(target, x, y), layout);
}

bool blend_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows) {
    Format format = target->format;
    if (inputs[0].format.layout.alpha || inputs[1].format.layout.alpha) {
        for (int32_t y = rows.top; y < rows.bottom; y++)
            for (int32_t x = 0; x < format.width; x += PLANE_LENGTH)
                blend_by_alpha(*(const BlendArgs *)args, inputs, target, x, y);
        return true;
    }
    Layout gray = layout_make(IMAGE_GRAY, format.layout.maxval, false);
    ptrdiff_t sample_count = (ptrdiff_t)format.width * format.layout.channels;
    Planes planes[2];
    for (int32_t y = rows.top; y < rows.bottom; y++) {
        for (ptrdiff_t first = 0; first < sample_count; first += PLANE_LENGTH) {
            ptrdiff_t count = MIN(PLANE_LENGTH, sample_count - first);
            for (size_t i = 0; i < 2; i++)
                planes_load(&planes[i], count, surface_row(&inputs[i], y) + first * gray.pixel_nbytes, gray);
            blend_plane(*(const BlendArgs *)args, planes[0].r, planes[1].r, count);
            planes_store(&planes[1], count, surface_row(target, y) + first * gray.pixel_nbytes, gray);
        }
    }
    return true;
}
