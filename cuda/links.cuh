/* Gives each pixel of a chunk its links for the search, by one block. Most pixels of a drawn image lie in
 * runs and have none, so the others are first queued, and then take their slots a full tile at a time. */
#pragma once

#include "cuda/block.cuh"
#include "cuda/chunk_layout.h"

/* All in global memory. Beside a pointer to shared memory, nvcc 13.0 took the chain's for one too. */
typedef struct {
    uint32_t *slots;
    uint16_t *near_links, *long_links; /* by chain_place; the second follows the first */
    Chain chain;
} Links;

KERNEL_FN Links links_in(uint8_t *scratch, const ChunkLayout *layout, const FirstPassNotes *notes) {
    uint16_t *long_links = (uint16_t *)(scratch + layout->long_links);
    return {(uint32_t *)(scratch + layout->slots),
            (uint16_t *)(scratch + layout->near_links),
            long_links,
            {long_links, highest_bit(notes->rules.step), ~0U}};
}

/* A tile's pixels take their slots in order: warp by warp, and within a warp from the nearest lane before. */
KERNEL_FN void link_tile(const Symbols *symbols, const Links *links, uint32_t bits, int32_t offset,
                         bool exists) {
    uint32_t lane = threadIdx.x % WARP;
    uint32_t slots[TABLE_COUNT] = {~0U, ~0U, ~0U};
    uint32_t peers[TABLE_COUNT];
    uint32_t seen[TABLE_COUNT] = {0, 0, 0};
    if (exists)
        find_slots(symbols->bytes + offset, bits, slots);
    UNROLL
    for (uint32_t table = 0; table < TABLE_COUNT; table++)
        peers[table] = __match_any_sync(~0U, slots[table]);
    for (uint32_t turn = 0; turn < BLOCK_WARPS; turn++) {
        if (turn == threadIdx.x / WARP) {
            UNROLL
            for (uint32_t table = 0; table < TABLE_COUNT; table++)
                seen[table] = exists ? links->slots[slots[table]] : 0;
            __syncwarp();
            UNROLL
            for (uint32_t table = 0; table < TABLE_COUNT; table++)
                if (exists && peers[table] >> lane == 1)
                    links->slots[slots[table]] = (uint32_t)offset;
        }
        __syncthreads();
    }
    uint16_t found[TABLE_COUNT];
    UNROLL
    for (uint32_t table = 0; table < TABLE_COUNT; table++) {
        uint32_t before = peers[table] & ((1U << lane) - 1);
        uint32_t nearest = __shfl_sync(~0U, (uint32_t)offset, (int)highest_bit(before | 1));
        found[table] = link_to(offset, before ? nearest : seen[table]);
    }
    if (!exists)
        return;
    uint32_t place = chain_place(&links->chain, symbols, offset);
    links->near_links[place] = near_link(symbols, offset, found[SHORT_TABLE], found[MIDDLE_TABLE]);
    links->long_links[place] = found[LONG_TABLE];
}

enum { THREAD_PIXELS = 7, QUEUE_LENGTH = (THREAD_PIXELS + 1) * BLOCK_THREADS };

/* Queues the offsets of the hashed ones among this thread's pixels, from number `first` on. Returns the
 * ring's new end. */
KERNEL_FN uint32_t queue_hashed(const Symbols symbols, const MatchRules *rules, uint32_t first,
                                uint32_t per_row, uint32_t count, int32_t *ring, uint32_t end) {
    uint32_t row = first / per_row;
    PixelPlace pixel = {(int32_t)(first * rules->step + (row + 1) * rules->lead) - symbols.history,
                        (int32_t)((row + 1) * rules->row_length) - symbols.history};
    int32_t offsets[THREAD_PIXELS];
    uint32_t hashed = 0;
    UNROLL
    for (uint32_t i = 0; i < THREAD_PIXELS; i++, pixel = next_pixel(rules, pixel)) {
        offsets[i] = first + i < count ? symbol_offset(&symbols, pixel.at) : 0;
        hashed |= (uint32_t)(first + i < count && is_hashed(&symbols, rules, offsets[i])) << i;
    }
    uint32_t total;
    uint32_t place = end + block_prefix_sum((uint32_t)__popc(hashed), &total);
    UNROLL
    for (uint32_t i = 0; i < THREAD_PIXELS; i++)
        if (hashed >> i & 1)
            ring[place++ % QUEUE_LENGTH] = offsets[i];
    __syncthreads();
    return end + total;
}

KERNEL_FN void link_pixels(const Symbols *symbols, const MatchRules *rules, const Links *links) {
    __shared__ int32_t ring[QUEUE_LENGTH];
    uint32_t bits = table_bits(symbols->history + symbols->length);
    for (uint32_t slot = threadIdx.x; slot < (uint32_t)TABLE_COUNT << bits; slot += BLOCK_THREADS)
        links->slots[slot] = 0x01010101U * EMPTY_SLOT_BYTE;
    for (ptrdiff_t word = threadIdx.x; word < links->long_links - links->near_links; word += BLOCK_THREADS)
        ((uint32_t *)links->near_links)[word] = 0;
    uint32_t per_row = (rules->row_length - rules->lead) / rules->step;
    uint32_t count = (uint32_t)(symbols->history + symbols->length) / rules->row_length * per_row;
    for (uint32_t done = 0, start = 0, end = 0; done < count;) {
        end = queue_hashed(*symbols, rules, done + threadIdx.x * THREAD_PIXELS, per_row, count, ring, end);
        done += THREAD_PIXELS * BLOCK_THREADS;
        for (; start + (done < count ? BLOCK_THREADS - 1 : 0) < end; start += BLOCK_THREADS) {
            bool exists = start + threadIdx.x < end;
            link_tile(symbols, links, bits, exists ? ring[(start + threadIdx.x) % QUEUE_LENGTH] : 0, exists);
        }
    }
}
