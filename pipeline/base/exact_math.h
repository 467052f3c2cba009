/* Elementary functions from + - * / alone, so that no libm reaches an output.
 * Every operation here is part of the output format: reordering one changes users' pixels. */
#pragma once

#include "pipeline/base/portable.h"

#include <math.h>

#define EXACT_LN2 0.6931471805599453
#define EXACT_RADIANS_PER_DEGREE 0.017453292519943295

KERNEL_FN double round_half_up(double value) {
    double below = floor(value);
    return below - -(int)(value - below >= 0.5); /* with no branch, and -0 stays */
}

/* sin(degrees + 90 * quarter_turns), for |degrees| < 2^45. Rational results are exact. */
KERNEL_FN double exact_sine(double degrees, int quarter_turns) {
    double quarters = floor(degrees / 90 + 0.5);
    double rest = degrees - 90 * quarters;
    int quadrant = (int)(((int64_t)quarters + quarter_turns) & 3);
    double x = rest * EXACT_RADIANS_PER_DEGREE;
    double square = x * x;
    double sum = 1;
    /* Taylor series by Horner's rule; within 45 degrees the tenth term is below one ulp. */
    if (quadrant & 1) {
        UNROLL
        for (int n = 16; n > 0; n -= 2)
            sum = 1 - sum * square * (1.0 / (n * (n - 1)));
    } else {
        UNROLL
        for (int n = 16; n > 0; n -= 2)
            sum = 1 - sum * square * (1.0 / (n * (n + 1)));
        sum = fabs(rest) == 30 ? rest / 60 : sum * x;
    }
    return quadrant & 2 ? 0 - sum : sum;
}

KERNEL_FN double modulo_turn(double degrees) {
    return fabs(degrees) < 360 ? degrees : fmod(degrees, 360.0);
}

KERNEL_FN double exact_sin(double degrees) {
    return exact_sine(modulo_turn(degrees), 0);
}

KERNEL_FN double exact_cos(double degrees) {
    return exact_sine(modulo_turn(degrees), 1);
}

/* For positive values. Exact at powers of two. */
KERNEL_FN double exact_log2(double value) {
    int exponent = 0;
    double mantissa = frexp(value, &exponent);
    if (mantissa < 0.7071067811865476) {
        mantissa *= 2;
        exponent--;
    }
    /* ln m = 2 (s + s^3/3 + s^5/5 + ...) with s = (m - 1) / (m + 1). */
    double s = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (int n = 23; n > 0; n -= 2)
        sum = sum * (s * s) + 1.0 / n;
    return exponent + 2 * s * sum / EXACT_LN2;
}

KERNEL_FN double exact_exp2(double power) {
    double bounded = CLAMP(power, -2000.0, 2000.0);
    double whole = floor(bounded + 0.5);
    double x = (bounded - whole) * EXACT_LN2;
    double sum = 1;
    for (int n = 14; n > 0; n--)
        sum = 1 + sum * x / n;
    return ldexp(sum, (int)whole);
}

/* Not finite where Python's ** would raise an error or turn complex. */
KERNEL_FN double exact_pow(double base, double power) {
    if (power == floor(power) && fabs(power) < 0x1p62) {
        double result = 1;
        for (uint64_t bits = (uint64_t)fabs(power); bits; bits >>= 1) {
            if (bits & 1)
                result *= base;
            base *= base;
        }
        return power < 0 ? 1 / result : result;
    }
    if (base <= 0)
        return base == 0 && power > 0 ? 0 : (double)NAN;
    return power == 0.5 ? sqrt(base) : exact_exp2(power * exact_log2(base));
}

/* The radius of the Box-Muller transform, for a uniform draw in (0, 1]. */
KERNEL_FN double normal_radius(double uniform) {
    return sqrt(exact_log2(uniform) * (-2 * EXACT_LN2));
}
