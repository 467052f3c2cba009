/* What each operator and function of the job language does to numbers. Expressions and formulas both come
 * here, on the CPU and the GPU, so they agree to the bit. The series have no branches, so that a loop over
 * them becomes vector code. As in exact_math.h, reordering an operation changes users' pixels. */
#pragma once

#include "pipeline/base/exact_math.h"

#include <string.h>

/* clang-format off */
#define EACH_ARITHMETIC(X) \
    X(NEGATE) X(ABS) X(FLOOR) X(CEIL) X(ROUND) X(SQRT) X(SIN) X(COS) X(TAN) X(EXP) X(LOG) \
    X(ADD) X(SUBTRACT) X(MULTIPLY) X(DIVIDE) X(FLOOR_DIVIDE) X(MODULO) X(POWER) X(MIN) X(MAX) X(ATAN2) X(HYPOT) \
    X(BIT_AND) X(BIT_OR) X(BIT_XOR) X(SHIFT_LEFT) X(SHIFT_RIGHT) \
    X(LESS) X(AT_MOST) X(MORE) X(AT_LEAST) X(EQUAL) X(UNEQUAL) \
    X(CLAMP) X(MIX) X(SELECT)
/* clang-format on */

#define ARITHMETIC_NAME(name) ARITHMETIC_##name,
typedef enum { EACH_ARITHMETIC(ARITHMETIC_NAME) ARITHMETIC_COUNT } Arithmetic;
#undef ARITHMETIC_NAME

#ifdef __CUDACC__
#define UNROLL_WHOLE UNROLL
#else
#define UNROLL_WHOLE _Pragma("GCC unroll 16")
#endif

#define NO_RESULT ((double)NAN)
/* ln 2 in two parts. The first has 32 bits, so its product with an exponent is exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

KERNEL_FN uint64_t bits_of_double(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KERNEL_FN double double_of_bits(uint64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

KERNEL_FN bool is_finite(double value) {
    return fabs(value) <= 0x1.fffffffffffffp1023;
}

KERNEL_FN double finite_or_zero(double value) {
    return is_finite(value) ? value : 0;
}

KERNEL_FN bool is_whole(double value) {
    return (fabs(value) <= 0x1p53) & (value == floor(value));
}

KERNEL_FN double truth(bool condition) {
    return condition ? 1 : 0;
}

/* For a whole exponent from -1022 to 1023. Adding 2^52 leaves a whole number in the low bits. */
KERNEL_FN double power_of_two(double exponent) {
    return double_of_bits(bits_of_double(exponent + (0x1p52 + 1023)) << 52);
}

/* Where the divisor is whole and neither is huge, every step of a remainder is exact without fmod. */
KERNEL_FN bool has_quick_remainder(double dividend, double divisor) {
    return (fabs(dividend) < 0x1p51) & (fabs(divisor) < 0x1p51) & (divisor == floor(divisor));
}

KERNEL_FN double remainder_of(double dividend, double divisor, bool quick) {
    if (!quick)
        return fmod(dividend, divisor);
    double rest = fabs(dividend) - floor(fabs(dividend) / fabs(divisor)) * fabs(divisor);
    return copysign(rest < 0 ? rest + fabs(divisor) : rest, dividend);
}

/* As in Python, the result takes the divisor's sign. */
KERNEL_FN double modulo_of(double dividend, double divisor, bool quick) {
    double rest = remainder_of(dividend, divisor, quick);
    return ((rest != 0) & ((rest < 0) != (divisor < 0))) ? rest + divisor : rest;
}

/* The remainder by 360, with no division. The quotient may be one off either way. */
KERNEL_FN double within_turn(double degrees, bool quick) {
    if (!quick)
        return fmod(degrees, 360.0);
    double rest = fabs(degrees) - floor(fabs(degrees) * (1.0 / 360)) * 360;
    rest = rest < 0 ? rest + 360 : rest;
    return copysign(rest >= 360 ? rest - 360 : rest, degrees);
}

/* An angle as a rest of up to 45 degrees, and what to make of that. The flags are 0 or 1. */
typedef struct {
    double rest, is_cosine, is_negative;
} Octant;

