/* The letters of UTF-8 text, and those among them that cannot be seen. */
#pragma once

#include "pipeline/base/portable.h"

/* The length of the letter at the start of NUL-ended text, or 0 if that is not valid UTF-8. */
size_t letter_decode(const char *text, uint32_t *code);

typedef enum {
    UNSEEN_ZERO_WIDTH = 1 << 0, /* but not beside a letter of another script, where it may be meant */
    UNSEEN_EDGE_SPACE = 1 << 1, /* a no-break or other unusual space, at either end */
    UNSEEN_INNER_SPACE = 1 << 2,
    UNSEEN_LOOKALIKE = 1 << 3, /* of an ASCII sign */
} UnseenKind;

typedef struct {
    const char *name; /* as "a no-break space"; NULL if there is none */
    uint32_t code;
    size_t offset, nbytes;
} UnseenLetter;

/* The first letter of these kinds. */
UnseenLetter find_unseen_letter(const char *text, unsigned kinds);

typedef struct {
    char text[160];
} LetterHint;

/* If an error's message quotes such a letter, that is the likely cause, so this names it. Else it is empty.
 */
LetterHint unseen_letter_hint(const char *message);
