/* A double as text that reads back as the same double, in any locale. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_TEXT_NBYTES = 32 };

/* Writes a whole number up to 2^53 in full, and for any other the first of "%.15g", "%.16g" and "%.17g" that
 * reads back, with no terminator. Returns its length.
 */
size_t number_text(double value, char *text);

#define SMALL_NUMBER_END 10000

/* Labels are mostly small whole numbers, whose lengths a branch could not guess. Returns the end. */
static inline char *put_small_number_text(char *text, uint32_t whole) {
    uint32_t hundreds = whole * 5243 >> 19;
    uint32_t pairs = hundreds | (whole - 100 * hundreds) << 16;
    uint32_t tens = pairs * 103 >> 10 & 0x000f000f;
    uint32_t digits = tens | (pairs - 10 * tens) << 8;
    uint32_t zero_count = (uint32_t)__builtin_ctz(digits | 1U << 24) / 8;
    digits = (digits | 0x30303030) >> 8 * zero_count;
    memcpy(text, &digits, sizeof digits);
    return text + (sizeof digits - zero_count);
}

static inline char *put_sample_text(char *text, int32_t sample) {
    return (uint32_t)sample < SMALL_NUMBER_END ? put_small_number_text(text, (uint32_t)sample)
                                               : text + number_text(sample, text);
}

/* As number_text, but it returns the end. */
static inline char *put_number_text(char *text, double value) {
    if (value >= 0 && value < SMALL_NUMBER_END && (int32_t)value == value)
        return put_small_number_text(text, (uint32_t)(int32_t)value);
    return text + number_text(value, text);
}

#ifdef __cplusplus
}
#endif
