#include "pipeline/expr/spelling.h"

#include "pipeline/base/buffer.h"
#include "pipeline/base/text.h"

#include <math.h>
#include <stdio.h>

enum { MAX_SPELLING = 400 };

bool is_rounded_whole(const char *digits, double number) {
    if (fabs(number) < 0x1p53 || digits[count_digits(digits)])
        return false;
    char exact[MAX_SPELLING];
    snprintf(exact, sizeof exact, "%.0f", fabs(number));
    return strcmp(exact, digits + strspn(digits, "0")) != 0;
}

/* Digits, perhaps in groups of three as in 1_000_000, and no leading zero. NULL if they are otherwise. */
static const char *skip_whole_part(const char *text) {
    size_t count = count_digits(text);
    if (*text == '0' && (count > 1 || text[1] == '_'))
        return NULL;
    for (text += count; *text == '_'; text += 4)
        if (count > 3 || count_digits(text + 1) != 3)
            return NULL;
    return text;
}

static bool is_numeral(const char *text) {
    text = skip_whole_part(text + (*text == '-' || *text == '+'));
    if (text && *text == '.')
        text += 1 + strspn(text + 1, "0123456789_");
    if (text && (*text == 'e' || *text == 'E')) {
        text += 1 + (text[1] == '-' || text[1] == '+');
        text += count_digits(text);
    }
    return text && !*text;
}

static bool is_year(const char *text) {
    return count_digits(text) == 4 && has_prefix(text, "20") && !has_prefix(text, "2048");
}

/* A quotient such as 16/9 is meant as one; 09/24, 2024/10 and 5/1/24 are not. */
static bool is_date_with_slash(const char *text) {
    const char *second = strchr(text, '/') + 1;
    bool padded = (text[0] == '0' && is_digit(text[1])) || (second[0] == '0' && is_digit(second[1]));
    bool has_year = (is_year(text) && count_digits(second) == 2 && *second == '1' && second[1] <= '2') ||
                    (is_year(second) && count_digits(text) <= 2);
    return !text[strspn(text, "0123456789/")] && (padded || has_year || strchr(second + 1, '/'));
}

Spelling spelling_of_number(const char *text, size_t length, double number) {
    enum { EXACT_DIGITS = 15 };
    if (length >= MAX_SPELLING || strspn(text, "0123456789._-+/eE") < length)
        return SPELLING_USUAL;
    if (count_digits(text) >= length && length <= EXACT_DIGITS)
        return *text == '0' && length > 1 ? SPELLING_TEXT : SPELLING_USUAL;
    char typed[MAX_SPELLING];
    snprintf(typed, sizeof typed, "%.*s", (int)length, text);
    if (strchr(typed, '/'))
        return is_date_with_slash(typed) ? SPELLING_TEXT : SPELLING_USUAL;
    if (!is_numeral(typed))
        return strchr(typed, '+') || strstr(typed, "--") ? SPELLING_USUAL : SPELLING_TEXT;
    Buffer printed = {0};
    buffer_put_number(&printed, number);
    bool same = strcmp(buffer_text(&printed), typed) == 0;
    buffer_free(&printed);
    if (same)
        return SPELLING_USUAL;
    /* Nobody writes a number as 1234e56, but a short hash may look so. */
    bool is_hash = count_digits(typed) >= 3 && length >= 6 && !typed[strspn(typed, "0123456789e")];
    return typed[count_digits(typed)] && !is_hash ? SPELLING_NUMERAL : SPELLING_TEXT;
}

bool is_date_or_range(const char *text) {
    uint64_t first = 0;
    uint64_t second = 0;
    const char *sign = parse_whole(text, &first);
    if (!sign || (*sign != '-' && *sign != '/') || !parse_whole(sign + 1, &second) ||
        spelling_of_number(text, strlen(text), 0) != SPELLING_TEXT)
        return false;
    bool is_year = first >= 1950 && first < 2048 && second >= 10 && second <= 12;
    return *sign == '/' || first < second || is_year || sign[1] == '0' || strchr(sign + 1, '-');
}

bool append_number_hint(const char *word, Error *error) {
    static const struct {
        const char *unit, *advice;
    } UNITS[] = {
        {"px", "lengths are pixels"},
        {"pixels", "lengths are pixels"},
        {"pt", "lengths are pixels"},
        {"mm", "lengths are pixels"},
        {"cm", "lengths are pixels"},
        {"em", "lengths are pixels"},
        {"deg", "angles are degrees"},
        {"degrees", "angles are degrees"},
        {"\xc2\xb0", "angles are degrees"},
        {"rad", "give angles in degrees"},
        {"turn", "give angles in degrees"},
        {"k", "write the digits out, as 10_000"},
        {"m", "write the digits out, as 1_000_000"},
    };
    const char *digits = word + (*word == '-' || *word == '+');
    const char *unit = digits + strspn(digits, "0123456789._");
    if (unit == digits || !strpbrk(digits, "0123456789"))
        return false;
    if (has_prefix(digits, "0x") || has_prefix(digits, "0X") || has_prefix(digits, "0b")) {
        error_append(error, "; write numbers in decimal");
        return true;
    }
    unit += strspn(unit, " ");
    const char *advice = NULL;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        advice = same_word(unit, UNITS[i].unit) ? UNITS[i].advice : advice;
    size_t letter_count = strspn(unit, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-");
    if (advice)
        error_append(error, "; drop the unit: %s", advice);
    else if (letter_count && !unit[letter_count])
        error_append(error, "; drop the unit");
    else if (*unit && unit[strspn(unit, "0123456789.,' \xc2\xa0\xe2\x80\xaf\x89\x99")] == 0)
        error_append(error, "; write a number without separators, as 1000000 or 1_000_000");
    else if (!*unit)
        error_append(error, "; a number has one decimal point at most, and _ between thousands");
    else
        return false;
    return true;
}
