#include "ops/blur.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { SIGMA };
enum { MAX_SIGMA = 250, SIGMAS_IN_RADIUS = 4 };

static const FieldSpec FIELDS[] = {
    [SIGMA] = {"sigma", FIELD_NUMBER, "The standard deviation in pixels; 0 changes nothing.", .min = 0,
               .max = MAX_SIGMA, .required = true},
    {0},
};

static double bell(int32_t offset, double sigma) {
    double distance = offset / sigma;
    return exact_exp2(distance * distance / (-2 * EXACT_LN2));
}

/* Rounding the running sum from the tails inwards keeps the weights symmetric and their total exact. */
static void fill_weights(uint32_t *middle, int32_t radius, double sigma) {
    double total = 1;
    for (int32_t offset = radius; offset > 0; offset--)
        total += 2 * bell(offset, sigma);
    double tail = 0;
    uint32_t given = 0;
    for (int32_t offset = radius; offset > 0; offset--) {
        tail += bell(offset, sigma);
        middle[offset] = middle[-offset] = to_alpha(tail / total) - given;
        given += middle[offset];
    }
    middle[0] = OPAQUE - 2 * given;
}

static bool prepare_pass(OpContext *context, bool vertical) {
    double sigma = context->fields[SIGMA].number;
    int32_t radius = (int32_t)ceil(SIGMAS_IN_RADIUS * sigma);
    BlurArgs *blur = op_args(context, sizeof *blur + (size_t)(2 * radius + 1) * sizeof(uint32_t));
    if (!blur)
        return false;
    Format original = context->original;
    *blur = (BlurArgs){radius, vertical, (uint32_t)(MAX_MAXVAL / original.layout.maxval)};
    fill_weights((uint32_t *)(blur + 1) + radius, radius, sigma);
    context->format = original;
    if (!blur->vertical)
        context->format.layout =
            layout_make(MAX(original.layout.type, IMAGE_GRAY), MAX_MAXVAL, original.layout.alpha);
    return true;
}

static bool prepare_rows(OpContext *context) {
    return prepare_pass(context, false);
}

static bool prepare_columns(OpContext *context) {
    return prepare_pass(context, true);
}

static double cost(const void *args) {
    return 12 + 2.5 * (2 * ((const BlurArgs *)args)->radius + 1);
}

static Rows input_rows(const void *args, Rows rows) {
    const BlurArgs *blur = args;
    return (Rows){rows.top - blur->radius, rows.bottom + blur->radius};
}

enum { BLUR_BLOCK_SAMPLES = 1024 };

KERNEL_FN void blur_add_tap(uint32_t *restrict sums, const uint8_t *samples, bool wide, ptrdiff_t count,
                            uint32_t weight) {
    if (wide)
        for (ptrdiff_t i = 0; i < count; i++)
            sums[i] += weight * ((const uint16_t *)(const void *)samples)[i];
    else
        for (ptrdiff_t i = 0; i < count; i++)
            sums[i] += weight * samples[i];
}

KERNEL_FN void blur_store(BlurArgs blur, const uint32_t *restrict sums, ptrdiff_t count, uint8_t *out,
                          bool wide) {
    if (wide)
        for (ptrdiff_t i = 0; i < count; i++)
            ((uint16_t *)(void *)out)[i] = (uint16_t)blur_round(&blur, sums[i]);
    else
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = (uint8_t)blur_round(&blur, sums[i]);
}

/* Away from the left and right edges every sample takes the same taps, whatever its channel. */
KERNEL_FN Box blur_span(const void *args, const Surface *inputs, const Surface *target, int32_t y) {
    const BlurArgs *blur = args;
    const uint32_t *weights = (const uint32_t *)(const void *)(blur + 1) + blur->radius;
    Format format = inputs->format;
    int32_t margin = blur->vertical ? 0 : blur->radius;
    if (format.width <= 2 * margin || format.layout.alpha)
        return (Box){0, y, 0, y + 1};
    bool reads_wide = format.layout.maxval > 255;
    bool writes_wide = target->format.layout.maxval > 255;
    ptrdiff_t total = (ptrdiff_t)(format.width - 2 * margin) * format.layout.channels;
    for (ptrdiff_t first = 0; first < total; first += BLUR_BLOCK_SAMPLES) {
        ptrdiff_t count = MIN(total - first, BLUR_BLOCK_SAMPLES);
        uint32_t sums[BLUR_BLOCK_SAMPLES];
        memset(sums, 0, (size_t)count * sizeof sums[0]);
        for (int32_t offset = -blur->radius; offset <= blur->radius; offset++) {
            const uint8_t *start = blur->vertical
                                       ? surface_row(inputs, CLAMP(y + offset, 0, format.height - 1))
                                       : surface_pixel(inputs, margin + offset, y);
            blur_add_tap(sums, start + (first << reads_wide), reads_wide, count, weights[offset]);
        }
        blur_store(*blur, sums, count, surface_pixel(target, margin, y) + (first << writes_wide),
                   writes_wide);
    }
    return (Box){margin, y, format.width - margin, y + 1};
}

KERNEL_FN void blur_rows(const void *args, const Surface *inputs, const Surface *target, Rows rows) {
    for (int32_t y = rows.top; y < rows.bottom; y++) {
        Box done = blur_span(args, inputs, target, y);
        filter_pixels(blur_pixel, args, inputs, target, (Box){0, y, done.left, y + 1});
        filter_pixels(blur_pixel, args, inputs, target, (Box){done.right, y, target->format.width, y + 1});
    }
}

AVX2_FN static void blur_rows_avx2(const void *args, const Surface *inputs, const Surface *target,
                                   Rows rows) {
    blur_rows(args, inputs, target, rows);
}

static bool blur_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows) {
    if (isa_has_avx2())
        blur_rows_avx2(args, inputs, target, rows);
    else
        blur_rows(args, inputs, target, rows);
    return true;
}

static const OpSpec ALONG_ROWS = {
    .name = "blur", .role = OP_FILTER, .fields = FIELDS, .prepare = prepare_rows, .cost = cost};

const OpSpec blur_op = {
    .name = "blur",
    .role = OP_FILTER,
    .help = "Applies a Gaussian blur that reaches 4 sigma; edge pixels repeat outwards.",
    .example = "{op: checker, size: [320, 200], cell: 40}\n{op: blur, sigma: 5}",
    .fields = FIELDS,
    .prepare = prepare_columns,
    .cost = cost,
    .filter = blur_filter,
    .first_pass = &ALONG_ROWS,
    .input_rows = input_rows,
};
