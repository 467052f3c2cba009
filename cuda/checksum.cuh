/* CRC-32 and Adler-32 of a chunk, by one block. Every thread gets the result. */
#pragma once

#include "cuda/block.cuh"
#include "cuda/kernels.h"

#define CRC_POLYNOMIAL 0xedb88320U
enum { ADLER_MODULUS = 65521 };

/* Polynomials are reflected, as in the CRC: the top bit is x^0. */
KERNEL_FN uint32_t crc_times_x(uint32_t a) {
    return a >> 1 ^ (a & 1 ? CRC_POLYNOMIAL : 0);
}

KERNEL_FN uint32_t crc_multiply(uint32_t a, uint32_t b) {
    uint32_t product = 0;
#pragma unroll 8
    for (int bit = 31; bit >= 0; bit--) {
        product ^= a >> bit & 1 ? b : 0;
        b = crc_times_x(b);
    }
    return product;
}

KERNEL_FN uint32_t crc_add_word(const CrcTables *tables, uint32_t crc, uint32_t word) {
    crc ^= word;
    return tables->slices[3][crc & 255] ^ tables->slices[2][crc >> 8 & 255] ^
           tables->slices[1][crc >> 16 & 255] ^ tables->slices[0][crc >> 24];
}

/* Each thread takes a stretch. crc(A B) = crc(A) x^(8 |B|) + crc(B), so the stretches' CRCs combine in any
 * order. `tables` is room in shared memory. */
KERNEL_FN uint32_t block_crc32(const CrcTables *device_tables, CrcTables *tables, const uint8_t *bytes,
                               uint32_t nbytes) {
    __shared__ uint32_t combined;
    for (uint32_t word = threadIdx.x; word < sizeof *tables / 4; word += BLOCK_THREADS)
        ((uint32_t *)tables)[word] = ((const uint32_t *)device_tables)[word];
    if (threadIdx.x == 0)
        combined = 0;
    __syncthreads();
    uint32_t stretch = (uint32_t)round_up(nbytes / BLOCK_THREADS + 1, 32);
    uint32_t at = MIN(threadIdx.x * stretch, nbytes);
    uint32_t end = MIN(at + stretch, nbytes);
    uint32_t crc = ~0U;
    for (; at < end && (uintptr_t)(bytes + at) % 16; at++)
        crc = tables->slices[0][(crc ^ bytes[at]) & 255] ^ crc >> 8;
#pragma unroll 4
    for (; at + 16 <= end; at += 16) {
        uint4 words = *(const uint4 *)(bytes + at);
        crc = crc_add_word(tables, crc_add_word(tables, crc, words.x), words.y);
        crc = crc_add_word(tables, crc_add_word(tables, crc, words.z), words.w);
    }
    for (; at < end; at++)
        crc = tables->slices[0][(crc ^ bytes[at]) & 255] ^ crc >> 8;
    crc = ~crc;
    for (uint32_t after = nbytes - end; after; after &= after - 1)
        crc = crc_multiply(crc, tables->powers[lowest_bit(after) + 3]);
    atomicXor(&combined, crc);
    __syncthreads();
    return combined;
}

/* a = 1 + sum of bytes; b = n + sum of byte i times (n - i). `bytes` is aligned to 16. */
KERNEL_FN uint32_t block_adler32(const uint8_t *bytes, uint32_t nbytes) {
    uint64_t plain = 0;
    uint64_t weighted = 0;
#pragma unroll 4
    for (uint32_t at = 16 * threadIdx.x; at + 16 <= nbytes; at += 16 * BLOCK_THREADS) {
        uint4 words = *(const uint4 *)(bytes + at);
        uint32_t sum = __dp4a(
            words.x, 0x01010101U,
            __dp4a(words.y, 0x01010101U, __dp4a(words.z, 0x01010101U, __dp4a(words.w, 0x01010101U, 0U))));
        uint32_t by_place = __dp4a(
            words.x, 0x03020100U,
            __dp4a(words.y, 0x07060504U, __dp4a(words.z, 0x0b0a0908U, __dp4a(words.w, 0x0f0e0d0cU, 0U))));
        plain += sum;
        weighted += (uint64_t)sum * (nbytes - at) - by_place;
    }
    uint32_t at = nbytes / 16 * 16 + threadIdx.x;
    if (at < nbytes) {
        plain += bytes[at];
        weighted += (uint64_t)bytes[at] * (nbytes - at);
    }
    uint32_t a = (1 + block_sum((uint32_t)(plain % ADLER_MODULUS))) % ADLER_MODULUS;
    uint32_t b = (nbytes + block_sum((uint32_t)(weighted % ADLER_MODULUS))) % ADLER_MODULUS;
    return b << 16 | a;
}
