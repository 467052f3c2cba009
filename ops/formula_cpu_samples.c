/* A run of points at a time, in three loops, of which the first and last vectorise: their places, the samples
 * around those, and the mix. A filter's points lie on pixels, and need only one sample each. */
#include "ops/formula_cpu_samples.h"

#include "ops/core/tape.h"
#include "pipeline/base/isa.h"

enum { RUN = 128 };

typedef struct {
    _Alignas(64) double across[RUN], down[RUN];
    int32_t left[RUN], top[RUN];
} Run;

/* A run for each corner. */
typedef struct {
    int32_t samples[4 * RUN], alphas[4 * RUN];
} Corners;

/* Returns whether all the points lie on pixels. */
KERNEL_FN bool locate(Format format, const double *x, const double *y, Run *restrict run, ptrdiff_t count) {
    uint64_t fractions = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        double column = CLAMP(x[i], 0.0, format.width - 1.0);
        double row = CLAMP(y[i], 0.0, format.height - 1.0);
        run->left[i] = (int32_t)column;
        run->top[i] = (int32_t)row;
        run->across[i] = column - run->left[i];
        run->down[i] = row - run->top[i];
        fractions |= bits_of_double(run->across[i] + run->down[i]);
    }
    return !fractions;
}

KERNEL_FN void gather_as(const Surface *image, Layout layout, int channel, int corner_count, const Run *run,
                         ptrdiff_t count, int32_t *restrict samples) {
    const uint8_t *pixels = surface_row(image, 0);
    const Format format = image->format;
    const ptrdiff_t pitch = image->pitch;
    const ptrdiff_t channels = format.layout.channels;
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint8_t *row = pixels + run->top[i] * pitch;
        ptrdiff_t first = run->left[i] * channels + channel;
        ptrdiff_t right = run->left[i] + 1 < format.width ? channels : 0;
        ptrdiff_t below = run->top[i] + 1 < format.height ? pitch : 0;
        UNROLL
        for (int corner = 0; corner < corner_count; corner++)
            samples[corner * (ptrdiff_t)RUN + i] =
                sample_load(row + corner / 2 * below, layout, first + corner % 2 * right);
    }
}

KERNEL_FN void gather(const Surface *image, int channel, int corner_count, const Run *run, ptrdiff_t count,
                      int32_t *samples) {
    if (image->format.layout.sample == SAMPLE_U8)
        gather_as(image, layout_make(IMAGE_GRAY, 255, false), channel, corner_count, run, count, samples);
    else
        gather_as(image, layout_make(IMAGE_GRAY, MAX_MAXVAL, false), channel, corner_count, run, count,
                  samples);
}

KERNEL_FN void mix(const Run *restrict run, const Corners *restrict corners, ptrdiff_t count, bool weighs,
                   double *restrict results) {
    for (ptrdiff_t i = 0; i < count; i++) {
        double samples[4];
        double alphas[4];
        UNROLL
        for (int corner = 0; corner < 4; corner++) {
            samples[corner] = corners->samples[corner * (ptrdiff_t)RUN + i];
            alphas[corner] = weighs ? corners->alphas[corner * (ptrdiff_t)RUN + i] : 0;
        }
        results[i] = mix_by_alpha(samples, alphas, weighs, run->across[i], run->down[i]);
    }
}

KERNEL_FN void read_samples_body(const Surface *image, int channel, int32_t count, const double *x,
                                 const double *y, double *results) {
    Layout layout = image->format.layout;
    Run run;
    Corners corners;
    for (int32_t first = 0; first < count; first += RUN) {
        ptrdiff_t length = MIN(count - first, (int32_t)RUN);
        if (locate(image->format, x + first, y + first, &run, length)) {
            gather(image, channel, 1, &run, length, corners.samples);
            for (ptrdiff_t i = 0; i < length; i++)
                results[first + i] = corners.samples[i];
            continue;
        }
        gather(image, channel, 4, &run, length, corners.samples);
        if (layout.alpha && channel + 1 < layout.channels) {
            gather(image, layout.channels - 1, 4, &run, length, corners.alphas);
            mix(&run, &corners, length, true, results + first);
        } else {
            mix(&run, &corners, length, false, results + first);
        }
    }
}

ISA_CLONES(read_samples,
           (const Surface *image, int channel, int32_t count, const double *x, const double *y,
            double *results),
           (image, channel, count, x, y, results))

void formula_read_samples(const Surface *image, int channel, int32_t count, const double *x, const double *y,
                          double *results) {
    read_samples(image, channel, count, x, y, results);
}
