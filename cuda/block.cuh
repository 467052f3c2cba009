/* What the threads of an encoder block do together. All of them must make each call. */
#pragma once

#include "pipeline/base/portable.h"

enum { WARP = 32, BLOCK_THREADS = 256, BLOCK_WARPS = BLOCK_THREADS / WARP };

/* Over this lane and those before it. */
KERNEL_FN uint32_t warp_running_sum(uint32_t sum) {
    for (uint32_t reach = 1; reach < WARP; reach *= 2) {
        uint32_t lower = __shfl_up_sync(~0U, sum, reach);
        sum += threadIdx.x % WARP >= reach ? lower : 0;
    }
    return sum;
}

/* Returns the sum over the threads before this one; `total` gets the sum over all. */
KERNEL_FN uint32_t block_prefix_sum(uint32_t value, uint32_t *total) {
    __shared__ uint32_t warp_sums[BLOCK_WARPS];
    uint32_t lane = threadIdx.x % WARP;
    uint32_t sum = warp_running_sum(value);
    __syncthreads();
    if (lane == WARP - 1)
        warp_sums[threadIdx.x / WARP] = sum;
    __syncthreads();
    *total = 0;
    for (uint32_t warp = 0; warp < BLOCK_WARPS; warp++) {
        sum += warp < threadIdx.x / WARP ? warp_sums[warp] : 0;
        *total += warp_sums[warp];
    }
    return sum - value;
}

KERNEL_FN uint32_t block_sum(uint32_t value) {
    uint32_t total;
    block_prefix_sum(value, &total);
    return total;
}

/* Turns each count into the sum of those before it, and adds the total. Count i is thread i's, modulo the
 * block. */
KERNEL_FN void counts_to_starts(uint32_t *counts, uint32_t length) {
    uint32_t sum = 0;
    for (uint32_t first = 0; first < length; first += BLOCK_THREADS) {
        uint32_t at = first + threadIdx.x;
        uint32_t total;
        uint32_t before = block_prefix_sum(at < length ? counts[at] : 0, &total);
        if (at < length)
            counts[at] = sum + before;
        sum += total;
    }
    if (threadIdx.x == 0)
        counts[length] = sum;
    __syncthreads();
}

/* `member` of `team` threads. Either side may be unaligned; reads up to 3 bytes around the source. */
KERNEL_FN void team_copy(uint8_t *to, const uint8_t *from, uint32_t nbytes, uint32_t member, uint32_t team) {
    uint32_t head = MIN((uint32_t)(0 - (uintptr_t)to) % 4, nbytes);
    uint32_t word_count = (nbytes - head) / 4;
    uint32_t tail = head + 4 * word_count;
    if (member < head)
        to[member] = from[member];
    if (tail + member < nbytes)
        to[tail + member] = from[tail + member];
    uint32_t skew = (uint32_t)((uintptr_t)(from + head) % 4);
    const uint32_t *__restrict__ source = (const uint32_t *)(from + head - skew);
    uint32_t *__restrict__ target = (uint32_t *)(to + head);
#pragma unroll 4
    for (uint32_t word = member; word < word_count; word += team)
        target[word] = __funnelshift_r(source[word], source[word + (skew != 0)], 8 * skew);
}
