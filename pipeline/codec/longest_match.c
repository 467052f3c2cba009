#include "pipeline/codec/longest_match.h"

#include "pipeline/codec/byte_spans.h"
#include "pipeline/codec/deflate_block.h"

enum { SIEVE_SIZE = 4, COARSE_SIEVE_SIZE = 2, COARSE_FAILURES = 8, SIEVE_SPAN = 64 };

/* Only a place that agrees with the needle at these offsets can beat the best so far. The first is the byte
 * that the best lacks, and the others are where candidates last failed, so few get through. A coarse sieve of
 * the first two is quicker, until many have failed. */
typedef struct {
    const uint8_t *needle;
    uint32_t most_nbytes;
    uint32_t offsets[SIEVE_SIZE];
    Match best;
    uint32_t failure_count;
} Sieve;

/* Bit i: whether byte i of a span is the wanted one. */
typedef uint64_t FindByte(const uint8_t *span, uint8_t wanted);

KERNEL_FN uint64_t find_byte(const uint8_t *span, uint8_t wanted) {
    uint64_t found = 0;
    for (uint32_t i = 0; i < SIEVE_SPAN; i += 8)
        found |= (uint64_t)zero_bytes(load_eight(span + i) ^ wanted * UINT64_C(0x0101010101010101)) << i;
    return found;
}

/* Goes back by spans from the `distance` already done, until some place passes or `last` is reached. Bit i of
 * the result is for the place i bytes into the last span. */
KERNEL_FN uint64_t sift(const Sieve *sieve, int size, uint32_t *distance, uint32_t last, FindByte *find) {
    const uint8_t *bytes[SIEVE_SIZE];
    uint8_t wanted[SIEVE_SIZE];
    UNROLL
    for (int k = 0; k < size; k++) {
        bytes[k] = sieve->needle + sieve->offsets[k];
        wanted[k] = *bytes[k];
    }
    uint64_t passed = 0;
    ptrdiff_t at = -(ptrdiff_t)*distance;
    while (!passed && at > -(ptrdiff_t)last) {
        at -= SIEVE_SPAN;
        passed = ~UINT64_C(0);
        UNROLL
        for (int k = 0; k < size; k++)
            passed &= find(bytes[k] + at, wanted[k]);
    }
    *distance = (uint32_t)-at;
    return passed;
}

/* Returns its length. */
KERNEL_FN uint32_t try_place(Sieve *sieve, uint32_t distance, DifferingBytes *differ) {
    uint32_t nbytes = common_span_nbytes(sieve->needle, sieve->needle - distance, sieve->most_nbytes, differ);
    if (nbytes > sieve->best.nbytes) {
        sieve->best = (Match){nbytes, distance};
        sieve->offsets[0] = nbytes;
    } else {
        UNROLL
        for (int k = SIEVE_SIZE - 1; k > 1; k--)
            sieve->offsets[k] = sieve->offsets[k - 1];
        sieve->offsets[1] = nbytes;
        sieve->failure_count++;
    }
    return nbytes;
}

KERNEL_FN Match find_with(const uint8_t *bytes, uint32_t most_nbytes, uint32_t reach, FindByte *find,
                          DifferingBytes *differ) {
    Sieve sieve = {bytes, most_nbytes, {2, 1, 0, 0}, {MIN_MATCH - 1, 0}};
    uint32_t last = reach / SIEVE_SPAN * SIEVE_SPAN;
    uint32_t distance = 0;
    while (distance < last && sieve.best.nbytes < most_nbytes) {
        uint64_t passed = sieve.failure_count < COARSE_FAILURES
                              ? sift(&sieve, COARSE_SIEVE_SIZE, &distance, last, find)
                              : sift(&sieve, SIEVE_SIZE, &distance, last, find);
        while (passed) {
            uint32_t failed = try_place(&sieve, distance - highest_bit64(passed), differ);
            if (failed == most_nbytes)
                break;
            passed &= find(bytes + failed - distance, bytes[failed]);
        }
    }
    while (distance < reach && sieve.best.nbytes < most_nbytes)
        try_place(&sieve, ++distance, differ);
    return sieve.best.distance ? sieve.best : (Match){0, 0};
}

#ifdef __x86_64__
AVX2_FN KERNEL_FN uint64_t find_byte_avx2(const uint8_t *span, uint8_t wanted) {
    uint64_t found = 0;
    UNROLL
    for (int i = 0; i < SIEVE_SPAN; i += 32)
        found |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(
                     _mm256_loadu_si256((const void *)(span + i)), _mm256_set1_epi8((char)wanted)))
                 << i;
    return found;
}

AVX512_FN KERNEL_FN uint64_t find_byte_avx512(const uint8_t *span, uint8_t wanted) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(span), _mm512_set1_epi8((char)wanted));
}

AVX2_FN static Match find_avx2(const uint8_t *bytes, uint32_t most_nbytes, uint32_t reach) {
    return find_with(bytes, most_nbytes, reach, find_byte_avx2, differing_bytes_avx2);
}

AVX512_FN static Match find_avx512(const uint8_t *bytes, uint32_t most_nbytes, uint32_t reach) {
    return find_with(bytes, most_nbytes, reach, find_byte_avx512, differing_bytes_avx512);
}
#endif

Match find_longest_match(const uint8_t *bytes, uint32_t most_nbytes, uint32_t reach) {
#ifdef __x86_64__
    if (isa_has_avx2())
        return (isa_has_avx512() ? find_avx512 : find_avx2)(bytes, most_nbytes, reach);
#endif
    return find_with(bytes, most_nbytes, reach, find_byte, differing_bytes);
}
