#include "pipeline/base/isa.h"
#include "pipeline/base/part_list.h"
#include "pipeline/base/philox.h"
#include "pipeline/base/sha256_lanes.h"
#include "tests/native/unit.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_lengths_side_by_side_give_libcryptos_digests)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
