#include "pipeline/base/isa.h"
#include "pipeline/base/philox.h"
#include "pipeline/base/sha256_lanes.h"
#include "tests/native/unit.h"

enum { MOST_NBYTES = 3000 };

static uint32_t draw(uint32_t trial, uint32_t place) {
    return philox((PhiloxWords){trial, place, 0, 0}, 7).a;
}

static void expect_libcryptos_digests(const uint8_t *bytes, uint32_t trial) {
    size_t count = trial % (HASH_LANES + 1);
    Hasher hashers[HASH_LANES];
    HashInput inputs[HASH_LANES];
    Digest expected[HASH_LANES];
    for (uint32_t i = 0; i < count; i++) {
        size_t nbytes = draw(trial, i) % MOST_NBYTES;
        nbytes -= trial % 2 ? nbytes % 64 : 0;
        inputs[i] = (HashInput){&hashers[i], bytes + MOST_NBYTES - nbytes, nbytes};
        SHA256(inputs[i].bytes, nbytes, expected[i].bytes);
        hasher_start(&hashers[i]);
    }
    hashers_add(inputs, count);
    for (size_t i = 0; i < count; i++)
        assert_memory_equal(hasher_finish(&hashers[i]).bytes, expected[i].bytes, sizeof(Digest));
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