KERNEL_FN Octant octant_of(double degrees, double quarter_turns, bool quick) {
    double turn = within_turn(degrees, quick);
    double quarters = floor(turn / 90 + 0.5);
    double halves = floor((quarters + quarter_turns) * 0.5);
    Octant octant = {turn - 90 * quarters, quarters + quarter_turns - 2 * halves,
                     halves - 2 * floor(halves * 0.5)};
    return octant;
}

/* The steps of Horner's rule. They are spelt out, since in a loop nvcc would choose the divisor first and
 * then divide at run time. */
#define EACH_SINE_TERM(X) X(16) X(14) X(12) X(10) X(8) X(6) X(4) X(2)
#define SINE_FACTOR(is_cosine, n) ((is_cosine) ? 1.0 / ((n) * ((n)-1)) : 1.0 / ((n) * ((n) + 1)))

KERNEL_FN double sine_step(double sum, double rest, double factor) {
    double x = rest * EXACT_RADIANS_PER_DEGREE;
    return 1 - sum * (x * x) * factor;
}

KERNEL_FN double sine_series(double rest, bool is_cosine) {
    double sum = 1;
#define STEP(n) sum = sine_step(sum, rest, SINE_FACTOR(is_cosine, n));
    EACH_SINE_TERM(STEP)
#undef STEP
    return sum;
}

KERNEL_FN double sine_finish(double sum, double rest, bool is_cosine, bool is_negative) {
    double sine = fabs(rest) == 30 ? copysign(0.5, rest) : sum * (rest * EXACT_RADIANS_PER_DEGREE);
    sum = is_cosine ? sum : sine;
    return is_negative ? 0 - sum : sum;
}

/* The doubles of exact_sine, with its two series run as one. */
KERNEL_FN double sine_of(double degrees, double quarter_turns, bool quick) {
    Octant octant = octant_of(degrees, quarter_turns, quick);
    double sum = sine_series(octant.rest, octant.is_cosine != 0);
    return sine_finish(sum, octant.rest, octant.is_cosine != 0, octant.is_negative != 0);
}

/* The two series may differ in their last bit at 45 degrees, where the quotient must be 1. */
KERNEL_FN double tangent_of(double degrees, bool quick) {
    double quotient = sine_of(degrees, 0, quick) / sine_of(degrees, 1, quick);
    return fabs(remainder_of(degrees, 90, quick)) == 45 ? copysign(1.0, quotient) : quotient;
}

/* For |r| <= ln 2 / 2. The even and odd terms of the series run side by side. */
KERNEL_FN double exp_near_zero(double r) {
    double square = r * r;
    double even = 1.0 / 479001600;
    double odd = 1.0 / 6227020800;
    double factorial = 479001600;
    UNROLL
    for (int n = 10; n > 0; n -= 2) {
        factorial /= (n + 1) * (n + 2);
        even = even * square + 1 / factorial;
        odd = odd * square + 1 / (factorial * (n + 1));
    }
    return 1 + (r + square * (even + r * odd));
}

/* e^x = 2^k e^r. */
KERNEL_FN double exp_of(double power) {
    double bounded = CLAMP(power, -750.0, 710.0);
    double k = floor(bounded * (1 / EXACT_LN2) + 0.5);
    /* 2^k itself may be out of range where the result is not. */
    double half = floor(k * 0.5);
    return exp_near_zero(bounded - k * LN2_HIGH - k * LN2_LOW) * power_of_two(half) * power_of_two(k - half);
}

/* A positive number is mantissa 2^exponent, with the mantissa between 1 / sqrt 2 and sqrt 2. */
KERNEL_FN double split_exponent(double value, double *exponent) {
    bool tiny = value < 0x1p-1000;
    uint64_t bits = bits_of_double(tiny ? value * 0x1p100 : value);
    double mantissa = double_of_bits((bits & ((UINT64_C(1) << 52) - 1)) | bits_of_double(0.5));
    double biased = double_of_bits(bits >> 52 | bits_of_double(0x1p52)) - 0x1p52;
    bool low = mantissa < 0.7071067811865476;
    *exponent = biased - (tiny ? 1122.0 : 1022.0) - (low ? 1.0 : 0.0);
    return low ? mantissa * 2 : mantissa;
}

/* ln m = 2 (s + s^3/3 + s^5/5 + ...) with s = (m - 1) / (m + 1). */
KERNEL_FN double log_of_mantissa(double mantissa) {
    double s = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    UNROLL_WHOLE
    for (int n = 23; n > 0; n -= 2)
        sum = sum * (s * s) + 1.0 / n;
    return 2 * s * sum;
}

