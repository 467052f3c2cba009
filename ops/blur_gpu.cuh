/* A thread blurs a run of samples along a row or a column, through two windows that slide outwards in
 * registers. So a load serves a whole run, and a multiplication serves the taps on both sides. */
#pragma once

#include "ops/blur.h"
#include "ops/core/gpu_filter.cuh"

enum { BLUR_RUN = 16 };

/* One channel of a row or a column. Places from 0 to `last` are in memory, `stride` bytes apart. */
typedef struct {
    const uint8_t *start;
    int32_t last;
    uint32_t stride;
} SampleLine;

/* A run starts inside the line, so each window can leave it on one side only. */
template <typename Sample> KERNEL_FN uint32_t sample_before(const SampleLine *line, int32_t at) {
    return __ldg((const Sample *)(line->start + (size_t)(uint32_t)MAX(at, 0) * line->stride));
}

template <typename Sample> KERNEL_FN uint32_t sample_after(const SampleLine *line, int32_t at) {
    return __ldg((const Sample *)(line->start + (size_t)(uint32_t)MIN(at, line->last) * line->stride));
}

template <typename Sample>
KERNEL_FN void blur_run(const uint32_t *weights, int32_t radius, const SampleLine *line, int32_t first,
                        uint32_t *sums) {
    uint32_t before[BLUR_TAP_GROUP + BLUR_RUN];
    uint32_t after[BLUR_RUN + BLUR_TAP_GROUP];
    weights += radius;
    UNROLL
    for (int i = 0; i < BLUR_RUN; i++) {
        before[BLUR_TAP_GROUP + i] = after[i] = sample_after<Sample>(line, first + i);
        sums[i] = weights[0] * after[i];
    }
#pragma unroll 3 /* after which the windows are back in the same registers */
    for (int32_t reach = 0; reach < radius; reach += BLUR_TAP_GROUP) {
        UNROLL
        for (int k = 0; k < BLUR_TAP_GROUP; k++) {
            before[BLUR_TAP_GROUP - 1 - k] = sample_before<Sample>(line, first - reach - 1 - k);
            after[BLUR_RUN + k] = sample_after<Sample>(line, first + reach + BLUR_RUN + k);
        }
        UNROLL
        for (int k = 1; k <= BLUR_TAP_GROUP; k++) {
            uint32_t weight = weights[reach + k];
            UNROLL
            for (int i = 0; i < BLUR_RUN; i++)
                sums[i] += weight * (before[BLUR_TAP_GROUP + i - k] + after[i + k]);
        }
        UNROLL
        for (int i = 0; i < BLUR_RUN; i++) {
            before[BLUR_TAP_GROUP + BLUR_RUN - 1 - i] = before[BLUR_RUN - 1 - i];
            after[i] = after[i + BLUR_TAP_GROUP];
        }
    }
}

template <typename Sample>
KERNEL_FN void blur_along_rows(const BlurArgs *blur, const Surface *input, const Surface *target,
                               Share share) {
    int32_t width = target->format.width;
    uint32_t channels = target->format.layout.channels;
    uint32_t per_row = (uint32_t)(width + BLUR_RUN - 1) / BLUR_RUN * channels;
    uint64_t count = (uint64_t)per_row * (uint32_t)(target->rows.bottom - target->rows.top);
    for (uint64_t run = share.number; run < count; run += share.count) {
        int32_t y = target->rows.top + (int32_t)(run / per_row);
        uint32_t channel = (uint32_t)(run % per_row) % channels;
        int32_t left = (int32_t)((uint32_t)(run % per_row) / channels * BLUR_RUN);
        SampleLine line = {surface_row(input, y) + channel * sizeof(Sample), width - 1,
                           (uint32_t)(channels * sizeof(Sample))};
        uint32_t sums[BLUR_RUN];
        blur_run<Sample>(blur_weights(blur), blur->radius, &line, left, sums);
        uint16_t *out = (uint16_t *)surface_pixel(target, left, y) + channel;
        uint32_t gain = blur->gain;
        UNROLL
        for (int i = 0; i < BLUR_RUN; i++)
            if (left + i < width)
                out[(size_t)i * channels] = (uint16_t)round_along_rows(sums[i], gain);
    }
}

template <typename Sample>
KERNEL_FN void blur_down_columns(const BlurArgs *blur, const Surface *input, const Surface *target,
                                 Share share) {
    Rows rows = target->rows;
    uint32_t per_row = (uint32_t)target->format.width * target->format.layout.channels;
    uint64_t count = (uint64_t)per_row * ((uint32_t)(rows.bottom - rows.top + BLUR_RUN - 1) / BLUR_RUN);
    for (uint64_t run = share.number; run < count; run += share.count) {
        int32_t top = rows.top + (int32_t)(run / per_row) * BLUR_RUN;
        size_t column = run % per_row;
        SampleLine line = {input->pixels + 2 * column, input->rows.bottom - 1 - input->rows.top,
                           (uint32_t)input->pitch};
        uint32_t sums[BLUR_RUN];
        blur_run<uint16_t>(blur_weights(blur), blur->radius, &line, top - input->rows.top, sums);
        uint8_t *out = surface_row(target, top) + column * sizeof(Sample);
        uint32_t gain = blur->gain;
        float reciprocal = 0.5F / (float)gain;
        UNROLL
        for (int i = 0; i < BLUR_RUN; i++)
            if (top + i < rows.bottom)
                *(Sample *)(out + i * target->pitch) = (Sample)round_down_columns(sums[i], gain, reciprocal);
    }
}

KERNEL_FN bool blur_share(const void *args, const Surface *inputs, const Surface *target, Share share) {
    const BlurArgs *blur = (const BlurArgs *)args;
    const Surface input = *inputs;
    if (input.format.layout.alpha)
        return false;
    if (!blur->vertical && input.format.layout.sample == SAMPLE_U8)
        blur_along_rows<uint8_t>(blur, &input, target, share);
    else if (!blur->vertical)
        blur_along_rows<uint16_t>(blur, &input, target, share);
    else if (target->format.layout.sample == SAMPLE_U8)
        blur_down_columns<uint8_t>(blur, &input, target, share);
    else
        blur_down_columns<uint16_t>(blur, &input, target, share);
    return true;
}

template <> constexpr int FILTER_THREAD_PIXELS<KERNEL_OF_blur> = BLUR_RUN;

GPU_FILTER(blur)
