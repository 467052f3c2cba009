#include "pipeline/base/text.h"
#include "pipeline/reader/picture_decoder.h"

#include <stdio.h>

typedef struct {
    int kind;         /* the digit after P */
    bool inverts;     /* a bit image in which 1 is white */
    bool ended_in_cr; /* its header did, so a line feed after that counts as a sample */
} NetpbmState;

static bool is_space(int letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* A comment reads as the line end that closes it. */
static int next_letter(PictureReader *reader) {
    int letter = stream_get(&reader->stream);
    if (letter == '#')
        while (letter >= 0 && letter != '\n' && letter != '\r')
            letter = stream_get(&reader->stream);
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
    ((NetpbmState *)reader->state)->ended_in_cr = letter == '\r';
    if (reader->stream.state != STREAM_FINE)
        return reader_fail_short(reader);
    return (has_digits && (letter < 0 || is_space(letter))) ||
           reader_fail(reader, "its %s holds something other than a whole number",
                       reader->format.height ? "raster" : "header");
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

static bool is_type(const char *tuple_type, const char *name) {
    return has_prefix(tuple_type, name) &&
           (!tuple_type[strlen(name)] || same_word(tuple_type + strlen(name), "_ALPHA"));
}

/* One plane is gray under any name. A last plane is alpha only if the name says so, or there is no name. */
static bool check_tuple_type(PictureReader *reader, const char *tuple_type, uint64_t depth) {
    size_t length = strlen(tuple_type);
    bool has_alpha = length > strlen("_ALPHA") && same_word(tuple_type + length - strlen("_ALPHA"), "_ALPHA");
    bool is_rgb = is_type(tuple_type, "RGB") || same_word(tuple_type, "RGB");
    bool is_gray = is_type(tuple_type, "GRAYSCALE") || is_type(tuple_type, "BLACKANDWHITE");
    uint64_t color_depth = depth - has_alpha;
    if (!length || (color_depth == 1 && !is_rgb) || (color_depth == 3 && is_rgb))
        return true;
    if (color_depth != 3 || is_gray)
        return reader_fail(
            reader, "it is %s with a depth of %ju, which is neither gray nor RGB, with or without alpha",
            tuple_type, (uintmax_t)depth);
    reader_omit(reader, "its planes are %s, and are taken for RGB", tuple_type);
    return true;
}

static bool read_pam_header(PictureReader *reader, NetpbmState *state) {
    static const char *const KEYS[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    uint64_t numbers[COUNT_OF(KEYS)] = {0};
    char tuple_type[80] = "";
    for (;;) {
        char word[40];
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
            size_t used = strlen(tuple_type);
            if (!ends && *word)
                snprintf(tuple_type + used, sizeof tuple_type - used, "%s%s", used ? " " : "", word);
        }
        if (ends)
            break;
    }
    state->ended_in_cr = false;
    state->inverts = strstr(tuple_type, "BLACKANDWHITE") && numbers[3] == 1 && numbers[2] < 3;
    return check_tuple_type(reader, tuple_type, numbers[2]) &&
           reader_set_format(reader, numbers[0], numbers[1], numbers[2], numbers[3], state->inverts);
}

static bool read_header(PictureReader *reader) {
    NetpbmState *state = reader->state;
    stream_get(&reader->stream);
    int kind = state->kind = stream_get(&reader->stream) - '0';
    if (kind < 1 || kind > 7)
        return reader_fail(reader, "it does not start with P1 to P7");
    if (kind == 7)
        return read_pam_header(reader, state);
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

static bool fail_above_maxval(PictureReader *reader) {
    return reader_fail(reader, "row %d has a sample above its maxval %d", reader->next_y,
                       reader->format.layout.maxval);
}

static bool read_plain_samples(PictureReader *reader, bool bits, uint8_t *row, size_t count) {
    Layout layout = reader->format.layout;
    for (size_t i = 0; i < count; i++) {
        uint64_t sample = 0;
        if (!(bits ? read_bit(reader, &sample) : read_number(reader, &sample)))
            return false;
        if (sample > layout.maxval)
            return fail_above_maxval(reader);
        if (layout.sample == SAMPLE_U8)
            row[i] = (uint8_t)sample;
        else
            ((uint16_t *)(void *)row)[i] = (uint16_t)sample;
    }
    return true;
}

static bool read_packed_bits(PictureReader *reader, uint8_t *row, size_t count) {
    if (!stream_read(&reader->stream, row, (count + 7) / 8))
        return reader_fail_short(reader);
    for (size_t x = count; x-- > 0;)
        row[x] = row[x / 8] >> (7 - x % 8) & 1;
    return true;
}

static bool read_binary_samples(PictureReader *reader, uint8_t *row, size_t count) {
    Layout layout = reader->format.layout;
    if (!stream_read(&reader->stream, row, format_row_nbytes(reader->format)))
        return reader_fail_short(reader);
    uint16_t *wide = (uint16_t *)(void *)row;
    for (size_t i = 0; layout.sample == SAMPLE_U16 && i < count; i++)
        wide[i] = __builtin_bswap16(wide[i]);
    for (size_t i = 0; layout.maxval != 255 && layout.maxval != MAX_MAXVAL && i < count; i++)
        if (sample_load(row, layout, (ptrdiff_t)i) > layout.maxval)
            return fail_above_maxval(reader);
    return true;
}

static bool read_row(PictureReader *reader, uint8_t *row) {
    const NetpbmState *state = reader->state;
    size_t channels = reader->format.layout.channels;
    size_t count = (size_t)reader->format.width * channels;
    if (state->kind <= 3)
        return read_plain_samples(reader, state->kind == 1, row, count);
    if (!(state->kind == 4 ? read_packed_bits : read_binary_samples)(reader, row, count))
        return false;
    for (size_t i = 0; state->inverts && i < count; i += channels)
        row[i] ^= 1;
    return true;
}

/* White space may follow any image, and comments a plain one. */
static bool read_end(PictureReader *reader) {
    const NetpbmState *state = reader->state;
    ByteStream *stream = &reader->stream;
    int letter = stream_peek(stream);
    if (state->kind > 3 && state->ended_in_cr && letter >= 0 && letter != 'P')
        reader_omit(reader, "its header has Windows line ends, which put every sample one byte out of place");
    for (; is_space(letter) || (letter == '#' && state->kind <= 3); letter = stream_peek(stream))
        next_letter(reader);
    reader->has_next = letter == 'P';
    return true;
}

const PictureDecoder NETPBM_DECODER = {'P', sizeof(NetpbmState), read_header, read_row, read_end, NULL};
