#include "pipeline/reader/exif.h"

enum { ORIENTATION_TAG = 0x112, TYPE_LONG = 4, ENTRY_NBYTES = 12 };

/* 0 past the end. */
static uint32_t number_at(const uint8_t *exif, size_t nbytes, size_t at, size_t width) {
    uint32_t number = 0;
    for (size_t i = 0; at + width <= nbytes && i < width; i++)
        number = number << 8 | exif[at + (exif[0] == 'M' ? i : width - 1 - i)];
    return number;
}

Orientation exif_orientation(const uint8_t *exif, size_t nbytes) {
    static const Orientation BY_NUMBER[] = {
        [2] = {false, true, false}, [3] = {false, true, true}, [4] = {false, false, true},
        [5] = {true, false, false}, [6] = {true, false, true}, [7] = {true, true, true},
        [8] = {true, true, false}};
    size_t directory = number_at(exif, nbytes, 4, 4);
    uint32_t number = 0;
    for (size_t entry = 0; entry < number_at(exif, nbytes, directory, 2); entry++) {
        size_t at = directory + 2 + entry * ENTRY_NBYTES;
        if (number_at(exif, nbytes, at, 2) == ORIENTATION_TAG)
            number = number_at(exif, nbytes, at + 8, number_at(exif, nbytes, at + 2, 2) == TYPE_LONG ? 4 : 2);
    }
    return BY_NUMBER[number < COUNT_OF(BY_NUMBER) ? number : 0];
}
