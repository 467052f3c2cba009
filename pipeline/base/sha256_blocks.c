#include "pipeline/base/sha256_blocks.h"

#include "pipeline/base/isa.h"
#include "pipeline/base/portable.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

typedef uint32_t EightWords __attribute__((vector_size(32)));
typedef uint32_t SixteenWords __attribute__((vector_size(64)));

enum { ROUNDS = 64, BLOCK_WORDS = 16, FETCHED_AHEAD_NBYTES = 4 * HASH_BLOCK_NBYTES };

/* The fractions of the first primes' cube roots (FIPS 180-4, 4.2.2). */
static const uint32_t ROUND_CONSTANTS[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

#define BYTE_SWAP _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203)

/* Each gives four big-endian words of every lane, a word to a vector. */
AVX2_FN KERNEL_FN void load_eight_lanes(const uint8_t *const *bytes, size_t offset, EightWords *words) {
    __m256i rows[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        rows[i] = _mm256_shuffle_epi8(
            _mm256_loadu2_m128i((const void *)(bytes[i + 4] + offset), (const void *)(bytes[i] + offset)),
            _mm256_broadcastsi128_si256(BYTE_SWAP));
    __m256i low[] = {_mm256_unpacklo_epi32(rows[0], rows[1]), _mm256_unpacklo_epi32(rows[2], rows[3])};
    __m256i high[] = {_mm256_unpackhi_epi32(rows[0], rows[1]), _mm256_unpackhi_epi32(rows[2], rows[3])};
    words[0] = (EightWords)_mm256_unpacklo_epi64(low[0], low[1]);
    words[1] = (EightWords)_mm256_unpackhi_epi64(low[0], low[1]);
    words[2] = (EightWords)_mm256_unpacklo_epi64(high[0], high[1]);
    words[3] = (EightWords)_mm256_unpackhi_epi64(high[0], high[1]);
}

AVX512_FN KERNEL_FN void load_sixteen_lanes(const uint8_t *const *bytes, size_t offset, SixteenWords *words) {
    __m512i rows[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        __m512i row = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(bytes[i] + offset)));
        row = _mm512_inserti32x4(row, _mm_loadu_si128((const void *)(bytes[i + 4] + offset)), 1);
        row = _mm512_inserti32x4(row, _mm_loadu_si128((const void *)(bytes[i + 8] + offset)), 2);
        row = _mm512_inserti32x4(row, _mm_loadu_si128((const void *)(bytes[i + 12] + offset)), 3);
        rows[i] = _mm512_shuffle_epi8(row, _mm512_broadcast_i32x4(BYTE_SWAP));
    }
    __m512i low[] = {_mm512_unpacklo_epi32(rows[0], rows[1]), _mm512_unpacklo_epi32(rows[2], rows[3])};
    __m512i high[] = {_mm512_unpackhi_epi32(rows[0], rows[1]), _mm512_unpackhi_epi32(rows[2], rows[3])};
    words[0] = (SixteenWords)_mm512_unpacklo_epi64(low[0], low[1]);
    words[1] = (SixteenWords)_mm512_unpackhi_epi64(low[0], low[1]);
    words[2] = (SixteenWords)_mm512_unpacklo_epi64(high[0], high[1]);
    words[3] = (SixteenWords)_mm512_unpackhi_epi64(high[0], high[1]);
}

#define TURNED(words, count) ((words) >> (count) | (words) << (32 - (count)))
#define MIXED(words, a, b, c) (TURNED(words, a) ^ TURNED(words, b) ^ TURNED(words, c))
#define SPREAD(words, a, b, c) (TURNED(words, a) ^ TURNED(words, b) ^ (words) >> (c))

#define MAJORITY(a, b, c) ((b) ^ (((a) ^ (b)) & ((b) ^ (c))))
/* GCC would take two instructions for these. */
#define MAJORITY_OF_EIGHT(a, b, c)                                                                           \
    (EightWords) _mm256_ternarylogic_epi32((__m256i)(a), (__m256i)(b), (__m256i)(c), 0xe8)
