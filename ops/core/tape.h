/* A formula as a tape: straight-line steps on numbered registers, with no pointer in it, so that it travels
 * as a kernel's arguments. All that is the same for every pixel is worked out by then, lists are taken apart,
 * and a condition works both sides out and selects. `128 + a * sin(x) * x`, where the param a is 9, is
 *
 *     r0 = X
 *     r1 = SIN last
 *     r1 = MULTIPLY 9, last
 *     r0 = MULTIPLY last, r0
 *     r0 = ADD 128, last         results: r0
 *
 * A GPU thread runs the steps on a few pixels, and keeps `last` out of memory. The CPU runs each step on a
 * stretch of pixels. A step whose result is not finite gives 0. */
#pragma once

#include "ops/core/launch.h"
#include "ops/core/perlin.h"
#include "pipeline/base/arithmetic.h"
#include "pipeline/surface/surface.h"

enum { MAX_TAPE_STEPS = 4096, MAX_TAPE_REGISTERS = 96, MAX_TAPE_RESULTS = 4 };

/* The operations besides those of Arithmetic. */
enum {
    TAPE_CONSTANT = ARITHMETIC_COUNT,
    TAPE_X,
    TAPE_Y,
    TAPE_PLACE,  /* member `channel` of the ThreadPlace */
    TAPE_PIXEL,  /* a sample of the direct input */
    TAPE_SAMPLE, /* of input `input`, at the point (a, b) */
    TAPE_PERLIN,
    TAPE_LOOKUP, /* entry a of a table */
    TAPE_DRAW,   /* only in a mark tape */
};

/* The operands that are no register. */
enum { OPERAND_LAST = 253, OPERAND_CONSTANT, OPERAND_NONE };

typedef struct {
    uint32_t first, count; /* among the doubles that follow the steps */
} TapeTable;

typedef struct {
    uint8_t operation, target;
    uint8_t operands[3];
    uint8_t input, channel;
    bool is_kept : 1;      /* more than the next step reads it */
    bool stays_finite : 1; /* for any pixel */
    /* It stays finite, and only the next step reads it, to multiply it by a constant or to add one. */
    bool is_scaled : 1, is_shifted : 1;
    union {
        double constant;
        TapeTable table;
    };
} TapeStep;

/* The steps follow, and then the tables. */
typedef struct Tape {
    uint32_t step_count, register_count;
    uint32_t table_length;
    uint32_t perlin_seed;
    uint8_t results[MAX_TAPE_RESULTS]; /* gray or r, g, b, and then any alpha */
    uint8_t result_count;
    uint8_t samples;       /* along each side of a pixel */
    bool is_premultiplied; /* so that the mean of the samples weighs by alpha */
    Layout layout;
} Tape;

KERNEL_FN const TapeStep *tape_steps(const Tape *tape) {
    return (const TapeStep *)(const void *)(tape + 1);
}

/* As two words, since a GPU would else load each member where it is first used, and wait for each. */
KERNEL_FN TapeStep tape_load_step(const TapeStep *stored) {
    const uint64_t *words = (const uint64_t *)(const void *)stored;
    uint64_t copy[] = {words[0], words[1]};
    TapeStep step;
    memcpy(&step, copy, sizeof step);
    return step;
}

KERNEL_FN const double *tape_tables(const Tape *tape) {
    return (const double *)(const void *)(tape_steps(tape) + tape->step_count);
}

KERNEL_FN size_t tape_nbytes(const Tape *tape) {
    return sizeof(Tape) + tape->step_count * sizeof(TapeStep) + tape->table_length * sizeof(double);
}

/* From the pixel's centre. */
KERNEL_FN double tape_offset(const Tape *tape, int sample) {
    return tape->samples == 1 ? 0 : (sample + 0.5) / tape->samples - 0.5;
}

/* Counts from the end if negative, and is 0 where there is no such entry. */
KERNEL_FN double tape_lookup(const double *tables, TapeTable table, double place) {
    place = place < 0 ? place + table.count : place;
    bool inside = (place >= 0) & (place < table.count) & (place == floor(place));
    double entry = tables[table.first + (uint32_t)(int32_t)(inside ? place : 0)];
    return inside ? entry : 0;
}

KERNEL_FN double tape_place(ThreadPlace place, int member) {
    uint32_t of_block = member == 0 ? place.block_x : place.block_y;
    uint32_t of_thread = member == 2 ? place.thread_x : place.thread_y;
    return member < 2 ? of_block : of_thread;
}

KERNEL_FN double mix_corners(const double *corners, double across, double down) {
    double top = corners[0] + (corners[1] - corners[0]) * across;
    double bottom = corners[2] + (corners[3] - corners[2]) * across;
    return top + (bottom - top) * down;
}

KERNEL_FN double mix_by_alpha(const double *samples, const double *alphas, bool weighs, double across,
                              double down) {
    double products[4];
    UNROLL
    for (int corner = 0; corner < 4; corner++)
        products[corner] = samples[corner] * alphas[corner];
    double alpha = weighs ? mix_corners(alphas, across, down) : 0;
    return alpha > 0 ? mix_corners(products, across, down) / alpha : mix_corners(samples, across, down);
}

