#include "pipeline/base/sha256_lanes.h"

#include "pipeline/base/isa.h"
#include "pipeline/base/portable.h"

static const uint8_t *next_byte(const HashInput *input) {
    return (const uint8_t *)input->parts.items->iov_base + input->done;
}

static size_t left_in_part(const HashInput *input) {
    return input->parts.items->iov_len - input->done;
}

static void finish_part(HashInput *input) {
    hasher_add(input->hasher, next_byte(input), left_in_part(input));
    *input = (HashInput){input->hasher, {input->parts.items + 1, input->parts.count - 1}, 0};
}

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_FN AVX2_FN KERNEL_FN

typedef uint32_t Words __attribute__((vector_size(4 * HASH_LANES), aligned(4 * HASH_LANES)));

enum { BLOCK_NBYTES = 64, STATE_WORDS = 8, ROUNDS = 64 };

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

#define TURNED(words, count) ((words) >> (count) | (words) << (32 - (count)))

/* A block of eight lanes, from `first` on, as big-endian words across the vectors. */
VECTOR_FN void load_words(const uint8_t *const *lanes, size_t first, size_t offset, Words *words) {
    const __m256i swap =
        _mm256_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203, 0x0c0d0e0f08090a0b, 0x0405060700010203);
    lanes += first;
    UNROLL
    for (size_t quarter = 0; quarter < 4; quarter++, offset += 16, words += 4) {
        __m256i rows[4];
        UNROLL
        for (int i = 0; i < 4; i++)
            rows[i] = _mm256_shuffle_epi8(
                _mm256_loadu2_m128i((const void *)(lanes[i + 4] + offset), (const void *)(lanes[i] + offset)),
                swap);
        __m256i low[] = {_mm256_unpacklo_epi32(rows[0], rows[1]), _mm256_unpacklo_epi32(rows[2], rows[3])};
        __m256i high[] = {_mm256_unpackhi_epi32(rows[0], rows[1]), _mm256_unpackhi_epi32(rows[2], rows[3])};
        _mm256_store_si256((__m256i *)&words[0] + first / 8, _mm256_unpacklo_epi64(low[0], low[1]));
        _mm256_store_si256((__m256i *)&words[1] + first / 8, _mm256_unpackhi_epi64(low[0], low[1]));
        _mm256_store_si256((__m256i *)&words[2] + first / 8, _mm256_unpacklo_epi64(high[0], high[1]));
        _mm256_store_si256((__m256i *)&words[3] + first / 8, _mm256_unpackhi_epi64(high[0], high[1]));
    }
}

/* The working variables stay in place, and their names move: `a` is vars[-round % 8]. */
VECTOR_FN void run_round(Words *vars, unsigned round, const Words *recent) {
#define VAR(letter) vars[((letter)-round) % STATE_WORDS]
    enum { A, B, C, D, E, F, G, H };
    Words first = VAR(H) + (recent[round % 16] + ROUND_CONSTANTS[round]) +
                  (VAR(G) ^ (VAR(E) & (VAR(F) ^ VAR(G)))) +
                  (TURNED(VAR(E), 6) ^ TURNED(VAR(E), 11) ^ TURNED(VAR(E), 25));
    Words second = (TURNED(VAR(A), 2) ^ TURNED(VAR(A), 13) ^ TURNED(VAR(A), 22)) +
                   (VAR(B) ^ ((VAR(A) ^ VAR(B)) & (VAR(B) ^ VAR(C))));
    VAR(D) += first;
    VAR(H) = first + second;
#undef VAR
}

/* `recent` holds the last 16 words of the schedule, each at its number modulo 16. */
VECTOR_FN void extend_schedule(Words *recent, unsigned place) {
    Words early = recent[(place + 1) % 16];
    Words late = recent[(place + 14) % 16];
    recent[place] += (TURNED(early, 7) ^ TURNED(early, 18) ^ early >> 3) + recent[(place + 9) % 16] +
                     (TURNED(late, 17) ^ TURNED(late, 19) ^ late >> 10);
}

