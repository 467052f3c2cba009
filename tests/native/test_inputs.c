/* The cache of input files, with a decoder that counts. */
#include "pipeline/base/io.h"
#include "pipeline/base/pool.h"
#include "pipeline/reader/inputs.h"
#include "tests/native/unit.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FILE_COUNT = 8, DECODED_NBYTES = 1000, TURN_COUNT = 2000 };

static char job_path[] = "/tmp/render-inputs-XXXXXX/job.yaml";
static atomic_int decoded_count, live_count, wrong_count;

static void *make_letter(Decoding *decoding, Error *error) {
    (void)error;
    decoded_count++;
    live_count++;
    decoding->made_nbytes = DECODED_NBYTES;
    return strndup((const char *)decoding->bytes, 1);
}

static void free_letter(void *letter) {
    live_count--;
    free(letter);
}

static const InputDecoder LETTER = {make_letter, free_letter};

/* File n is named by the letter n places after 'a'. With no content, it is removed. */
static void put_file(int number, char content) {
    char path[sizeof job_path];
    snprintf(path, sizeof path, "%.*s/%c", (int)(strrchr(job_path, '/') - job_path), job_path, 'a' + number);
    Error error;
    assert_true(content ? save_file(path, &(Buffer){(uint8_t *)&content, 1}, &error) : unlink(path) == 0);
}

static const char *decode(InputLog *log, int number, Error *error) {
    const InputFile *file = input_open(log, (const char[]){(char)('a' + number), 0}, NOWHERE, error);
    return file ? input_decode(log, file, &LETTER, 0, error) : NULL;
}

static int set_up(void **state) {
    decoded_count = wrong_count = 0;
    for (int number = 0; number < FILE_COUNT; number++)
        put_file(number, (char)('A' + number % 4));
    *state = input_cache_create(job_path);
    return *state == NULL;
}

static int tear_down(void **state) {
    input_cache_destroy(*state);
    for (int number = 0; number < FILE_COUNT; number++)
        put_file(number, 0);
    return live_count;
}

static void read_two(void *cache, size_t turn) {
    InputLog log = {cache};
    Error error;
    int numbers[] = {(int)(turn % FILE_COUNT), (int)(turn / 3 % FILE_COUNT)};
    const char *letters[] = {decode(&log, numbers[0], &error), decode(&log, numbers[1], &error)};
    for (int i = 0; i < 2; i++)
        wrong_count += !letters[i] || *letters[i] != 'A' + numbers[i] % 4;
    input_log_free(&log);
}

static void read_on_threads(InputCache *cache) {
    Pool *pool = pool_create(6);
    pool_for(pool, TURN_COUNT, read_two, cache);
    pool_destroy(pool);
    assert_int_equal(wrong_count, 0);
}

TEST(each_content_is_decoded_once) {
    read_on_threads(*state);
    assert_int_equal(decoded_count, 4);
}

TEST(what_no_log_holds_stays_within_the_budget) {
    input_cache_set_budget(*state, 2 * DECODED_NBYTES + 10);
    read_on_threads(*state);
    assert_in_range(live_count, 1, 2);
}

TEST(a_changed_file_is_never_mixed_with_its_digest) {
    InputLog log = {*state};
    Error error;
    input_cache_set_budget(*state, 0);
    assert_string_equal(decode(&log, 0, &error), "A");
    put_file(0, 'Z');
    assert_string_equal(decode(&log, 0, &error), "A");
    input_log_clear(&log);
    assert_null(decode(&log, 0, &error));
    assert_non_null(strstr(error.text, "has changed"));
    put_file(0, 'A');
    assert_string_equal(decode(&log, 0, &error), "A");
    input_log_free(&log);
}

TEST(a_file_is_listed_once_in_each_section) {
    InputLog log = {*state};
    Error error;
    for (uint32_t section = 0; section < 2; section++) {
        assert_int_equal(input_log_start_section(&log), 2 * section);
        for (int turn = 0; turn < 6; turn++)
            assert_non_null(decode(&log, turn % 2 * 4, &error));
    }
    input_log_free(&log);
}

int main(void) {
    char *slash = strrchr(job_path, '/');
    *slash = 0;
    if (!mkdtemp(job_path))
        return 1;
    *slash = '/';
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_content_is_decoded_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(what_no_log_holds_stays_within_the_budget, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_changed_file_is_never_mixed_with_its_digest, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_file_is_listed_once_in_each_section, set_up, tear_down),
    };
    int failed_count = cmocka_run_group_tests(tests, NULL, NULL);
    *slash = 0;
    return failed_count || rmdir(job_path) != 0;
}
