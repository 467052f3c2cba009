#include "pipeline/reader/input_picture.h"

#include "pipeline/reader/picture.h"

#include <stdlib.h>

static bool decode_picture(Decoding *decoding, Surface *image, Error *error) {
    PictureReader *reader = picture_open_memory(decoding->bytes, decoding->nbytes, decoding->path, error);
    bool ok =
        reader &&
        (!picture_coding(reader) ||
         fail(error, ERROR_INPUT, "cannot read %s: it is a video; save its frames as PNG", decoding->path)) &&
        picture_read_whole(reader, image, error);
    if (ok && picture_has_next(reader))
        error_set(&decoding->warning, ERROR_INPUT, NOWHERE,
                  "%s holds more than one image, and only the first is read; pamsplit parts them",
                  decoding->path);
    else if (ok && picture_omission(reader))
        error_set(&decoding->warning, ERROR_INPUT, NOWHERE, "%s is not read whole: %s", decoding->path,
                  picture_omission(reader));
    picture_close(reader);
    return ok;
}

static bool is_translucent(const Surface *image) {
    Layout layout = image->format.layout;
    ptrdiff_t count = layout.alpha ? (ptrdiff_t)image->format.width * image->format.height : 0;
    for (ptrdiff_t i = 1; i <= count; i++)
        if (sample_load(image->pixels, layout, i * layout.channels - 1) < layout.maxval)
            return true;
    return false;
}

static void *make_picture(Decoding *decoding, Error *error) {
    Picture *picture = malloc(sizeof *picture);
    if (!(picture || fail_memory(error)) || !decode_picture(decoding, &picture->surface, error)) {
        free(picture);
        return NULL;
    }
    picture->is_translucent = is_translucent(&picture->surface);
    decoding->made_nbytes = surface_nbytes(&picture->surface);
    return picture;
}

/* In place, as the pixels only shrink. */
static void *make_flat_picture(Decoding *decoding, Error *error) {
    Picture *picture = make_picture(decoding, error);
    if (!picture)
        return NULL;
    uint64_t packed = decoding->variant;
    Color background = color_make((uint16_t)packed, (uint16_t)(packed >> 16), (uint16_t)(packed >> 32));
    Surface from = picture->surface;
    Format format = format_make(from.format.width, from.format.height, from.format.layout.type,
                                from.format.layout.maxval);
    picture->surface = surface_make(from.pixels, format, 0, format.height);
    for (int32_t y = 0; y < format.height; y++)
        for (int32_t x = 0; x < format.width; x++)
            surface_store(&picture->surface, x, y,
                          color_flatten(surface_load(&from, x, y), background, format.layout.maxval));
    return picture;
}

static void free_picture(void *picture) {
    free(((Picture *)picture)->surface.pixels);
    free(picture);
}

const Picture *input_picture(InputLog *log, const InputFile *file, Error *error) {
    static const InputDecoder DECODER = {make_picture, free_picture};
    return input_decode(log, file, &DECODER, 0, error);
}

const Picture *input_flat_picture(InputLog *log, const InputFile *file, Color background, Error *error) {
    static const InputDecoder DECODER = {make_flat_picture, free_picture};
    Format format;
    if (!input_format(log, file, &format, error))
        return NULL;
    uint64_t packed = (uint64_t)background.r | (uint64_t)background.g << 16 | (uint64_t)background.b << 32;
    return format.layout.alpha ? input_decode(log, file, &DECODER, packed, error)
                               : input_picture(log, file, error);
}
