#include "pipeline/output/stamp.h"
#include "tests/native/unit.h"

#include <time.h>

static uint64_t stamp_at(time_t seconds, long nanoseconds) {
    struct timespec changed = {seconds, nanoseconds};
    return stamp_from_status(
        &(struct stat){.st_ino = 7, .st_size = 9, .st_mtim = changed, .st_ctim = changed});
}

TEST(a_whole_second_is_trusted_only_once_it_is_over) {
    time_t now = time(NULL);
    assert_false(stamps_match(stamp_at(now, 0), stamp_at(now, 0)));
    assert_false(stamps_match(stamp_tie(stamp_at(now, 0), &now, sizeof now),
                              stamp_tie(stamp_at(now, 0), &now, sizeof now)));
    assert_false(stamps_match(stamp_at(now + 60, 0), stamp_at(now + 60, 0)));
    assert_true(stamps_match(stamp_at(now - 10, 0), stamp_at(now - 10, 0)));
    assert_true(stamps_match(stamp_at(now, 1), stamp_at(now, 1)));
    assert_false(stamps_match(stamp_at(now, 1), stamp_at(now, 2)));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_whole_second_is_trusted_only_once_it_is_over)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
