#include "pipeline/base/letters.h"

#include <stdio.h>
#include <string.h>

enum { SPACE = UNSEEN_EDGE_SPACE | UNSEEN_INNER_SPACE };

static const struct {
    uint32_t first, last;
    unsigned kinds;
    const char *name;
} UNSEEN[] = {
    {0xa0, 0xa0, SPACE, "a no-break space"},
    {0xad, 0xad, UNSEEN_ZERO_WIDTH, "an invisible soft hyphen"},
    {0x2000, 0x200a, SPACE, "a typesetter's space"},
    {0x200b, 0x200b, UNSEEN_ZERO_WIDTH, "an invisible zero-width space"},
    {0x200c, 0x200d, UNSEEN_ZERO_WIDTH, "an invisible zero-width joiner or non-joiner"},
    {0x200e, 0x200f, UNSEEN_ZERO_WIDTH, "an invisible direction mark"},
    {0x2010, 0x2015, UNSEEN_LOOKALIKE, "a typesetter's dash, which is no -"},
    {0x202a, 0x202e, UNSEEN_ZERO_WIDTH, "an invisible direction mark"},
    {0x202f, 0x202f, SPACE, "a narrow no-break space"},
    {0x205f, 0x205f, SPACE, "a typesetter's space"},
    {0x2060, 0x2064, UNSEEN_ZERO_WIDTH, "an invisible zero-width word joiner"},
    {0x2066, 0x2069, UNSEEN_ZERO_WIDTH, "an invisible direction mark"},
    {0x3000, 0x3000, SPACE, "an ideographic space"},
    {0xfeff, 0xfeff, UNSEEN_ZERO_WIDTH, "an invisible zero-width byte-order mark"},
    {0xff01, 0xff1f, UNSEEN_LOOKALIKE, "a full-width digit or sign"},
};

size_t letter_decode(const char *text, uint32_t *code) {
    uint8_t first = (uint8_t)*text;
    *code = first;
    if (first < 0x80)
        return 1;
    size_t nbytes = first >= 0xc2 && first <= 0xf4 ? 2U + (first >= 0xe0) + (first >= 0xf0) : 0;
    *code &= 0x7fU >> nbytes;
    for (size_t i = 1; i < nbytes; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | ((uint8_t)text[i] & 0x3f);
    }
    bool overlong = *code < (nbytes == 4 ? 0x10000U : 0x800U) && nbytes > 2;
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return overlong || surrogate || *code > 0x10ffff ? 0 : nbytes;
}

/* The row of UNSEEN, or -1. */
static int find_row(uint32_t code) {
    for (int row = 0; code >= UNSEEN[0].first && row < (int)COUNT_OF(UNSEEN); row++)
        if (code >= UNSEEN[row].first && code <= UNSEEN[row].last)
            return row;
    return -1;
}

/* From Hebrew on, scripts and emoji use joiners and direction marks. */
static bool may_need_marks(uint32_t code) {
    return code >= 0x590 && find_row(code) < 0;
}

UnseenLetter find_unseen_letter(const char *text, unsigned kinds) {
    uint32_t before = 0;
    for (size_t offset = 0; text[offset];) {
        uint32_t code = 0;
        uint32_t after = 0;
        size_t nbytes = letter_decode(text + offset, &code);
        int row = nbytes ? find_row(code) : -1;
        if (row >= 0) {
            letter_decode(text + offset + nbytes, &after);
            unsigned excused = !offset || !after ? UNSEEN_INNER_SPACE : UNSEEN_EDGE_SPACE;
            if (may_need_marks(before) || may_need_marks(after))
                excused |= UNSEEN_ZERO_WIDTH | UNSEEN_LOOKALIKE | UNSEEN_INNER_SPACE;
            if (UNSEEN[row].kinds & kinds & ~excused)
                return (UnseenLetter){UNSEEN[row].name, code, offset, nbytes};
        }
        before = code;
        offset += MAX(nbytes, 1);
    }
    return (UnseenLetter){0};
}

LetterHint unseen_letter_hint(const char *message) {
    enum { MOST_SHOWN = 20 };
    LetterHint hint = {""};
    UnseenLetter letter = find_unseen_letter(message, ~0U);
    if (!letter.name || strstr(message, letter.name))
        return hint;
    const char *end = message + letter.offset;
    const char *start = end;
    while (start > message && end - start < MOST_SHOWN && start[-1] > ' ' && start[-1] != '\'' &&
           (uint8_t)start[-1] < 0x7f)
        start--;
    const char *place = strchr("':", end[letter.nbytes]) ? " at the end, after " : " after ";
    snprintf(hint.text, sizeof hint.text, "; there is %s (U+%04X)%s%.*s, as pasted text may have",
             letter.name, letter.code, start < end ? place : "", (int)(end - start), start);
    return hint;
}
