/* NumPy's array file, where it holds an image as a .npy sink writes one. */
#include "pipeline/base/text.h"
#include "pipeline/reader/picture_decoder.h"

enum { MAX_HEADER_NBYTES = 1024, MAX_DIMENSIONS = 3 };

/* What follows the key in Python's notation of a dict, or "". */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), ": ") : "";
}

static bool read_header(PictureReader *reader) {
    uint8_t start[10];
    char header[MAX_HEADER_NBYTES + 1] = "";
    if (!stream_read(&reader->stream, start, sizeof start))
        return reader_fail_short(reader);
    size_t nbytes = start[8] | (size_t)start[9] << 8;
    if (memcmp(start, "\x93NUMPY\x01", 7) != 0 || nbytes > MAX_HEADER_NBYTES)
        return reader_fail(reader, "it is no .npy file of version 1");
    if (!stream_read(&reader->stream, (uint8_t *)header, nbytes))
        return reader_fail_short(reader);
    uint64_t shape[MAX_DIMENSIONS] = {0, 0, 1};
    int count = 0;
    const char *at = value_of(header, "'shape'");
    for (; at && count < MAX_DIMENSIONS && (*at == '(' || *at == ',') && at[1] != ')'; count++)
        at = parse_whole(at + 1 + (at[1] == ' '), &shape[count]);
    const char *type = value_of(header, "'descr'");
    bool wide = has_prefix(type, "'<u2'");
    if (!at || *at != ')' || count < 2 || !(wide || has_prefix(type, "'|u1'")) ||
        !has_prefix(value_of(header, "'fortran_order'"), "False"))
        return reader_fail(reader,
                           "its array is not height x width (x channels) of uint8 or uint16, in C order");
    return reader_set_format(reader, shape[1], shape[0], shape[2], wide ? MAX_MAXVAL : 255, false);
}

static bool read_row(PictureReader *reader, uint8_t *row) {
    return stream_read(&reader->stream, row, format_row_nbytes(reader->format)) || reader_fail_short(reader);
}

const PictureDecoder NPY_DECODER = {0x93, 1, read_header, read_row};
