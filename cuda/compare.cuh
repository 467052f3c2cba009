/* The first pass's masks, by all of a block's threads side by side. */
#pragma once

#include "cuda/block.cuh"
#include "pipeline/codec/deflate_match.h"

/* 32 bytes as eight planes: bit i of plane b is bit b of byte i. Comparing them with the bytes at any
 * distance then takes two instructions a plane. */
typedef struct {
    uint32_t plane[8];
} Planes;

enum { WINDOW_WORDS = DEFLATE_WINDOW / 32, RING_WORDS = WINDOW_WORDS + BLOCK_THREADS };

/* The planes of a word for each thread, and of the window before those. In halves, so that neighbouring
 * threads use different banks. */
typedef struct {
    uint4 halves[2][RING_WORDS];
} PlaneRing;

/* out[j] gets byte j of each of the four. */
KERNEL_FN void transpose_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t *out) {
    UNROLL
    for (int j = 0; j < 4; j += 2) {
        uint32_t first = __byte_perm(a, b, j ? 0x7362 : 0x5140);
        uint32_t second = __byte_perm(c, d, j ? 0x7362 : 0x5140);
        out[j] = __byte_perm(first, second, 0x5410);
        out[j + 1] = __byte_perm(first, second, 0x7632);
    }
}

KERNEL_FN Planes planes_of(uint4 low, uint4 high) {
    Planes planes;
    uint32_t *words = planes.plane;
    transpose_bytes(low.x, low.z, high.x, high.z, words);
    transpose_bytes(low.y, low.w, high.y, high.w, words + 4);
    UNROLL
    for (int reach = 1; reach < 8; reach *= 2) {
        uint32_t kept = reach == 1 ? 0x55555555 : reach == 2 ? 0x33333333 : 0x0f0f0f0f;
        UNROLL
        for (int j = 0; j < 8; j++) {
            if (j & reach)
                continue;
            uint32_t a = words[j];
            uint32_t b = words[j + reach];
            words[j] = (a & kept) | (b << reach & ~kept);
            words[j + reach] = (a >> reach & kept) | (b & ~kept);
        }
    }
    return planes;
}

KERNEL_FN void ring_store(PlaneRing *ring, uint32_t place, const Planes *planes) {
    const uint32_t *words = planes->plane;
    ring->halves[0][place] = make_uint4(words[0], words[1], words[2], words[3]);
    ring->halves[1][place] = make_uint4(words[4], words[5], words[6], words[7]);
}

KERNEL_FN Planes ring_load(const PlaneRing *ring, uint32_t place, uint32_t back) {
    place += place < back ? RING_WORDS - back : 0 - back;
    uint4 low = ring->halves[0][place];
    uint4 high = ring->halves[1][place];
    Planes planes = {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
    return planes;
}

/* Bits for symbols past the chunk's end, or whose partner lies before the history, are cleared afterwards. */
KERNEL_FN Masks compare_planes(const Symbols *symbols, const uint16_t *distances, const PlaneRing *ring,
                               uint32_t place, const Planes *own, int32_t start) {
    Masks masks = {{0}};
    uint32_t inside = ~0U >> MAX(start + 32 - symbols->length, 0);
    Planes later = *own;
    Planes earlier = ring_load(ring, place, 1);
    uint32_t loaded = 0;
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        uint32_t distance = distances[k];
        if (distance / 32 != loaded) {
            loaded = distance / 32;
            later = ring_load(ring, place, loaded);
            earlier = ring_load(ring, place, MIN(loaded + 1, (uint32_t)WINDOW_WORDS));
        }
        uint32_t differ = 0;
        UNROLL
        for (int b = 0; b < 8; b++)
            differ |= own->plane[b] ^ __funnelshift_l(earlier.plane[b], later.plane[b], distance);
        masks.equal[k] = distance ? ~differ & inside : 0;
    }
    if (start + symbols->history >= DEFLATE_WINDOW)
        return masks;
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        int32_t too_early = MAX((int32_t)distances[k] - symbols->history - start, 0);
        masks.equal[k] &= too_early < 32 ? ~0U << too_early : 0;
    }
    return masks;
}

/* The bytes are aligned to 16, and can be read for 31 beyond either end. */
KERNEL_FN void compare_binary(const Symbols *symbols, const uint16_t *distances, PlaneRing *ring,
                              Masks *masks) {
    const uint4 *quads = (const uint4 *)symbols->bytes;
    int32_t history_words = MIN((symbols->history + 31) / 32, (int32_t)WINDOW_WORDS);
    for (ptrdiff_t word = -1 - (ptrdiff_t)threadIdx.x; word >= -history_words; word -= BLOCK_THREADS) {
        Planes planes = planes_of(quads[2 * word], quads[2 * word + 1]);
        ring_store(ring, (uint32_t)(word + WINDOW_WORDS), &planes);
    }
    uint32_t word_count = segment_count(symbols->length) * SEGMENT_WORDS;
    size_t last = (size_t)(symbols->length - 1) / 32;
    size_t next = MIN((size_t)threadIdx.x, last);
    uint4 low = quads[2 * next];
    uint4 high = quads[2 * next + 1];
    for (uint32_t first = 0, place = WINDOW_WORDS + threadIdx.x; first < word_count; first += BLOCK_THREADS) {
        uint32_t word = first + threadIdx.x;
        Planes own = planes_of(low, high);
        next = MIN((size_t)word + BLOCK_THREADS, last); /* on its way while this one is compared */
        low = quads[2 * next];
        high = quads[2 * next + 1];
        ring_store(ring, place, &own);
        __syncthreads();
        const Masks nothing = {{0}};
        if (word < word_count)
            masks[word + word / SEGMENT_WORDS] =
                word <= last ? compare_planes(symbols, distances, ring, place, &own, (int32_t)(32 * word))
                             : nothing;
        __syncthreads();
        place = (place + BLOCK_THREADS) % RING_WORDS;
    }
}

/* A lane per symbol, and a ballot per candidate. */
KERNEL_FN void compare_text(const Symbols *symbols, const uint16_t *distances, Masks *masks) {
    uint32_t lane = threadIdx.x % WARP;
    for (uint32_t word = threadIdx.x / WARP; word < segment_count(symbols->length) * SEGMENT_WORDS;
         word += BLOCK_WARPS) {
        int32_t at = (int32_t)(32 * word + lane);
        for (uint32_t k = 0; k < CANDIDATE_COUNT; k++) {
            int32_t distance = distances[k];
            bool valid = distance && at < symbols->length && at - distance >= -symbols->history;
            uint32_t equal = __ballot_sync(~0U, valid && symbols->text_symbols[at] ==
                                                             symbols->text_symbols[at - distance]);
            if (lane == k)
                masks[word + word / SEGMENT_WORDS].equal[k] = equal;
        }
    }
}
