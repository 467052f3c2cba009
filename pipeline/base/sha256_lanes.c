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
/* Takes as many whole blocks as all have. Spare lanes repeat the last input. */
static void add_common_blocks(HashInput *const *inputs, size_t count) {
    HashLanes lanes = {.count = count};
    size_t nbytes = SIZE_MAX;
    for (size_t lane = 0; lane < HASH_LANES; lane++) {
        const HashInput *input = inputs[MIN(lane, count - 1)];
        lanes.bytes[lane] = next_byte(input);
        nbytes = MIN(nbytes, left_in_part(input) / HASH_BLOCK_NBYTES * HASH_BLOCK_NBYTES);
        for (int i = 0; i < HASH_STATE_WORDS; i++)
            lanes.state[i][lane] = input->hasher->state.h[i];
    }
    hash_lanes_add_blocks(&lanes, nbytes);
    for (size_t lane = 0; lane < count; lane++) {
        SHA256_CTX *context = &inputs[lane]->hasher->state;
        for (int i = 0; i < HASH_STATE_WORDS; i++)
            context->h[i] = lanes.state[i][lane];
        uint64_t bit_count = ((uint64_t)context->Nh << 32 | context->Nl) + 8 * nbytes;
        context->Nl = (uint32_t)bit_count;
        context->Nh = (uint32_t)(bit_count >> 32);
        inputs[lane]->done += nbytes;
    }
}

/* Goes on alone until a whole block lies ahead in one part. False if none does. */
static bool reach_whole_block(HashInput *input) {
    for (; input->parts.count; finish_part(input)) {
        size_t head = (HASH_BLOCK_NBYTES - input->hasher->state.num) % HASH_BLOCK_NBYTES;
        if (left_in_part(input) >= head + HASH_BLOCK_NBYTES) {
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
        if (left_count < LEAST_HASH_LANES)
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
