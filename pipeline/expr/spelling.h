/* Numbers as people write them. */
#pragma once

#include "pipeline/base/error.h"

typedef enum {
    SPELLING_USUAL,   /* as the number prints, or plainly a sum: 7, 0.5, 16/9 */
    SPELLING_NUMERAL, /* a number to YAML, which prints otherwise: 3.10, 1e3, 1_000 */
    SPELLING_TEXT,    /* an identifier: 007, 2024-09, 09/2024, 2026_8_6, or more digits than a double holds */
} Spelling;

/* Of text that works out to `number`. */
Spelling spelling_of_number(const char *text, size_t length, double number);
/* As 2024-09 or 1-5, which nobody means as a subtraction. */
bool is_date_or_range(const char *text);
/* Whether the text is all digits, and `number` is not exactly their value. */
bool is_rounded_whole(const char *digits, double number);
/* Says how to mend a word that is nearly a number, as 10px or 0xff. False if it is no such word. */
bool append_number_hint(const char *word, Error *error);
