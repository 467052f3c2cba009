#include "ops/noise.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { KIND, AMOUNT, MONO, SEED };
enum { UNIFORM, GAUSSIAN };

static const FieldSpec FIELDS[] = {
    [KIND] = {"kind", FIELD_CHOICE, "The distribution.", .fallback = "uniform",
              CHOICES("uniform", "gaussian")},
    [AMOUNT] =
        {"amount", FIELD_NUMBER,
         "In sample units: the largest change for uniform, the standard deviation for gaussian. By default "
         "maxval / 2 and maxval / 8 on a new image, and maxval / 16 when added.",
         .min = 0, .max = MAX_MAXVAL},
    [MONO] = {"mono", FIELD_BOOLEAN, "Gives all three channels the same noise.", .fallback = "false"},
    [SEED] = {"seed", FIELD_WHOLE, "Fixes the pattern; by default each item and op has its own.", .min = 0,
              .max = 0x1p53, .fallback = "randrange(2 ** 53)"},
    {0},
};

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    NoiseArgs *noise = op_args(context, sizeof *noise);
    if (!noise)
        return false;
    noise->seed = (uint64_t)fields[SEED].number;
    noise->maxval = context->format.layout.maxval;
    noise->gaussian = fields[KIND].choice == GAUSSIAN;
    noise->adds = !context->on_blank;
    context->mark->flags |= noise->adds ? 0 : MARK_COVERS;
    noise->mono = fields[MONO].choice || context->format.layout.type != IMAGE_RGB;
    double share_on_blank = noise->gaussian ? 8 : 2;
    double amount =
        fields[AMOUNT].given ? fields[AMOUNT].number : noise->maxval / (noise->adds ? 16 : share_on_blank);
    /* The extra half gives the two outermost levels the same chance as the rest. */
    noise->spread = noise->gaussian ? amount : amount + 0.5;
    noise->rough_spread = (float)noise->spread;
    noise->middle = (int32_t)((noise->maxval + 1) / 2);
    noise->fraction = noise->adds || context->format.layout.maxval % 2 == 0 ? 0.5F : 0;
    return true;
}

CPU_PAINTER_BY_HAND(noise)

const OpSpec noise_op = {
    .name = "noise",
    .role = OP_PATTERN,
    .help = "With a size, makes noise around mid-gray; without, adds noise to its input.",
    .example = "{op: gradient, size: [320, 200]}\n{op: noise, kind: gaussian, amount: 12}",
    .fields = FIELDS,
    .prepare = prepare,
    .paint = noise_paint,
    .traits = OP_DENSE,
};