KERNEL_FN double log_of(double value) {
    double exponent = 0;
    double rest = log_of_mantissa(split_exponent(value, &exponent));
    return value > 0 ? exponent * LN2_HIGH + (rest + exponent * LN2_LOW) : NO_RESULT;
}

/* Whether exact_pow takes the way of fractional_power. */
KERNEL_FN bool is_fractional_power(double power) {
    return (power != floor(power)) & (power != 0.5);
}

/* The doubles of exact_pow: 2^(power log2 base). */
KERNEL_FN double fractional_power(double base, double power) {
    double exponent = 0;
    double rest = log_of_mantissa(split_exponent(base, &exponent));
    double product = power * (exponent + rest / EXACT_LN2);
    double bounded = CLAMP(product, -2000.0, 2000.0);
    double whole = floor(bounded + 0.5);
    double x = (bounded - whole) * EXACT_LN2;
    double sum = 1;
    UNROLL_WHOLE
    for (int n = 14; n > 0; n--)
        sum = 1 + sum * x / n;
    double half = floor(whole * 0.5);
    double of_zero = ((base == 0) & (power > 0)) ? 0 : NO_RESULT;
    return base > 0 ? sum * power_of_two(half) * power_of_two(whole - half) : of_zero;
}

/* A point's angle in the first octant is `start` and that of rise / run, which is under 0.2. */
typedef struct {
    double start, rise, run;
} Bearing;

#define FIRST_BEARING_TANGENT 0.2
#define SECOND_BEARING_TANGENT 0.668
#define SIXTEENTH_TURN_TANGENT 0.41421356237309503

/* The point is mirrored into that octant, and turned back by the nearest of 0, 22.5 and 45 degrees. */
KERNEL_FN Bearing bearing_of(double y, double x) {
    double low = MIN(fabs(x), fabs(y));
    double high = MAX(fabs(x), fabs(y));
    /* Products by 0 or 1 stand in for choices, which the compiler would make into branches. */
    double scale = 1 - 0.75 * truth(high > 0x1p1000);
    low *= scale;
    high *= scale;
    double past_first = truth(low > FIRST_BEARING_TANGENT * high);
    double past_second = truth(low > SECOND_BEARING_TANGENT * high);
    double slope = (past_first - past_second) * SIXTEENTH_TURN_TANGENT + past_second;
    Bearing bearing = {(past_first + past_second) * 22.5, low - slope * high,
                       high + slope * low + truth(high == 0)};
    return bearing;
}

/* t - t^3/3 + t^5/5 - ..., in degrees. */
KERNEL_FN double small_angle(double t) {
    double square = t * t;
    double fourth = square * square;
    double added = 1.0 / 21;
    double taken = 1.0 / 23;
    UNROLL
    for (int n = 17; n > 0; n -= 4) {
        added = added * fourth + 1.0 / n;
        taken = taken * fourth + 1.0 / (n + 2);
    }
    return t * (added - square * taken) * (1 / EXACT_RADIANS_PER_DEGREE);
}

KERNEL_FN double mirrored_back(double angle, double y, double x) {
    angle = fabs(y) > fabs(x) ? 90 - angle : angle;
    angle = x < 0 ? 180 - angle : angle;
    return y < 0 ? 0 - angle : angle;
}

/* In degrees, over -180 and up to 180. */
KERNEL_FN double angle_of(double y, double x) {
    Bearing bearing = bearing_of(y, x);
    return mirrored_back(bearing.start + small_angle(bearing.rise / bearing.run), y, x);
}

KERNEL_FN double bitwise(Arithmetic operation, double a, double b) {
    bool whole = (int)is_whole(a) & (int)is_whole(b);
    int64_t left = (int64_t)(whole ? a : 0);
    int64_t right = (int64_t)(whole ? b : 0);
    int64_t bits = operation == ARITHMETIC_BIT_AND ? left & right : left | right;
    return whole ? (double)(operation == ARITHMETIC_BIT_XOR ? left ^ right : bits) : NO_RESULT;
}

