#include "pipeline/base/text.h"
#include "pipeline/reader/reader_state.h"

static bool is_space(int letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* A comment reads as the line end that closes it. */
static int next_letter(PictureReader *reader) {
    int letter = gzgetc(reader->file);
    if (letter == '#')
        while (letter >= 0 && letter != '\n' && letter != '\r')
            letter = gzgetc(reader->file);
    return letter;
}

static int next_visible(PictureReader *reader) {
    int letter;
    do
        letter = next_letter(reader);
    while (is_space(letter));
    return letter;
}

/* Also takes the one letter of white space that ends the number. */
static bool read_number(PictureReader *reader, uint64_t *number) {
    int letter = next_visible(reader);
    if (letter < 0)
        return reader_fail_short(reader);
    bool has_digits = is_digit((char)letter);
    for (*number = 0; is_digit((char)letter); letter = next_letter(reader))
        *number = MIN(*number * 10 + (uint64_t)(letter - '0'), UINT64_C(1) << 59);
    return (has_digits && (letter < 0 || is_space(letter))) ||
           reader_fail(reader, "its %s holds something other than a whole number",
                       reader->row ? "raster" : "header");
}

/* Returns the letter that ended the word. */
static int read_word(PictureReader *reader, int letter, char *word, size_t room) {
    size_t length = 0;
    for (; letter >= 0 && !is_space(letter); letter = next_letter(reader))
        if (length + 1 < room)
            word[length++] = (char)letter;
    word[length] = 0;
    return letter;
}

static bool read_pam_header(PictureReader *reader) {
    static const char *const KEYS[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    uint64_t numbers[COUNT_OF(KEYS)] = {0};
    bool black_and_white = false;
    for (;;) {
        char word[24];
        int letter = read_word(reader, next_visible(reader), word, sizeof word);
        if (letter < 0)
            return reader_fail_short(reader);
        size_t key = 0;
        while (key < COUNT_OF(KEYS) && strcmp(word, KEYS[key]) != 0)
            key++;
        if (key < COUNT_OF(KEYS)) {
            if (!read_number(reader, &numbers[key]))
                return false;
            continue;
        }
        bool ends = strcmp(word, "ENDHDR") == 0;
        if (!ends && strcmp(word, "TUPLTYPE") != 0)
            return reader_fail(reader, "its PAM header has a line that is not known");
        while (letter >= 0 && letter != '\n') {
            letter = read_word(reader, next_letter(reader), word, sizeof word);
            black_and_white = black_and_white || has_prefix(word, "BLACKANDWHITE");
        }
        if (ends)
            break;
    }
    reader->inverts = black_and_white && numbers[3] == 1 && numbers[2] < 3;
    return reader_set_format(reader, numbers[0], numbers[1], numbers[2], numbers[3], reader->inverts);
}

bool netpbm_read_header(PictureReader *reader) {
    int kind = reader->netpbm_kind = gzgetc(reader->file) - '0';
    if (kind < 1 || kind > 7)
        return reader_fail(reader, "it does not start with P1 to P7");
    if (kind == 7)
        return read_pam_header(reader);
    bool bit = kind % 3 == 1;
    uint64_t width = 0;
    uint64_t height = 0;
    uint64_t maxval = 1;
    return read_number(reader, &width) && read_number(reader, &height) &&
           (bit || read_number(reader, &maxval)) &&
           reader_set_format(reader, width, height, kind % 3 ? 1 : 3, maxval, bit);
}

/* P1 needs no space between its digits. */
static bool read_bit(PictureReader *reader, uint64_t *bit) {
    int letter = next_visible(reader);
    *bit = letter == '1';
    if (letter < 0)
        return reader_fail_short(reader);
    return letter == '0' || letter == '1' ||
           reader_fail(reader, "its raster holds something other than 0 and 1");
}

static bool read_plain_samples(PictureReader *reader, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t sample = 0;
        if (!(reader->netpbm_kind == 1 ? read_bit(reader, &sample) : read_number(reader, &sample)))
            return false;
        if (sample > MAX_MAXVAL)
            return reader_fail(reader, "row %d has a sample above its maxval", reader->next_y);
        reader->samples[i] = (uint16_t)sample;
    }
    return true;
}

bool netpbm_read_samples(PictureReader *reader) {
    size_t count = (size_t)reader->format.width * (size_t)reader->depth;
    if (reader->netpbm_kind <= 3)
        return read_plain_samples(reader, count);
    bool packed = reader->netpbm_kind == 4;
    size_t nbytes = packed ? (count + 7) / 8 : count << (reader->format.layout.maxval > 255);
    if (gzread(reader->file, reader->bytes, (unsigned)nbytes) != (int)nbytes)
        return reader_fail_short(reader);
    if (!packed)
        reader_unpack(reader, reader->bytes);
    for (size_t x = 0; packed && x < count; x++)
        reader->samples[x] = reader->bytes[x / 8] >> (7 - x % 8) & 1;
    return true;
}