VECTOR_FN void add_blocks(Words *state, const uint8_t *const *lanes, size_t nbytes) {
    for (size_t offset = 0; offset < nbytes; offset += BLOCK_NBYTES) {
        Words recent[16];
        Words vars[STATE_WORDS];
        load_words(lanes, 0, offset, recent);
        load_words(lanes, 8, offset, recent);
        for (int lane = 0; lane < HASH_LANES; lane++)
            __builtin_prefetch(lanes[lane] + MIN(offset + (size_t)4 * BLOCK_NBYTES, nbytes));
        UNROLL
        for (int i = 0; i < STATE_WORDS; i++)
            vars[i] = state[i];
#pragma GCC unroll 64
        for (unsigned round = 0; round < ROUNDS; round++) {
            if (round >= 16)
                extend_schedule(recent, round % 16);
            run_round(vars, round, recent);
        }
        UNROLL
        for (int i = 0; i < STATE_WORDS; i++)
            state[i] += vars[i];
    }
}

AVX2_FN static void add_blocks_avx2(Words *state, const uint8_t *const *lanes, size_t nbytes) {
    add_blocks(state, lanes, nbytes);
}

AVX512_FN static void add_blocks_avx512(Words *state, const uint8_t *const *lanes, size_t nbytes) {
    add_blocks(state, lanes, nbytes);
}

/* Takes as many whole blocks as all have. Spare lanes repeat the last input. */
static void add_common_blocks(HashInput *const *inputs, size_t count) {
    Words state[STATE_WORDS];
    const uint8_t *lanes[HASH_LANES];
    size_t nbytes = SIZE_MAX;
    for (size_t lane = 0; lane < HASH_LANES; lane++) {
        const HashInput *input = inputs[MIN(lane, count - 1)];
        lanes[lane] = next_byte(input);
        nbytes = MIN(nbytes, left_in_part(input) / BLOCK_NBYTES * BLOCK_NBYTES);
        for (int i = 0; i < STATE_WORDS; i++)
            state[i][lane] = input->hasher->state.h[i];
    }
    (isa_has_avx512() ? add_blocks_avx512 : add_blocks_avx2)(state, lanes, nbytes);
    for (size_t lane = 0; lane < count; lane++) {
        SHA256_CTX *context = &inputs[lane]->hasher->state;
        for (int i = 0; i < STATE_WORDS; i++)
            context->h[i] = state[i][lane];
        uint64_t bit_count = ((uint64_t)context->Nh << 32 | context->Nl) + 8 * nbytes;
        context->Nl = (uint32_t)bit_count;
        context->Nh = (uint32_t)(bit_count >> 32);
        inputs[lane]->done += nbytes;
    }
}

/* Goes on alone until a whole block lies ahead in one part. False if none does. */
static bool reach_whole_block(HashInput *input) {
    for (; input->parts.count; finish_part(input)) {
        size_t head = (BLOCK_NBYTES - input->hasher->state.num) % BLOCK_NBYTES;
        if (left_in_part(input) >= head + BLOCK_NBYTES) {
            hasher_add(input->hasher, next_byte(input), head);
            input->done += head;
            return true;
        }
    }
    return false;
}

/* A lane that ends takes the next input, until too few are left to beat hashing them one by one. */
static void add_side_by_side(HashInput *inputs, size_t count) {
    for (;;) {
        HashInput *left[HASH_LANES];
        size_t left_count = 0;
        for (size_t i = 0; i < count && left_count < HASH_LANES; i++)
            if (reach_whole_block(&inputs[i]))
                left[left_count++] = &inputs[i];
        if (left_count < HASH_LANES / 2)
            return;
        add_common_blocks(left, left_count);
    }
}
#endif

/* AVX-512 has rotations, and logic of three inputs. AVX2 only draws level with the SHA instructions. */
bool hash_lanes_pay(void) {
    return isa_has_avx512() || (isa_has_avx2() && !isa_has_sha());
}

void hashers_add(HashInput *inputs, size_t count) {
#ifdef __x86_64__
    if (isa_has_avx2())
        add_side_by_side(inputs, count);
#endif
    for (size_t i = 0; i < count; i++)
        while (inputs[i].parts.count)
            finish_part(&inputs[i]);
}
