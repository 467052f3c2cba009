#include "pipeline/reader/picture.h"
#include "tests/fuzz/harness.h"

/* Gzip lets a few bytes stand for many rows. */
#define MAX_READ_NBYTES MIB(1)

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t nbytes) {
    Error error = {0};
    PictureReader *reader = picture_open_memory(bytes, nbytes, "fuzz", &error);
    bool ok = reader != NULL;
    if (ok) {
        Format format = picture_format(reader);
        REQUIRE(format.width >= 1 && format.width <= MAX_SIDE);
        REQUIRE(format.height >= 1 && format.height <= MAX_SIDE);
        REQUIRE(format.layout.maxval >= 1 && format.layout.maxval <= MAX_MAXVAL);
        size_t row_count = MIN((size_t)format.height, 1 + MAX_READ_NBYTES / format_row_nbytes(format));
        for (size_t y = 0; ok && y < row_count; y++)
            ok = picture_read_row(reader, &error) != NULL;
    }
    REQUIRE(ok || (error.kind != ERROR_NONE && *error.text));
    picture_close(reader);
    return 0;
}
