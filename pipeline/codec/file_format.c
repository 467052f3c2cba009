#include "pipeline/codec/file_format.h"

#include "ops/core/op.h"
#include "pipeline/base/text.h"

#include <stdio.h>

enum { NETPBM_LINE_LENGTH = 70 };

const char *const FILE_EXTENSIONS[] = {"pbm", "pgm", "ppm",  "pnm",   "pam", "png",
                                       "txt", "csv", "json", "jsonl", NULL};

bool file_format_from_path(const char *path, Position at, FileFormat *file, Error *error) {
    size_t end = strlen(path);
    file->gzip = end >= 3 && same_word(path + end - 3, ".gz");
    end -= file->gzip ? 3 : 0;
    const char *dot = memrchr(path, '.', end);
    char extension[16] = "";
    if (dot)
        memcpy(extension, dot + 1, MIN((size_t)(path + end - dot - 1), sizeof extension - 1));
    for (int kind = 0; FILE_EXTENSIONS[kind]; kind++) {
        if (!same_word(extension, FILE_EXTENSIONS[kind]))
            continue;
        file->kind = (FileKind)kind;
        return !(file->gzip && kind == FILE_PNG) ||
               fail_at(error, at, "PNG is compressed already; leave out .gz");
    }
    error_set(error, ERROR_INPUT, at, "'%s' has no extension that picks a format", path);
    suggest_from("", FILE_EXTENSIONS, error);
    return false;
}

ImageType file_image_type(FileKind kind, Format image) {
    return kind <= FILE_PPM ? (ImageType)kind : (ImageType)image.layout.type;
}

static void lay_out_text(Raster *raster, bool line_per_row) {
    raster->kind = RASTER_TEXT;
    raster->symbol_nbytes = (uint8_t)text_symbol_nbytes(raster->maxval);
    /* A fixed count of whole pixels on a line lets every sample be placed without knowing the ones before it.
     */
    uint32_t line_pixels = NETPBM_LINE_LENGTH / (raster->symbol_nbytes * (uint32_t)raster->channels);
    raster->line_samples = line_per_row ? 0 : line_pixels * raster->channels;
    raster->row_length = raster->row_samples + line_per_row;
}

/* Ties go to the earlier candidate, so the cheap short distances come first. */
static void choose_candidates(Raster *raster) {
    int64_t pixel = raster->kind == RASTER_TEXT ? raster->channels : raster_pixel_nbytes(raster);
    int64_t row = raster->row_length;
    int64_t wanted[CANDIDATE_COUNT] = {pixel,   row,       row + pixel,     row - pixel,
                                       2 * row, 2 * pixel, row + 2 * pixel, row - 2 * pixel};
    if (raster->line_samples)
        wanted[5] = raster->line_samples;
    for (int i = 0; i < CANDIDATE_COUNT; i++)
        if (wanted[i] > 0 && wanted[i] * raster->symbol_nbytes <= DEFLATE_WINDOW)
            raster->distances[i] = (uint16_t)wanted[i];
    raster->history_rows = (uint8_t)((raster->distances[1] != 0) + (raster->distances[4] != 0));
}

bool raster_for_file(FileFormat file, Format image, Position at, Raster *raster, Error *error) {
    *raster =
        (Raster){.kind = RASTER_BINARY, .symbol_nbytes = 1, .maxval = image.layout.maxval, .sample_bits = 8};
    if (image.layout.type == IMAGE_DATA) {
        raster->row_length = (uint32_t)format_row_nbytes(image);
        raster->verbatim = true;
        return true;
    }
    ImageType type = file_image_type(file.kind, image);
    if (type < image.layout.type)
        return fail_at(error, at,
                       "a .%s file cannot hold a%s %s image; add a convert op with type: %s, or write .pnm",
                       FILE_EXTENSIONS[file.kind], image.layout.type == IMAGE_RGB ? "n" : "",
                       IMAGE_TYPE_NAMES[image.layout.type], IMAGE_TYPE_NAMES[type]);
    bool png = file.kind == FILE_PNG;
    raster->inverts = image.layout.type == IMAGE_BIT && (type != IMAGE_BIT || file.kind >= FILE_PAM);
    if (type != IMAGE_BIT && (png || image.layout.type == IMAGE_BIT))
        raster->maxval = image.layout.maxval > 255 ? MAX_MAXVAL : 255;
    if (type == IMAGE_BIT && file.kind != FILE_PAM)
        raster->sample_bits = 1;
    else if (raster->maxval > 255)
        raster->sample_bits = 16;
    raster->channels = type == IMAGE_RGB ? 3 : 1;
    raster->verbatim = type == image.layout.type && type != IMAGE_BIT && raster->sample_bits == 8 &&
                       raster->maxval == image.layout.maxval;
    raster->row_samples = (uint32_t)image.width * raster->channels;
    raster->row_length = (raster->row_samples * raster->sample_bits + 7) / 8 + png;
    if (png)
        raster->kind = RASTER_PNG;
    else if (file.ascii && file.kind != FILE_PAM)
        lay_out_text(raster, file.line_per_row);
    raster->deflates = file_is_compressed(file) && !file.zlib_level;
    if (raster->deflates)
        choose_candidates(raster);
    return true;
}

int32_t raster_chunk_rows(const Raster *raster) {
    uint32_t symbol_count = raster->kind == RASTER_TEXT ? CHUNK_NBYTES / 2 : CHUNK_NBYTES;
    return (int32_t)MAX(symbol_count / raster->row_length, 1);
}
