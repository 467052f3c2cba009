/* Words as people type them. Nothing here depends on the locale. */
#pragma once

#include "pipeline/base/error.h"

#include <string.h>

static inline bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static inline size_t count_digits(const char *text) {
    return strspn(text, "0123456789");
}

/* Bytes of non-ASCII letters count, so names may be in any script. */
static inline bool is_name_start(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
           (uint8_t)letter >= 0x80;
}

static inline bool is_name_letter(char letter) {
    return is_name_start(letter) || is_digit(letter);
}

/* -1 if it is none. */
int hex_digit(char letter);
bool parse_hex(const char *text, uint8_t *bytes, size_t nbytes);
/* Reads decimal digits and returns what follows them, or NULL if there are none or too many. */
const char *parse_whole(const char *text, uint64_t *value);

/* Ignores letter case, and takes _ for -. */
bool same_word(const char *a, const char *b);
bool has_prefix(const char *text, const char *prefix);
bool has_control_letter(const char *text);

/* For people: 812 bytes, 3.4 MB. */
typedef struct {
    char text[32];
} SizeText;

SizeText size_text(double nbytes);

/* Finds the known word nearest to a mistyped one: offer each, then append the hint. */
typedef struct {
    const char *typed;
    const char *best;
    size_t best_distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *known);
/* False if nothing was near. */
bool suggestion_append(const Suggestion *suggestion, Error *error);
/* Appends the nearest of a NULL-ended list, or else the whole list. */
void suggest_from(const char *typed, const char *const *known, Error *error);
