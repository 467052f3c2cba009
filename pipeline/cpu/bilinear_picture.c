/* A run of pixels at a time, a vector lane apiece: their places in the picture, the pixels around those, and
 * the mix. */
#include "pipeline/cpu/bilinear_picture.h"

#include "ops/core/constant_layout.h"
#include "ops/core/pixel_pairs.h"
#include "pipeline/base/isa.h"

#include <string.h>

enum { RUN = 32, WHOLE = 256 * 256 };

#define EACH_PIXEL LANE_LOOP for (ptrdiff_t i = 0; i < RUN; i++)

/* Along one axis: each pixel's two taps, and the weight of the second in 256ths. */
typedef struct {
    _Alignas(64) int32_t first[RUN], second[RUN];
    uint32_t share[RUN];
} Taps;

typedef struct {
    Taps across, down;
    uint32_t pairs[2][RUN * MOST_PAIR_WORDS]; /* of the upper and the lower row */
} Run;

/* As tent_at and picture_place do, in doubles, which hold these whole numbers exactly. */
KERNEL_FN void find_taps(const PicturePaint *paint, int axis, int32_t left, int32_t y, int32_t side,
                         Taps *restrict taps) {
    double wholes[RUN];
    EACH_PIXEL {
        Point at = picture_position(paint, left + (int32_t)i, y);
        double peak = floor((axis ? at.y : at.x) * 256 + 0.5);
        peak = peak > -0x1p50 ? MIN(peak, 0x1p50) : -0x1p50;
        wholes[i] = floor(peak / 256);
        taps->share[i] = (uint32_t)(int32_t)(peak - wholes[i] * 256);
    }
    if (paint->tiles) {
        EACH_PIXEL {
            int32_t first = taps->first[i] = (int32_t)(wholes[i] - floor(wholes[i] / side) * side);
            taps->second[i] = first + 1 < side ? first + 1 : 0;
        }
    } else {
        EACH_PIXEL {
            int32_t first = (int32_t)CLAMP(wholes[i], -1.0, side - 1.0);
            taps->first[i] = MAX(first, 0);
            taps->second[i] = MIN(first + 1, side - 1);
        }
    }
}

KERNEL_FN void gather_pairs(const Surface *picture, Run *restrict run, Layout layout) {
    const uint8_t *pixels = surface_row(picture, 0);
    ptrdiff_t pitch = picture->pitch;
    ptrdiff_t nbytes = layout.pixel_nbytes;
    size_t pair_nbytes = 4 * (size_t)pair_words(layout);
    int32_t inner_end = picture->format.width - 3;
    for (ptrdiff_t i = 0; i < RUN; i++) {
        int32_t left = run->across.first[i];
        int32_t right = run->across.second[i];
        UNROLL
        for (int lower = 0; lower < 2; lower++) {
            const uint8_t *row = pixels + (lower ? run->down.second : run->down.first)[i] * pitch;
            uint8_t *pair = (uint8_t *)(run->pairs[lower] + i * pair_words(layout));
            if (left < right && left < inner_end) {
                memcpy(pair, row + left * nbytes, pair_nbytes);
            } else {
                memset(pair, 0, pair_nbytes);
                memcpy(pair, row + left * nbytes, (size_t)nbytes);
                memcpy(pair + nbytes, row + right * nbytes, (size_t)nbytes);
            }
        }
    }
}

KERNEL_FN uint32_t corner_sample(const Run *run, ptrdiff_t i, int corner, int channel, Layout layout) {
    return (uint32_t)pair_sample(run->pairs[corner / 2] + i * pair_words(layout),
                                 corner % 2 * layout.channels + channel, layout);
}

KERNEL_FN uint32_t corner_weight(const Run *run, ptrdiff_t i, int corner) {
    uint32_t right = run->across.share[i];
    uint32_t lower = run->down.share[i];
    return (corner % 2 ? right : 256 - right) * (corner / 2 ? lower : 256 - lower);
}

KERNEL_FN uint32_t weighted_sum(const Run *run, ptrdiff_t i, int channel, Layout layout) {
    uint32_t sum = 0;
    UNROLL
    for (int corner = 0; corner < 4; corner++)
        sum += corner_weight(run, i, corner) * corner_sample(run, i, corner, channel, layout);
    return sum;
}

/* AVX2 converts only signed numbers. */
KERNEL_FN double from_unsigned(uint32_t number) {
    return (int32_t)(number ^ 0x80000000U) + 0x1p31;
}

/* At 8 bits the sum fits in a word. */
KERNEL_FN double sum_by_alpha(const Run *run, ptrdiff_t i, int channel, Layout layout) {
    uint32_t narrow = 0;
    double wide = 0;
    UNROLL
    for (int corner = 0; corner < 4; corner++) {
        uint32_t weight =
            corner_weight(run, i, corner) * corner_sample(run, i, corner, layout.channels - 1, layout);
        uint32_t sample = corner_sample(run, i, corner, channel, layout);
        narrow += weight * sample;
        wide += from_unsigned(weight) * (int32_t)sample;
    }
    return layout.sample == SAMPLE_U8 ? from_unsigned(narrow) : wide;
}

KERNEL_FN void mix_run(const Surface *picture, Run *restrict run, Planes *restrict planes, ptrdiff_t first,
                       Layout layout) {
    gather_pairs(picture, run, layout);
    int last = layout.channels - 1;
    EACH_PIXEL {
        uint32_t seen = weighted_sum(run, i, last, layout);
        double share = 1 / from_unsigned(MAX(seen, 1U));
        (layout.alpha ? planes->a : planes->channels[last])[first + i] =
            (int32_t)((seen + WHOLE / 2) / WHOLE);
        UNROLL
        for (int channel = 0; channel < last; channel++)
            planes->channels[channel][first + i] =
                layout.alpha ? weighted_mean(sum_by_alpha(run, i, channel, layout), share)
                             : (int32_t)((weighted_sum(run, i, channel, layout) + WHOLE / 2) / WHOLE);
    }
}

KERNEL_FN void sample_row_body(const PicturePaint *paint, const Surface *picture, Box row,
                               Planes *restrict planes) {
    Run run;
    for (int32_t left = row.left; left < row.right; left += RUN) {
        find_taps(paint, 0, left, row.top, picture->format.width, &run.across);
        find_taps(paint, 1, left, row.top, picture->format.height, &run.down);
        WITH_CONSTANT_LAYOUT(picture->format.layout, mix_run, picture, &run, planes, left - row.left)
    }
}

ISA_CLONES(sample_row, (const PicturePaint *paint, const Surface *picture, Box row, Planes *planes),
           (paint, picture, row, planes))

void bilinear_picture_row(const PicturePaint *paint, const Surface *picture, Box row, Planes *planes) {
    sample_row(paint, picture, row, planes);
}
