/* PNG's filters on four bytes at a time. */
#pragma once

#include "cuda/block.cuh"
#include "pipeline/codec/png_filter.h"

KERNEL_FN uint32_t pick_bytes(uint32_t mask, uint32_t if_set, uint32_t if_clear) {
    return (if_set & mask) | (if_clear & ~mask);
}

/* As paeth_predict. The corner lies between the other two where they are further apart than the difference
 * of their distances from it. */
KERNEL_FN uint32_t paeth_word(uint32_t left, uint32_t above, uint32_t corner) {
    uint32_t to_left = __vabsdiffu4(above, corner);
    uint32_t to_above = __vabsdiffu4(left, corner);
    uint32_t difference = __vabsdiffu4(to_left, to_above);
    uint32_t prefers_left = __vcmpleu4(to_left, to_above);
    uint32_t beats_corner = __vcmpeq4(__vabsdiffu4(left, above), difference) |
                            __vcmpleu4(pick_bytes(prefers_left, to_left, to_above), difference);
    return pick_bytes(beats_corner, pick_bytes(prefers_left, left, above), corner);
}

KERNEL_FN uint32_t predict_word(PngFilter filter, uint32_t left, uint32_t above, uint32_t corner) {
    if (filter == PNG_FILTER_PAETH)
        return paeth_word(left, above, corner);
    if (filter == PNG_FILTER_AVERAGE)
        return __vhaddu4(left, above);
    return filter == PNG_FILTER_SUB ? left : filter == PNG_FILTER_UP ? above : 0;
}

/* A row's bytes in the file's order, from any of them on. Reads up to 7 bytes to either side. */
typedef struct {
    const uint32_t *words;
    uint32_t selector;
} WordReader;

KERNEL_FN WordReader word_reader(const uint8_t *bytes, bool swaps) {
    uint32_t skew = (uint32_t)((uintptr_t)bytes % 4);
    WordReader reader = {(const uint32_t *)(bytes - skew), (0x3210 + 0x1111 * skew) ^ (swaps ? 0x1111 : 0)};
    return reader;
}

KERNEL_FN uint32_t read_word(WordReader reader, uint32_t word) {
    return __byte_perm(__ldg(reader.words + word), __ldg(reader.words + word + 1), reader.selector);
}

/* By a warp. `bytes` has a pixel of `step` bytes before it in its row, and a row `pitch` bytes above. */
KERNEL_FN void filter_words(PngFilter filter, const uint8_t *bytes, ptrdiff_t step, ptrdiff_t pitch,
                            bool swaps, uint32_t count, uint32_t *out) {
    WordReader own = word_reader(bytes, swaps);
    WordReader left = word_reader(bytes - step, swaps);
    WordReader above = word_reader(bytes - pitch, swaps);
    WordReader corner = word_reader(bytes - pitch - step, swaps);
#pragma unroll 4
    for (uint32_t word = threadIdx.x % WARP; word < count; word += WARP)
        out[word] =
            __vsub4(read_word(own, word), predict_word(filter, read_word(left, word), read_word(above, word),
                                                       read_word(corner, word)));
}
