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

/* The same, but it returns the end. Labels are mostly small whole numbers, whose lengths a branch could not
 * guess. */
static inline char *put_number_text(char *text, double value) {
    uint32_t whole = value >= 0 && value < 10000 ? (uint32_t)value : 0;
    if (whole != value)
        return text + number_text(value, text);
    uint32_t digits = whole / 1000 | whole / 100 % 10 << 8 | whole / 10 % 10 << 16 | whole % 10 << 24;
    uint32_t zero_count = (uint32_t)__builtin_ctz(digits | 1U << 24) / 8;
    digits = (digits | 0x30303030) >> 8 * zero_count;
    memcpy(text, &digits, sizeof digits);
    return text + (sizeof digits - zero_count);
}

#ifdef __cplusplus
}
#endif
