#include "ops/formula.h"

#include "ops/core/registry.h"

_Static_assert(sizeof(Tape) % sizeof(double) == 0, "the steps follow it, and hold doubles");

static const FieldSpec FIELDS[] = {
    [FORMULA_COLOR] =
        {"color", FIELD_COLOR,
         "A number or a list of samples, in terms of x, y, width, height, pixel, sample(ID, x, y), "
         "perlin(x, y) and let; under a launch also block_x, block_y, thread_x, thread_y and warp.",
         .required = true},
    [FORMULA_SAMPLES] = {"samples", FIELD_WHOLE, "Averages n x n points in each pixel.", .min = 1, .max = 64,
                         .fallback = "1"},
    {0},
};

/* Whether the results seem to run from 0 to 1, as a shader's do, judged by a few pixels. */
static bool gives_fractions(const Tape *tape, Format format) {
    enum { PROBE_COUNT = 16 };
    for (const TapeStep *step = tape_steps(tape); step < tape_steps(tape) + tape->step_count; step++)
        if (step->operation == TAPE_PIXEL || step->operation == TAPE_SAMPLE || step->operation == TAPE_PLACE)
            return false;
    int fraction_count = 0;
    for (int32_t probe = 0; probe < PROBE_COUNT; probe++) {
        double registers[MAX_TAPE_REGISTERS] = {0};
        int32_t y = (probe * 7 % PROBE_COUNT * 2 + 1) * format.height / (2 * PROBE_COUNT);
        run_tape(tape, &(TapeContext){tape_tables(tape), tape->perlin_seed, &(Surface){0}},
                 (2 * probe + 1) * format.width / (2 * PROBE_COUNT), y, registers);
        bool is_fraction = false;
        for (int result = 0; result < tape->result_count; result++) {
            double size = fabs(registers[tape->results[result]]);
            if (size > 1)
                return false;
            is_fraction = is_fraction || (size > 0.05 && size < 1);
        }
        fraction_count += is_fraction;
    }
    return fraction_count >= PROBE_COUNT / 2;
}

static bool prepare(OpContext *context) {
    const Tape *tape = context->tape;
    if (context->seeks_slips && tape->layout.maxval >= 100 && gives_fractions(tape, context->format))
        context->warning =
            "this color stays within 0 to 1, so the image is all but black; samples run to the maxval";
    void *args = op_args(context, tape_nbytes(tape));
    return args && memcpy(args, tape, tape_nbytes(tape));
}

static double step_cost(int operation) {
    switch (operation) {
    case ARITHMETIC_SIN:
    case ARITHMETIC_COS:
    case ARITHMETIC_EXP:
    case ARITHMETIC_LOG:
    case ARITHMETIC_ATAN2:
        return 1;
    case ARITHMETIC_TAN:
    case ARITHMETIC_POWER:
    case TAPE_SAMPLE:
    case TAPE_PERLIN:
        return 3;
    default:
        return 0.1;
    }
}

static double cost(const void *args) {
    const Tape *tape = args;
    double sum = 0.2;
    for (uint32_t i = 0; i < tape->step_count; i++)
        sum += step_cost(tape_steps(tape)[i].operation);
    return sum * tape->samples * tape->samples;
}

const OpSpec formula_op = {
    .name = "formula",
    .role = OP_FILTER,
    .traits = OP_STARTS_IMAGE | OP_HAS_FORMULA | OP_DENSE,
    .help = "Works out color at each pixel, on a new image or from its input, whose type, maxval and alpha "
            "it may "
            "change.",
    .example = "{op: formula, size: 128, let: {r: \"hypot(x - 64, y - 64)\"}, color: [2 * x, 2 * y, "
               "\"128 + 127 * sin(20 * r)\"]}",
    .fields = FIELDS,
    .prepare = prepare,
    .filter = formula_filter,
    .cost = cost,
};