KERNEL_FN double shifted(double value, double count, double direction) {
    bool valid = (int)is_whole(value) & (int)is_whole(count) & (count >= 0);
    /* Past 1023 places, only 0 stays finite. */
    double scaled = value * power_of_two(direction * MIN(count, 1022.0));
    bool overflows = direction * count > 1022;
    return valid ? floor(overflows ? scaled * (count > 1023 ? 4 : 2) : scaled) : NO_RESULT;
}

/* Whether these operands allow the way that has no calls or branches. Both ways give the same double. */
KERNEL_FN bool arithmetic_is_quick(Arithmetic operation, double a, double b) {
    switch (operation) {
    case ARITHMETIC_SIN:
    case ARITHMETIC_COS:
    case ARITHMETIC_TAN:
        return has_quick_remainder(a, 360);
    case ARITHMETIC_FLOOR_DIVIDE:
    case ARITHMETIC_MODULO:
        return has_quick_remainder(a, b);
    case ARITHMETIC_POWER:
        return is_fractional_power(b);
    default:
        return true;
    }
}

KERNEL_FN double arithmetic_function(Arithmetic operation, double a, double b, bool quick) {
    switch (operation) {
    case ARITHMETIC_SIN:
        return sine_of(a, 0, quick);
    case ARITHMETIC_COS:
        return sine_of(a, 1, quick);
    case ARITHMETIC_TAN:
        return tangent_of(a, quick);
    case ARITHMETIC_EXP:
        return exp_of(a);
    case ARITHMETIC_LOG:
        return log_of(a);
    case ARITHMETIC_FLOOR_DIVIDE:
        return round_half_up((a - modulo_of(a, b, quick)) / b);
    case ARITHMETIC_MODULO:
        return modulo_of(a, b, quick);
    case ARITHMETIC_POWER:
        return quick ? fractional_power(a, b) : exact_pow(a, b);
    case ARITHMETIC_ATAN2:
        return angle_of(a, b);
    case ARITHMETIC_HYPOT:
        return sqrt(a * a + b * b);
    case ARITHMETIC_SHIFT_LEFT:
        return shifted(a, b, 1);
    case ARITHMETIC_SHIFT_RIGHT:
        return shifted(a, b, -1);
    default:
        return bitwise(operation, a, b);
    }
}

/* The operands are finite, and those that the operation does not take are ignored. The result is not finite
 * where the operation has none. */
KERNEL_FN double arithmetic(Arithmetic operation, double a, double b, double c, bool quick) {
    switch (operation) {
    case ARITHMETIC_NEGATE:
        return 0 - a;
    case ARITHMETIC_ABS:
        return fabs(a);
    case ARITHMETIC_FLOOR:
        return floor(a);
    case ARITHMETIC_CEIL:
        return ceil(a);
    case ARITHMETIC_ROUND:
        return round_half_up(a);
    case ARITHMETIC_SQRT:
        return sqrt(a);
    case ARITHMETIC_ADD:
        return a + b;
    case ARITHMETIC_SUBTRACT:
        return a - b;
    case ARITHMETIC_MULTIPLY:
        return a * b;
    case ARITHMETIC_DIVIDE:
        return a / b;
    case ARITHMETIC_MIN:
        return MIN(a, b);
    case ARITHMETIC_MAX:
        return MAX(a, b);
    case ARITHMETIC_LESS:
        return truth(a < b);
    case ARITHMETIC_AT_MOST:
        return truth(a <= b);
    case ARITHMETIC_MORE:
        return truth(a > b);
    case ARITHMETIC_AT_LEAST:
        return truth(a >= b);
    case ARITHMETIC_EQUAL:
        return truth(a == b);
    case ARITHMETIC_UNEQUAL:
        return truth(a != b);
    case ARITHMETIC_CLAMP:
        return MIN(MAX(a, b), c);
    case ARITHMETIC_MIX:
        return a + (b - a) * c;
    case ARITHMETIC_SELECT:
        return a != 0 ? b : c;
    default:
        return arithmetic_function(operation, a, b, quick);
    }
}

#ifndef __CUDACC__
/* For a loop that reads each element before it writes it, so that an array may be both operand and result. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* One operation on `count` sets of operands, in the widest vectors that the CPU has. `results` may be one of
 * the operands. A result that is not finite becomes 0, and makes this return false. */
bool arithmetic_run(Arithmetic operation, size_t count, double *results, const double *a, const double *b,
                    const double *c);
#endif