#define MAJORITY_OF_SIXTEEN(a, b, c)                                                                         \
    (SixteenWords) _mm512_ternarylogic_epi32((__m512i)(a), (__m512i)(b), (__m512i)(c), 0xe8)

/* The working variables stay in place, and their names move: `a` is vars[-round % 8]. */
enum { A, B, C, D, E, F, G, H };
#define VAR(letter) vars[((letter)-round) % HASH_STATE_WORDS]
/* The last 16 words of the schedule, each at its number modulo 16. */
#define RECENT(back) recent[(round - (back)) % BLOCK_WORDS]

/* The constants' address is hidden from the compiler, which would build each in a port that the rounds need.
 */
#define DEFINE_ADD_BLOCKS(target, name, Words, load, majority)                                               \
    target static void name(HashLanes *lanes, size_t first, size_t nbytes) {                                 \
        const uint32_t *volatile hidden = ROUND_CONSTANTS;                                                   \
        for (size_t offset = 0; offset < nbytes; offset += HASH_BLOCK_NBYTES) {                              \
            const uint32_t *constants = hidden;                                                              \
            Words recent[BLOCK_WORDS], vars[HASH_STATE_WORDS], before;                                       \
            UNROLL for (size_t word = 0; word < BLOCK_WORDS; word += 4)                                      \
                load(lanes->bytes + first, offset + 4 * word, recent + word);                                \
            UNROLL for (size_t lane = first; lane < first + sizeof(Words) / 4; lane++)                       \
                __builtin_prefetch(lanes->bytes[lane] + MIN(offset + FETCHED_AHEAD_NBYTES, nbytes));         \
            UNROLL for (int i = 0; i < HASH_STATE_WORDS; i++)                                                \
                memcpy(&vars[i], &lanes->state[i][first], sizeof(Words));                                    \
            _Pragma("GCC unroll 64") for (unsigned round = 0; round < ROUNDS; round++) {                     \
                if (round >= BLOCK_WORDS)                                                                    \
                    RECENT(0) += SPREAD(RECENT(15), 7, 18, 3) + RECENT(7) + SPREAD(RECENT(2), 17, 19, 10);   \
                Words sum = VAR(H) + (RECENT(0) + constants[round]) +                                        \
                            (VAR(G) ^ (VAR(E) & (VAR(F) ^ VAR(G)))) + MIXED(VAR(E), 6, 11, 25);              \
                VAR(D) += sum;                                                                               \
                VAR(H) = sum + MIXED(VAR(A), 2, 13, 22) + majority(VAR(A), VAR(B), VAR(C));                  \
            }                                                                                                \
            UNROLL for (int i = 0; i < HASH_STATE_WORDS; i++) {                                              \
                memcpy(&before, &lanes->state[i][first], sizeof(Words));                                     \
                before += vars[i];                                                                           \
                memcpy(&lanes->state[i][first], &before, sizeof(Words));                                     \
            }                                                                                                \
        }                                                                                                    \
    }

DEFINE_ADD_BLOCKS(AVX2_FN, add_eight_avx2, EightWords, load_eight_lanes, MAJORITY)
DEFINE_ADD_BLOCKS(AVX512_FN, add_eight_avx512, EightWords, load_eight_lanes, MAJORITY_OF_EIGHT)
DEFINE_ADD_BLOCKS(AVX512_FN, add_sixteen, SixteenWords, load_sixteen_lanes, MAJORITY_OF_SIXTEEN)

/* Intel's cores have three ports for narrow vectors, and two for wide ones. */
void hash_lanes_add_blocks(HashLanes *lanes, size_t nbytes) {
    if (isa_has_avx512())
        (lanes->count <= 8 ? add_eight_avx512 : add_sixteen)(lanes, 0, nbytes);
    for (size_t first = 0; !isa_has_avx512() && first < lanes->count; first += 8)
        add_eight_avx2(lanes, first, nbytes);
}
#endif
