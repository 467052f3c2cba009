#include "pipeline/codec/longest_match.h"

#include "pipeline/base/isa.h"
#include "pipeline/codec/deflate_block.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { SIEVE_SIZE = 3, SIEVE_SPAN = 64 };

/* Only a place that agrees with the needle at these offsets can beat the best so far. The first is the byte
 * that the best lacks, and the others are where candidates last failed, so few get through. */
typedef struct {
    const uint8_t *needle;
    uint32_t most_nbytes;
    uint32_t offsets[SIEVE_SIZE];
    Match best;
} Sieve;

/* Goes back by spans from the `distance` already done, until some place passes or `last` is reached. Bit i of
 * the result is for the place i bytes into the last span. */
typedef uint64_t Sift(const Sieve *sieve, uint32_t *distance, uint32_t last);

static uint64_t sift_portable(const Sieve *sieve, uint32_t *distance, uint32_t last) {
    uint64_t passed = 0;
    while (!passed && *distance < last) {
        *distance += SIEVE_SPAN;
        for (uint32_t i = 0; i < SIEVE_SPAN; i += 8) {
            uint64_t differences = 0;
            for (int k = 0; k < SIEVE_SIZE; k++) {
                const uint8_t *byte = sieve->needle + sieve->offsets[k];
                differences |= load_eight(byte - *distance + i) ^ *byte * UINT64_C(0x0101010101010101);
            }
            passed |= (uint64_t)zero_bytes(differences) << i;
        }
    }
    return passed;
}

#ifdef __x86_64__
AVX2_FN KERNEL_FN uint64_t sift_32(const uint8_t *const *bytes, const __m256i *wanted, ptrdiff_t at) {
    __m256i same = _mm256_set1_epi8(-1);
    for (int k = 0; k < SIEVE_SIZE; k++)
        same = _mm256_and_si256(
            same, _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(bytes[k] + at)), wanted[k]));
    return (uint32_t)_mm256_movemask_epi8(same);
}

AVX2_FN static uint64_t sift_avx2(const Sieve *sieve, uint32_t *distance, uint32_t last) {
    const uint8_t *bytes[SIEVE_SIZE];
    __m256i wanted[SIEVE_SIZE];
    for (int k = 0; k < SIEVE_SIZE; k++) {
        bytes[k] = sieve->needle + sieve->offsets[k];
        wanted[k] = _mm256_set1_epi8((char)*bytes[k]);
    }
    uint64_t passed = 0;
    ptrdiff_t at = -(ptrdiff_t)*distance;
    while (!passed && at > -(ptrdiff_t)last) {
        at -= SIEVE_SPAN;
        passed = sift_32(bytes, wanted, at) | sift_32(bytes, wanted, at + 32) << 32;
    }
    *distance = (uint32_t)-at;
    return passed;
}
#endif

static void try_place(Sieve *sieve, uint32_t distance) {
    uint32_t nbytes = common_nbytes(sieve->needle, sieve->needle - distance, sieve->most_nbytes);
    if (nbytes > sieve->best.nbytes) {
        sieve->best = (Match){nbytes, distance};
        sieve->offsets[0] = nbytes;
    } else if (nbytes != sieve->offsets[1]) {
        sieve->offsets[2] = sieve->offsets[1];
        sieve->offsets[1] = nbytes;
    }
}

Match find_longest_match(const uint8_t *bytes, uint32_t most_nbytes, uint32_t reach) {
    Sift *sift = sift_portable;
#ifdef __x86_64__
    sift = isa_has_avx2() ? sift_avx2 : sift;
#endif
    Sieve sieve = {bytes, most_nbytes, {2, 1, 0}, {MIN_MATCH - 1, 0}};
    uint32_t last = reach / SIEVE_SPAN * SIEVE_SPAN;
    uint32_t distance = 0;
    while (distance < last && sieve.best.nbytes < most_nbytes) {
        for (uint64_t passed = sift(&sieve, &distance, last); passed && sieve.best.nbytes < most_nbytes;) {
            uint32_t nearest = 63 - (uint32_t)__builtin_clzll(passed);
            try_place(&sieve, distance - nearest);
            passed ^= UINT64_C(1) << nearest;
        }
    }
    while (distance < reach && sieve.best.nbytes < most_nbytes)
        try_place(&sieve, ++distance);
    return sieve.best.distance ? sieve.best : (Match){0, 0};
}
