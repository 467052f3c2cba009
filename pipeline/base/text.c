#include "pipeline/base/text.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_SUGGESTION = 40 };

static int folded(char letter) {
    if (letter == '_')
        return '-';
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

int hex_digit(char letter) {
    int lower = folded(letter);
    if (lower >= 'a' && lower <= 'f')
        return lower - 'a' + 10;
    return is_digit(letter) ? letter - '0' : -1;
}

bool parse_hex(const char *text, uint8_t *bytes, size_t nbytes) {
    if (strlen(text) != 2 * nbytes)
        return false;
    for (size_t i = 0; i < nbytes; i++) {
        int high = hex_digit(text[2 * i]);
        int low = hex_digit(text[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (uint8_t)(high * 16 + low);
    }
    return true;
}

const char *parse_whole(const char *text, uint64_t *value) {
    if (!is_digit(*text))
        return NULL;
    for (*value = 0; is_digit(*text); text++)
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *text - '0', value))
            return NULL;
    return text;
}

bool same_word(const char *a, const char *b) {
    while (*a && folded(*a) == folded(*b)) {
        a++;
        b++;
    }
    return !*a && !*b;
}

bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool has_control_letter(const char *text) {
    for (; *text; text++)
        if ((uint8_t)*text < ' ' || *text == 0x7f)
            return true;
    return false;
}

SizeText size_text(double nbytes) {
    static const char *const UNITS[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; nbytes >= 999.95 && unit + 1 < COUNT_OF(UNITS); unit++)
        nbytes /= 1000;
    SizeText size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, nbytes, UNITS[unit]);
    return size;
}

/* Insertions, deletions, changes and swaps of neighbours cost one each. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int best = (int)(i + j);
            if (i && j) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1])));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *known) {
    size_t typed_length = strlen(suggestion->typed);
    size_t known_length = strlen(known);
    if (typed_length > LONGEST_SUGGESTION || known_length > LONGEST_SUGGESTION)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, known, known_length);
    bool near = distance <= (MAX(typed_length, known_length) + 1) / 3;
    if (near && (!suggestion->best || distance < suggestion->best_distance)) {
        suggestion->best = known;
        suggestion->best_distance = distance;
    }
}

bool suggestion_append(const Suggestion *suggestion, Error *error) {
    if (suggestion->best)
        error_append(error, "; did you mean '%s'?", suggestion->best);
    return suggestion->best != NULL;
}

void suggest_from(const char *typed, const char *const *known, Error *error) {
    Suggestion suggestion = {.typed = typed};
    for (size_t i = 0; known[i]; i++)
        suggestion_offer(&suggestion, known[i]);
    if (suggestion_append(&suggestion, error))
        return;
    for (size_t i = 0; known[i]; i++)
        error_append(error, "%s%s", i ? ", " : "; use one of: ", known[i]);
}
