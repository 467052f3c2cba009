/* The generator against its authors' known answers, and our elementary functions against libm. */
#include "pipeline/base/exact_math.h"
#include "pipeline/base/philox.h"
#include "tests/native/unit.h"

#include <float.h>

enum { TRIES = 100000 };

/* The philox4x32-10 answers published with Random123. */
TEST(philox_gives_the_known_answers) {
    static const struct {
        PhiloxWords counter;
        uint64_t key;
        PhiloxWords answer;
    } KNOWN[] = {
        {{0, 0, 0, 0}, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {{~0U, ~0U, ~0U, ~0U}, UINT64_MAX, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
         0x299f31d0a4093822,
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++) {
        PhiloxWords words = philox(KNOWN[i].counter, KNOWN[i].key);
        assert_memory_equal(&words, &KNOWN[i].answer, sizeof words);
    }
}

static void expect_near(double actual, long double expected, long double tolerance) {
    if (!(fabsl(actual - expected) <= tolerance))
        fail_msg("%.17g should be %.20Lg", actual, expected);
}

static double draw(Random *random, double low, double high) {
    double fraction = random_fraction(random);
    return low + (high - low) * (fraction + random_fraction(random) * 0x1p-32);
}

TEST(sine_and_cosine_follow_libm) {
    Random random = {.seed = 1};
    for (int i = 0; i < TRIES; i++) {
        double degrees = i % 2 ? draw(&random, -720, 720) : draw(&random, -1e15, 1e15);
        long double radians = fmodl(degrees, 360) * M_PIl / 180;
        expect_near(exact_sin(degrees), sinl(radians), 2 * DBL_EPSILON);
        expect_near(exact_cos(degrees), cosl(radians), 2 * DBL_EPSILON);
    }
}

TEST(rational_sines_are_exact) {
    static const double SINES[] = {0, 0.5, NAN, 1, NAN, 0.5, 0, -0.5, NAN, -1, NAN, -0.5};
    for (int step = -48; step <= 48; step++) {
        double expected = SINES[(step + 48) % 12];
        if (isnan(expected))
            continue;
        expect_near(exact_sin(30.0 * step), expected, 0);
        expect_near(exact_cos(30.0 * step - 90), expected, 0);
    }
}

TEST(logarithms_and_powers_follow_libm) {
    Random random = {.seed = 2};
    for (int i = 0; i < TRIES; i++) {
        double power = i % 2 ? draw(&random, -1000, 1000) : draw(&random, -2, 2);
        double value = exp2(power);
        expect_near(exact_exp2(power), exp2l(power), 2 * DBL_EPSILON * value);
        expect_near(exact_log2(value), log2l(value), 4 * DBL_EPSILON * fabs(power));
        double base = draw(&random, 0.01, 100);
        double exponent = i % 2 ? draw(&random, -8, 8) : random_between(&random, -8, 8);
        expect_near(exact_pow(base, exponent), powl(base, exponent), 1e-13L * powl(base, exponent));
        double uniform = 1 - random_fraction(&random);
        expect_near(normal_radius(uniform), sqrtl(-2 * logl(uniform)), 1e-14);
    }
}

TEST(whole_powers_are_exact_and_impossible_ones_are_not_finite) {
    for (int power = -1074; power <= 1023; power++) {
        expect_near(exact_exp2(power), ldexp(1, power), 0);
        expect_near(exact_log2(ldexp(1, power)), power, 0);
    }
    expect_near(exact_pow(10, 15), 1e15, 0);
    expect_near(exact_pow(-3, 5), -243, 0);
    expect_near(exact_pow(0, 0), 1, 0);
    expect_near(exact_pow(49, 0.5), 7, 0);
    assert_true(!isfinite(exact_pow(0, -1)));
    assert_true(!isfinite(exact_pow(-8, 1.0 / 3)));
    assert_true(!isfinite(exact_pow(10, 400.5)));
}

TEST(rounding_and_division_go_the_stated_way) {
    expect_near(round_half_up(2.5), 3, 0);
    expect_near(round_half_up(-2.5), -2, 0);
    expect_near(round_half_up(nextafter(0.5, 0)), 0, 0);
    expect_near(round_half_up(0x1p52 + 1), 0x1p52 + 1, 0);
    for (int dividend = -40; dividend <= 40; dividend++) {
        for (int divisor = 1; divisor <= 9; divisor++) {
            expect_near((double)floor_div(dividend, divisor), floor((double)dividend / divisor), 0);
            expect_near((double)ceil_div(dividend, divisor), ceil((double)dividend / divisor), 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_known_answers),
        cmocka_unit_test(sine_and_cosine_follow_libm),
        cmocka_unit_test(rational_sines_are_exact),
        cmocka_unit_test(logarithms_and_powers_follow_libm),
        cmocka_unit_test(whole_powers_are_exact_and_impossible_ones_are_not_finite),
        cmocka_unit_test(rounding_and_division_go_the_stated_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
