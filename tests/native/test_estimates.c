/* The floats that stand in for exact arithmetic keep their stated errors, and vectors give Philox's words. */
#include "ops/core/estimates.h"
#include "pipeline/base/exact_math.h"
#include "pipeline/base/isa.h"
#include "pipeline/base/philox.h"
#include "tests/native/unit.h"

/* What is left of each bound is for the roundings of its users. */
#define ALLOWED_SHARE 0.48

static void expect_bounds(uint32_t word) {
    double fraction = (word + 0.5) * 0x1p-32;
    assert_true(fabs(estimate_cosine(word) - cos(2 * M_PI * fraction)) < ALLOWED_SHARE * COSINE_ERROR);
    double turns = fraction + (int32_t)(word % 7) - 3;
    assert_true(fabs(close_cosine(turns) - cos(2 * M_PI * fraction)) < CLOSE_COSINE_ERROR * 0.7);
    assert_true(fabs(estimate_normal_radius(word) / sqrt(-2 * log(fraction)) - 1) <
                ALLOWED_SHARE * RADIUS_ERROR);
}

TEST(estimates_keep_their_bounds) {
    for (uint64_t word = 0; word <= UINT32_MAX; word += 1 + word / 65536 % 1999) {
        expect_bounds((uint32_t)word);
        expect_bounds(~(uint32_t)word);
    }
}

TEST(a_floor_near_a_border_is_in_doubt) {
    assert_int_equal(sure_floor(2.5F, 0.4F), 2);
    assert_int_equal(sure_floor(-0.25F, 0.1F), -1);
    assert_int_equal(sure_floor(3, 0), IN_DOUBT);
    assert_int_equal(sure_floor(2.95F, 0.1F), IN_DOUBT);
    assert_int_equal(sure_floor(2.5F, 7), IN_DOUBT);
}

TEST(a_series_is_philox_of_each_counter) {
    const uint64_t key = 0x299f31d0a4093822;
    for (Isa isa = ISA_PORTABLE; isa <= ISA_AVX512; isa++) {
        isa_limit(isa);
        for (uint32_t count = 1; count <= PHILOX_SERIES_LENGTH; count += 5) {
            PhiloxSeries series;
            philox_series((PhiloxWords){~0U - 9, 2, 3, 4}, (PhiloxWords){1, 0, 7, 0}, key, count, &series);
            for (uint32_t i = 0; i < count; i++) {
                PhiloxWords words = philox((PhiloxWords){~0U - 9 + i, 2, 3 + 7 * i, 4}, key);
                PhiloxWords got = {series.words[0][i], series.words[1][i], series.words[2][i],
                                   series.words[3][i]};
                assert_memory_equal(&got, &words, sizeof words);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_keep_their_bounds),
        cmocka_unit_test(a_floor_near_a_border_is_in_doubt),
        cmocka_unit_test(a_series_is_philox_of_each_counter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
