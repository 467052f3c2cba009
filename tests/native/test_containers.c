/* The buffer, the arena and the key table. */
#include "pipeline/base/key_table.h"
#include "tests/native/unit.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

TEST(a_buffer_keeps_its_content_as_it_grows) {
    Buffer buffer = {0};
    assert_string_equal(buffer_text(&buffer), "");
    for (size_t i = 0; i < 5000; i++) {
        buffer_printf(&buffer, "%c", (char)('a' + i % 26));
        assert_int_equal(strlen(buffer_text(&buffer)), i + 1);
    }
    for (size_t i = 0; i < 5000; i++)
        assert_int_equal(buffer.bytes[i], 'a' + i % 26);
    buffer_free(&buffer);
}

TEST(sizes_that_would_wrap_round_are_refused) {
    Buffer buffer = {0};
    Arena arena = {0};
    buffer_puts(&buffer, "kept");
    assert_null(buffer_extend(&buffer, SIZE_MAX - 8));
    assert_true(buffer.failed);
    assert_string_equal(buffer_text(&buffer), "kept");
    buffer_clear(&buffer);
    assert_false(buffer.failed);
    assert_null(arena_alloc(&arena, SIZE_MAX - 2));
    buffer_free(&buffer);
}

TEST(whole_numbers_print_as_printf_does) {
    static const int64_t VALUES[] = {0, 7, -7, 100, -12345, INT64_MAX, INT64_MIN};
    Buffer buffer = {0};
    char expected[64];
    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        for (int width = 0; width < 24; width++) {
            buffer_clear(&buffer);
            buffer_put_whole(&buffer, VALUES[i], width, '0');
            buffer_put_whole(&buffer, VALUES[i], width, ' ');
            snprintf(expected, sizeof expected, "%0*" PRId64 "%*" PRId64, width, VALUES[i], width, VALUES[i]);
            assert_string_equal(buffer_text(&buffer), expected);
        }
    }
    buffer_free(&buffer);
}

/* Labels must keep the text that this loop gives. */
static void expect_text_of_printf(Buffer *buffer, double value) {
    char expected[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strtod(expected, NULL) == value)
            break;
    }
    if (fabs(value) <= 0x1p53 && value == floor(value))
        snprintf(expected, sizeof expected, "%.0f", value + 0.0);
    buffer_clear(buffer);
    buffer_put_number(buffer, value);
    assert_string_equal(buffer_text(buffer), expected);
}

TEST(numbers_read_back_as_the_same_double) {
    Random random = {.seed = 1};
    Buffer buffer = {0};
    for (int i = 0; i < 40000; i++) {
        double value = (random_fraction(&random) - 0.5) / 3;
        expect_text_of_printf(&buffer, ldexp(value, i % 4 ? random_between(&random, -20, 64)
                                                          : random_between(&random, -1070, 1024)));
        expect_text_of_printf(&buffer, round(value * 1e6) / pow(10, i % 12));
    }
    for (int exponent = -1074; exponent < 1024; exponent++) {
        double powers[] = {ldexp(1, exponent), pow(10, exponent % 308)};
        for (size_t i = 0; i < COUNT_OF(powers); i++) {
            expect_text_of_printf(&buffer, powers[i]);
            expect_text_of_printf(&buffer, nextafter(powers[i], 0));
            expect_text_of_printf(&buffer, -nextafter(powers[i], INFINITY));
        }
    }
    buffer_free(&buffer);
}

static json_t *quote_and_parse(const char *text) {
    Buffer quoted = {0};
    buffer_put_json_string(&quoted, text);
    json_t *parsed = json_loads(buffer_text(&quoted), JSON_DECODE_ANY, NULL);
    buffer_free(&quoted);
    assert_non_null(parsed);
    return parsed;
}

/* A file's name may hold any bytes: overlong forms, surrogates and cut letters too. */
TEST(any_bytes_make_a_json_string_that_jansson_reads) {
    static const char TEXT[] = "a\"b\\c\n\t\x01\x7f \xc3\xa9 \xe2\x82\xac \xed\x9f\xbf \xf4\x8f\xbf\xbf";
    static const uint8_t BYTES[] = {'a',  '"',  0x1f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf,
                                    0xc0, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
    json_t *parsed = quote_and_parse(TEXT);
    assert_string_equal(json_string_value(parsed), TEXT);
    json_decref(parsed);
    Random random = {.seed = 2};
    for (int i = 0; i < 20000; i++) {
        char text[7] = "";
        for (size_t at = 0; at + 1 < sizeof text; at++)
            text[at] = (char)RANDOM_PICK(&random, BYTES);
        json_decref(quote_and_parse(text));
    }
}

TEST(arena_blocks_are_zeroed_aligned_and_apart) {
    enum { COUNT = 200 };
    Arena arena = {0};
    for (int pass = 0; pass < 2; pass++) {
        uint8_t *blocks[COUNT];
        for (size_t i = 1; i < COUNT; i++) {
            blocks[i] = arena_alloc(&arena, i * i);
            assert_int_equal((uintptr_t)blocks[i] % 8, 0);
            assert_int_equal(blocks[i][0] | blocks[i][i * i - 1], 0);
            memset(blocks[i], (int)i, i * i);
        }
        for (size_t i = 1; i < COUNT; i++)
            assert_true(blocks[i][0] == i && blocks[i][i * i - 1] == i);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

typedef struct {
    uint64_t key, visits;
} Tally;

/* Half the keys share their low bits, and so their first slot. */
static uint64_t key_for(uint64_t number) {
    return number % 2 ? number * 0x9e3779b97f4a7c15 : number << 40;
}

TEST(a_key_table_agrees_with_an_array) {
    enum { COUNT = 2000 };
    uint64_t visits[COUNT] = {0};
    KeyTable table = {.record_nbytes = sizeof(Tally)};
    Random random = {.seed = 3};
    assert_null(key_table_find(&table, 0));
    for (int i = 0; i < 2 * COUNT; i++) {
        uint32_t number = random_word(&random) % COUNT;
        Tally *tally = key_table_put(&table, key_for(number));
        assert_int_equal(tally->visits++, visits[number]++);
    }
    for (uint64_t number = 0; number < COUNT; number++) {
        const Tally *tally = key_table_find(&table, key_for(number));
        assert_int_equal(tally != NULL, visits[number] > 0);
        assert_int_equal(tally ? tally->visits : 0, visits[number]);
    }
    key_table_free(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_keeps_its_content_as_it_grows),
        cmocka_unit_test(sizes_that_would_wrap_round_are_refused),
        cmocka_unit_test(whole_numbers_print_as_printf_does),
        cmocka_unit_test(numbers_read_back_as_the_same_double),
        cmocka_unit_test(any_bytes_make_a_json_string_that_jansson_reads),
        cmocka_unit_test(arena_blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(a_key_table_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
