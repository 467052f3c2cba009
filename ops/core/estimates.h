/* Quick estimates that stand in for exact_math.h. A sample is rounded to a whole number in the end, so an
 * estimate with a known error settles it, unless a rounding border lies within that error. Only then is the
 * exact way needed. The pixels are the exact way's; nothing here is part of the output format. */
#pragma once

#include "pipeline/base/portable.h"

#include <math.h>
#include <string.h>

/* The first is absolute, and the second relative. Both leave room for a few more roundings in floats. */
#define COSINE_ERROR 4e-7F
#define RADIUS_ERROR 4e-7F

#define QUARTER_TURN 0x40000000U

/* The cosine of (phase + 1/2) / 2^32 turns. */
KERNEL_FN float estimate_cosine(uint32_t phase) {
    int32_t folded = (int32_t)(phase >> 31 ? ~phase : phase);
    float turns = (float)((int32_t)QUARTER_TURN - folded) * 0x1p-32F;
    float square = turns * turns;
    /* Taylor's series of sin(2 pi turns), within a quarter turn. */
    float sum = 42.058694F - 15.0946426F * square;
    sum = 81.6052493F + (sum * square - 76.7058598F) * square;
    return turns * (6.28318531F + (sum * square - 41.3417022F) * square);
}

#define CLOSE_COSINE_ERROR 1e-9

/* In doubles, for samples of 16 bits, of which floats would leave one in 40 in doubt. */
KERNEL_FN double close_cosine(double turns) {
    double radians = 6.283185307179586 * (fabs(turns - floor(turns) - 0.5) - 0.25);
    double sum = 1;
    /* Taylor's series of the sine, within a quarter turn. */
    UNROLL
    for (int n = 12; n > 0; n -= 2)
        sum = 1 - sum * (radians * radians * (1.0 / (n * (n + 1))));
    return sum * radians;
}

/* normal_radius((word + 1/2) / 2^32) */
KERNEL_FN float estimate_normal_radius(uint32_t word) {
    const uint32_t root_half_bits = 0x3f3504f3;
    float uniform = ((float)word + 0.5F) * 0x1p-32F;
    uint32_t bits = 0;
    memcpy(&bits, &uniform, sizeof bits);
    int32_t exponent = (int32_t)(bits - root_half_bits) >> 23;
    bits -= (uint32_t)exponent << 23;
    float mantissa = 0;
    memcpy(&mantissa, &bits, sizeof bits);
    /* Near 1 the logarithm needs digits that the float has lost. */
    float excess = exponent ? mantissa - 1 : ((float)(int32_t)word + 0.5F) * 0x1p-32F;
    float s = excess / (excess + 2);
    float square = s * s;
    float sum = 4 + square * (4.0F / 3 + square * (4.0F / 5 + square * (4.0F / 7 + square * (4.0F / 9))));
    return sqrtf((float)exponent * -1.38629436F - s * sum);
}

enum { IN_DOUBT = INT32_MIN };

/* The floor of a number that lies within `error` of the estimate, or IN_DOUBT. */
KERNEL_FN int32_t sure_floor(float estimate, float error) {
    float whole = floorf(estimate);
    return fabsf(estimate - whole - 0.5F) < 0.499999F - error ? (int32_t)whole : (int32_t)IN_DOUBT;
}
