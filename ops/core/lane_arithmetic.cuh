/* A GPU's quicker ways to the doubles of arithmetic.h, on a thread's lanes and in place. One test for all
 * lanes sets the rare operands aside: a try_ function then returns false, with nothing changed. */
#pragma once

#include "ops/core/tape.h"

enum { TAPE_LANES = 8 };

#define ALL_LANES UNROLL for (ptrdiff_t lane = 0; lane < TAPE_LANES; lane++)

/* finite_or_zero at one cheap instruction a lane: read as a float, the upper half of a double that is not
 * finite is not finite either, and its product with 0 is no number. */
KERNEL_FN void zero_unless_finite(double *values) {
    float doubt = 0;
    ALL_LANES doubt = fmaf(__int_as_float(__double2hiint(values[lane])), 0, doubt);
    if (isnan(doubt))
        ALL_LANES values[lane] = finite_or_zero(values[lane]);
}

/* The doubles of sine_of, with the octant from one product: its sum with 1.5 * 2^32 counts quarter turns from
 * bit 20 up. The bias sends a rest of 45 degrees to -45, as octant_of does. One just under 45 goes there too,
 * and so takes the slow way. */
KERNEL_FN bool try_sines(bool cosines, double *values) {
    const double whole = 0x1.8p32;
    double rests[TAPE_LANES];
    uint32_t quadrants[TAPE_LANES];
    bool sure = true;
    ALL_LANES {
        uint64_t bits = bits_of_double(values[lane] * (1.0 / 90) + (whole + 0.5 + 0x1p-19));
        quadrants[lane] = ((uint32_t)bits >> 20) + cosines;
        rests[lane] = fma(-90.0, double_of_bits(bits & ~UINT64_C(0xfffff)) - whole, values[lane]); /* exact */
        sure &= (fabs(values[lane]) < 0x1p30) & (rests[lane] >= -45);
    }
    if (sure)
        ALL_LANES values[lane] = sine_finish(sine_series(rests[lane], quadrants[lane] & 1), rests[lane],
                                             quadrants[lane] & 1, quadrants[lane] & 2);
    return sure;
}

/* Under 700, 2^k and the result are normal numbers, so the power of two only adds to the exponent. */
KERNEL_FN bool try_exponentials(double *values) {
    bool sure = true;
    ALL_LANES sure &= fabs(values[lane]) < 700;
    if (sure)
        ALL_LANES {
            double k = floor(values[lane] * (1 / EXACT_LN2) + 0.5);
            double near_one =
                exp_near_zero(fma(-k, LN2_HIGH, values[lane]) - k * LN2_LOW); /* the fused product is exact */
            values[lane] = double_of_bits(bits_of_double(near_one) + (bits_of_double(k + 0x1.8p52) << 52));
        }
    return sure;
}

KERNEL_FN bool try_function(int operation, double *values) {
    if (operation == ARITHMETIC_SIN || operation == ARITHMETIC_COS)
        return try_sines(operation == ARITHMETIC_COS, values);
    return operation == ARITHMETIC_EXP && try_exponentials(values);
}

/* Far from where a product or a remainder would leave the normal numbers. */
KERNEL_FN bool is_moderate(double value) {
    return ((uint32_t)__double2hiint(value) & INT32_MAX) - (623U << 20) < 800U << 20; /* 2^-400 to 2^400 */
}

/* With the rounded reciprocal, one correction brings a quotient within an ulp, and by Markstein's theorem a
 * second rounds it as a division does. */
KERNEL_FN void divide_lanes(double *values, double divisor) {
    bool sure = is_moderate(divisor);
    ALL_LANES sure &= is_moderate(values[lane]) | (values[lane] == 0);
    if (!sure) {
        ALL_LANES values[lane] /= divisor;
        return;
    }
    double reciprocal = 1 / divisor;
    ALL_LANES {
        double quotient = values[lane] * reciprocal;
        quotient = fma(fma(-divisor, quotient, values[lane]), reciprocal, quotient);
        values[lane] = fma(fma(-divisor, quotient, values[lane]), reciprocal, quotient);
    }
}

/* angle_of, with choices where bearing_of has products. The divisions have a loop of their own, since their
 * branches would keep the lanes' series apart. */
KERNEL_FN bool try_angles(double *values, const double *x) {
    Bearing bearings[TAPE_LANES];
    bool sure = true;
    ALL_LANES {
        bool is_steep = fabs(values[lane]) > fabs(x[lane]);
        double low = fabs(is_steep ? x[lane] : values[lane]);
        double high = fabs(is_steep ? values[lane] : x[lane]);
        bool past_first = low > FIRST_BEARING_TANGENT * high;
        bool past_second = low > SECOND_BEARING_TANGENT * high;
        double slope = past_second ? 1 : past_first ? SIXTEENTH_TURN_TANGENT : 0;
        bearings[lane] = {past_second ? 45 : past_first ? 22.5 : 0, low - slope * high, high + slope * low};
        sure &= is_moderate(high);
    }
    ALL_LANES {
        bearings[lane].rise /= bearings[lane].run;
        sure &=
            bearings[lane].rise < 1; /* always so; it keeps nvcc from moving each division to its series */
    }
    if (!sure)
        return false;
    ALL_LANES values[lane] =
        mirrored_back(bearings[lane].start + small_angle(bearings[lane].rise), values[lane], x[lane]);
    return true;
}
