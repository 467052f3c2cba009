#include "ops/blur.h"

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
    double bells[MAX_SIGMA * SIGMAS_IN_RADIUS + 1];
    double total = 1;
    for (int32_t offset = radius; offset > 0; offset--) {
        bells[offset] = bell(offset, sigma);
        total += 2 * bells[offset];
    }
    double tail = 0;
    uint32_t given = 0;
    for (int32_t offset = radius; offset > 0; offset--) {
        tail += bells[offset];
        middle[offset] = middle[-offset] = to_alpha(tail / total) - given;
        given += middle[offset];
    }
    middle[0] = OPAQUE - 2 * given;
}

static bool prepare_pass(OpContext *context, bool vertical) {
    double sigma = context->fields[SIGMA].number;
    int32_t radius = (int32_t)ceil(SIGMAS_IN_RADIUS * sigma);
    BlurArgs *blur =
        op_args(context, sizeof *blur + (size_t)(2 * radius + 1 + BLUR_TAP_GROUP) * sizeof(uint32_t));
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
    return 1 + 0.06 * (2 * ((const BlurArgs *)args)->radius + 1);
}

static Rows input_rows(const void *args, Rows rows) {
    const BlurArgs *blur = args;
    return (Rows){rows.top - blur->radius, rows.bottom + blur->radius};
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
