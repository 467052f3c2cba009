#include "pipeline/base/isa.h"
#include "pipeline/base/part_list.h"
#include "pipeline/base/philox.h"
#include "pipeline/base/sha256_lanes.h"
#include "tests/native/unit.h"

#include <fcntl.h>

enum { MOST_NBYTES = 3000, MOST_INPUTS = 40 };

static uint32_t draw(uint32_t trial, uint32_t place) {
    return philox((PhiloxWords){trial, place, 0, 0}, 7).a;
}

/* In parts of any length, some lent and some copied. */
static Parts cut_up(PartList *list, const uint8_t *bytes, size_t nbytes, uint32_t trial, uint32_t input) {
    Writer writer = part_list_start(list, (ByteRange){bytes, trial % 3 * nbytes / 2});
    Error error;
    for (size_t done = 0, part; done < nbytes; done += part) {
        part = MIN(draw(trial, input << 16 | (uint32_t)done) % (trial % 5 ? 700 : MOST_NBYTES) + 1,
                   nbytes - done);
        assert_true(writer_put(writer, bytes + done, part, &error) && writer_put(writer, bytes, 0, &error));
    }
    return part_list_finish(list);
}

static void expect_libcryptos_digests(const uint8_t *bytes, uint32_t trial) {
    size_t count = trial % (MOST_INPUTS + 1);
    Hasher hashers[MOST_INPUTS];
    HashInput inputs[MOST_INPUTS];
    PartList lists[MOST_INPUTS] = {0};
    Digest expected[MOST_INPUTS];
    for (uint32_t i = 0; i < count; i++) {
        size_t nbytes = draw(trial, i) % MOST_NBYTES;
        nbytes -= trial % 2 ? nbytes % 64 : 0;
        const uint8_t *start = bytes + MOST_NBYTES - nbytes;
        inputs[i] = (HashInput){&hashers[i], cut_up(&lists[i], start, nbytes, trial, i + 1), 0};
        SHA256(start, nbytes, expected[i].bytes);
        hasher_start(&hashers[i]);
    }
    hashers_add(inputs, count);
    for (size_t i = 0; i < count; i++) {
        assert_memory_equal(hasher_finish(&hashers[i]).bytes, expected[i].bytes, sizeof(Digest));
        part_list_free(&lists[i]);
    }
}

TEST(any_lengths_side_by_side_give_libcryptos_digests) {
    uint8_t bytes[MOST_NBYTES];
    for (uint32_t i = 0; i < MOST_NBYTES; i++)
        bytes[i] = (uint8_t)draw(UINT32_MAX, i);
    for (Isa isa = ISA_PORTABLE; isa <= ISA_AVX512; isa++) {
        isa_limit(isa);
        for (uint32_t trial = 0; trial < 400; trial++)
            expect_libcryptos_digests(bytes, trial);
    }
}

TEST(more_parts_than_one_call_takes_are_written_in_order) {
    static uint8_t bytes[3 * MOST_NBYTES];
    static struct iovec parts[MOST_NBYTES];
    size_t nbytes = 0;
    for (uint32_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)draw(0, i);
    for (size_t i = 0; i < MOST_NBYTES; nbytes += parts[i++].iov_len)
        parts[i] = (struct iovec){bytes + nbytes, i % 4};
    enter_scratch_folder();
    int file = open("parts", O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    assert_true(write_parts_fully(file, (Parts){parts, MOST_NBYTES}));
    close_quietly(&file);
    Buffer content = {0};
    assert_true(read_file("parts", &content));
    assert_int_equal(content.size, nbytes);
    assert_memory_equal(content.bytes, bytes, nbytes);
    buffer_free(&content);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(more_parts_than_one_call_takes_are_written_in_order),
                                       cmocka_unit_test(any_lengths_side_by_side_give_libcryptos_digests)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
