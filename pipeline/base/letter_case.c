#include "pipeline/base/letter_case.h"

#include "pipeline/base/letters.h"

#include <locale.h>
#include <pthread.h>
#include <wctype.h>

static locale_t unicode; /* our own, so the process's locale stays as it is */

static void open_locale(void) {
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* As exFAT and NTFS compare names: letter by letter, in upper case. */
static uint32_t upper_case(uint32_t letter) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (letter < 0x80)
        return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
    pthread_once(&once, open_locale);
    return unicode ? towupper_l(letter, unicode) : letter;
}

uint64_t caseless_key(const char *text) {
    uint64_t key = 0;
    while (*text) {
        uint32_t letter = 0;
        size_t length = letter_decode(text, &letter);
        letter = length ? letter : (uint8_t)*text;
        text += MAX(length, 1);
        key = (key ^ upper_case(letter)) * UINT64_C(0x9e3779b97f4a7c15);
        key ^= key >> 29;
    }
    return key;
}