/* Bilinear, with the edge pixels carried on outside, and colours weighed by alpha. */
KERNEL_FN double tape_sample(const Surface *image, Layout layout, int channel, double x, double y) {
    x = CLAMP(x, 0.0, image->format.width - 1.0);
    y = CLAMP(y, 0.0, image->format.height - 1.0);
    int32_t left = (int32_t)x;
    int32_t top = (int32_t)y;
    bool weighs = layout.alpha && channel + 1 < layout.channels;
    double samples[4];
    double alphas[4];
    UNROLL
    for (int corner = 0; corner < 4; corner++) {
        const uint8_t *row = surface_row(image, MIN(top + corner / 2, image->format.height - 1));
        ptrdiff_t first = (ptrdiff_t)MIN(left + corner % 2, image->format.width - 1) * layout.channels;
        samples[corner] = sample_load(row, layout, first + channel);
        alphas[corner] = weighs ? sample_load(row, layout, first + layout.channels - 1) : 0;
    }
    return mix_by_alpha(samples, alphas, weighs, x - left, y - top);
}

/* A sample of the pixel, from a result's sum over its points, and the last result's. */
KERNEL_FN double tape_mean(const Tape *tape, int result, double sum, double last_sum) {
    bool weighs = tape->is_premultiplied && result + 1 < tape->result_count;
    double divisor = weighs ? last_sum : tape->samples * tape->samples;
    return divisor > 0 ? sum / divisor : 0;
}

KERNEL_FN int32_t tape_round(const Tape *tape, int result, double sum, double last_sum) {
    double mean = tape->samples == 1 ? sum : tape_mean(tape, result, sum, last_sum);
    return (int32_t)round_half_up(CLAMP(mean, 0.0, (double)tape->layout.maxval));
}

/* What a step may read besides its operands. */
typedef struct {
    const double *tables;
    uint32_t perlin_seed;
    const Surface *inputs;
    ThreadPlace place;
    double offset_x, offset_y;
} TapeContext;

RARE_KERNEL_FN double tape_slow_arithmetic(Arithmetic operation, double a, double b) {
    switch (operation) {
    case ARITHMETIC_SIN:
    case ARITHMETIC_COS:
        return sine_of(a, operation == ARITHMETIC_COS, false);
    case ARITHMETIC_TAN:
        return tangent_of(a, false);
    case ARITHMETIC_POWER:
        return exact_pow(a, b);
    case ARITHMETIC_MODULO:
        return modulo_of(a, b, false);
    default:
        return arithmetic(ARITHMETIC_FLOOR_DIVIDE, a, b, 0, false);
    }
}

#define EACH_LANE UNROLL for (int lane = 0; lane < lanes; lane++)

/* One test for all lanes leaves their series free to overlap. */
KERNEL_FN void tape_arithmetic(Arithmetic operation, int lanes, const double *a, const double *b,
                               const double *c, double *results) {
    bool quick = true;
    EACH_LANE quick &= arithmetic_is_quick(operation, a[lane], b[lane]);
    if (quick)
        EACH_LANE results[lane] = arithmetic(operation, a[lane], b[lane], c[lane], true);
    else
        EACH_LANE results[lane] = tape_slow_arithmetic(operation, a[lane], b[lane]);
}

/* One step for `lanes` pixels of column x, whose rows are in `y`. A result may not be finite yet. */
KERNEL_FN void tape_step(TapeStep step, const TapeContext *context, int lanes, int32_t x, const int32_t *y,
                         const double *a, const double *b, const double *c, double *results) {
    const Surface *input = context->inputs + step.input;
    switch (step.operation) {
#define ARITHMETIC_CASE(name)                                                                                \
    case ARITHMETIC_##name:                                                                                  \
        tape_arithmetic(ARITHMETIC_##name, lanes, a, b, c, results);                                         \
        break;
        EACH_ARITHMETIC(ARITHMETIC_CASE)
#undef ARITHMETIC_CASE
    case TAPE_X:
        EACH_LANE results[lane] = x + context->offset_x;
        break;
    case TAPE_Y:
        EACH_LANE results[lane] = y[lane] + context->offset_y;
        break;
    case TAPE_PLACE:
        EACH_LANE results[lane] = tape_place(context->place, step.channel);
        break;
    case TAPE_PIXEL:
        EACH_LANE results[lane] =
            sample_load(surface_pixel(input, x, y[lane]), input->format.layout, step.channel);
        break;
    case TAPE_SAMPLE:
        EACH_LANE results[lane] = tape_sample(input, input->format.layout, step.channel, a[lane], b[lane]);
        break;
    case TAPE_PERLIN:
        EACH_LANE results[lane] = perlin_noise(context->perlin_seed, a[lane], b[lane]);
        break;
    case TAPE_LOOKUP:
        EACH_LANE results[lane] = tape_lookup(context->tables, step.table, a[lane]);
        break;
    default:
        EACH_LANE results[lane] = step.constant;
    }
}

/* For one pixel, from the values of its three operands. */
KERNEL_FN double tape_step_value(TapeStep step, const TapeContext *context, int32_t x, int32_t y,
                                 const double *operands) {
    double result = 0;
    tape_step(step, context, 1, x, &y, &operands[0], &operands[1], &operands[2], &result);
    return finite_or_zero(result);
}
