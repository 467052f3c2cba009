#include "pipeline/reader/picture_decoder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

bool reader_fail(PictureReader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(reader->error, ERROR_INPUT, NOWHERE, format, arguments);
    va_end(arguments);
    error_prefix(reader->error, "cannot read %s: ", reader->name);
    return false;
}

bool reader_fail_short(PictureReader *reader) {
    errno = reader->stream.code;
    if (reader->stream.state == STREAM_UNREADABLE) {
        error_set_system(reader->error, "cannot read %s", reader->name);
        reader->error->kind = ERROR_INPUT; /* so that diff's status is not that of a difference */
        return false;
    }
    if (reader->stream.state == STREAM_NO_MEMORY)
        return fail_memory(reader->error);
    if (reader->stream.state == STREAM_DAMAGED)
        return reader_fail(reader, "its gzip data is damaged");
    if (!reader->format.height)
        return reader_fail(reader, "the file is cut off in its header");
    return reader_fail(reader, "the file is cut off after %d of %d rows", reader->next_y,
                       reader->format.height);
}

void reader_omit(PictureReader *reader, const char *format, ...) {
    if (*reader->omission)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->omission, sizeof reader->omission, format, arguments);
    va_end(arguments);
}

bool reader_set_format(PictureReader *reader, uint64_t width, uint64_t height, uint64_t depth,
                       uint64_t maxval, bool bit) {
    if (width < 1 || height < 1 || width > MAX_SIDE || height > MAX_SIDE)
        return reader_fail(reader, "its size is %" PRIu64 " x %" PRIu64 ", and a side must be from 1 to %d",
                           width, height, MAX_SIDE);
    if (maxval < 1 || maxval > MAX_MAXVAL)
        return reader_fail(reader, "its maxval is %" PRIu64 ", and must be from 1 to %d", maxval, MAX_MAXVAL);
    if (depth < 1 || depth > 4)
        return reader_fail(reader, "its depth is %" PRIu64 ", and must be from 1 to 4", depth);
    ImageType plain_type = bit ? IMAGE_BIT : IMAGE_GRAY;
    Layout layout = layout_make((int)(depth >= 3 ? IMAGE_RGB : plain_type), (int)maxval, depth % 2 == 0);
    reader->format = (Format){(int32_t)width, (int32_t)height, layout};
    return true;
}

bool reader_check_size(PictureReader *reader) {
    Format format = reader->format;
    return format_row_nbytes(format) * (size_t)format.height <= MAX_PICTURE_NBYTES ||
           reader_fail(reader, "at %d x %d it is over the limit of 4 GiB of pixels", format.width,
                       format.height);
}
