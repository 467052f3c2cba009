#include "pipeline/font/input_font.h"

#include "pipeline/reader/inputs.h"

static void *make_font(Decoding *decoding, Error *error) {
    /* The font's own copy, and about as much again for the libraries' tables and the outlines in use. */
    decoding->made_nbytes = 2 * decoding->nbytes;
    return font_open(decoding->bytes, decoding->nbytes, decoding->path, error);
}

static void free_font(void *font) {
    font_close(font);
}

const Font *input_font(InputLog *log, const char *path, Position at, Error *error) {
    static const InputDecoder DECODER = {make_font, free_font};
    const InputFile *file = input_open(log, path, at, error);
    return file ? input_decode(log, file, &DECODER, 0, error) : NULL;
}
