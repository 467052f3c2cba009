/* Lists a chunk's anchors and gives them their links, by one block. */
#pragma once

#include "cuda/block.cuh"
#include "cuda/chunk_layout.h"

/* A tile's anchors take their slots in order: warp by warp, and within a warp from the nearest lane before.
 */
KERNEL_FN void link_tile(const Symbols *symbols, Slot *tables, uint32_t bits, Anchor *anchors,
                         uint32_t number, uint32_t count) {
    uint32_t lane = threadIdx.x % WARP;
    int32_t offset = number < count ? anchors[number].offset : 0;
    bool is_linked = number < count && has_whole_keys(symbols, offset);
    uint32_t slots[TABLE_COUNT] = {~0U, ~0U, ~0U};
    Slot own[TABLE_COUNT];
    uint32_t peers[TABLE_COUNT];
    Slot seen[TABLE_COUNT] = {0, 0, 0};
    if (is_linked)
        find_slots(symbols->bytes + offset, bits, slots);
    UNROLL
    for (uint32_t table = 0; table < TABLE_COUNT; table++) {
        own[table] = slot_value(symbols, table, offset, number);
        peers[table] = __match_any_sync(~0U, slots[table]);
    }
    for (uint32_t turn = 0; turn < BLOCK_WARPS; turn++) {
        if (turn == threadIdx.x / WARP) {
            UNROLL
            for (uint32_t table = 0; table < TABLE_COUNT; table++)
                seen[table] = is_linked ? tables[slots[table]] : 0;
            __syncwarp();
            UNROLL
            for (uint32_t table = 0; table < TABLE_COUNT; table++)
                if (is_linked && peers[table] >> lane == 1)
                    tables[slots[table]] = own[table];
        }
        __syncthreads();
    }
    uint16_t links[TABLE_COUNT];
    UNROLL
    for (uint32_t table = 0; table < TABLE_COUNT; table++) {
        uint32_t before = peers[table] & ((1U << lane) - 1);
        Slot nearest = (Slot)__shfl_sync(~0U, (uint32_t)own[table], (int)highest_bit(before | 1));
        links[table] = link_to(own[table], before ? nearest : seen[table]);
    }
    if (is_linked)
        anchors[number] = {offset,
                           near_link(symbols->bytes + offset, links[SHORT_TABLE], links[MIDDLE_TABLE]),
                           links[LONG_TABLE]};
}

enum { THREAD_PIXELS = 15 };

/* Appends the anchors among each thread's pixels, from number `first` on. Returns how many the block found.
 */
KERNEL_FN uint32_t put_anchors(const Symbols symbols, const MatchRules *rules, uint32_t first,
                               uint32_t per_row, uint32_t count, Anchor *end) {
    uint32_t row = first / per_row;
    PixelPlace pixel = {(int32_t)(first * rules->step + (row + 1) * rules->lead) - symbols.history,
                        (int32_t)((row + 1) * rules->row_length) - symbols.history};
    int32_t offsets[THREAD_PIXELS];
    uint32_t found = 0;
#pragma unroll
    for (uint32_t i = 0; i < THREAD_PIXELS; i++, pixel = next_pixel(rules, pixel)) {
        offsets[i] = first + i < count ? pixel.at : 0;
        found |= (uint32_t)((first + i < count) & is_anchor(&symbols, rules, offsets[i])) << i;
    }
    uint32_t total;
    end += block_prefix_sum((uint32_t)__popc(found), &total);
#pragma unroll
    for (uint32_t i = 0; i < THREAD_PIXELS; i++)
        if (found >> i & 1)
            *end++ = {offsets[i], 0, 0};
    return total;
}

KERNEL_FN uint32_t find_in_binary(const Symbols *symbols, const MatchRules rules, Anchor *anchors) {
    const Symbols binary = {symbols->bytes, NULL, NULL, symbols->length, symbols->history};
    uint32_t per_row = (rules.row_length - rules.lead) / rules.step;
    uint32_t pixel_count = (uint32_t)(binary.history + binary.length) / rules.row_length * per_row;
    uint32_t count = 0;
    for (uint32_t done = 0; done < pixel_count; done += THREAD_PIXELS * BLOCK_THREADS)
        count += put_anchors(binary, &rules, done + threadIdx.x * THREAD_PIXELS, per_row, pixel_count,
                             anchors + count);
    return count;
}

KERNEL_FN uint32_t find_in_text(const Symbols *symbols, Anchor *anchors) {
    int32_t count = symbols->history + symbols->length;
    for (int32_t number = (int32_t)threadIdx.x; number < count; number += BLOCK_THREADS)
        anchors[number] = {symbol_offset(symbols, number - symbols->history), 0, 0};
    return (uint32_t)count;
}

/* Returns their count, without the list's end. */
KERNEL_FN uint32_t list_anchors(const Symbols *symbols, const MatchRules *rules, Anchor *anchors) {
    __shared__ Slot tables[SLOT_COUNT(MAX_TABLE_BITS)];
    uint32_t bits = table_bits(symbols->history + symbols->length);
    for (uint32_t slot = threadIdx.x; slot < SLOT_COUNT(bits); slot += BLOCK_THREADS)
        tables[slot] = 0;
    uint32_t count =
        symbols->text_offsets ? find_in_text(symbols, anchors) : find_in_binary(symbols, *rules, anchors);
    if (threadIdx.x < END_ANCHORS)
        anchors[count + threadIdx.x] = {END_ANCHOR_OFFSET, 0, 0};
    __syncthreads();
    for (uint32_t first = 0; first < count; first += BLOCK_THREADS)
        link_tile(symbols, tables, bits, anchors, first + threadIdx.x, count);
    return count;
}
