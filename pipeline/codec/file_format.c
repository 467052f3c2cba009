#include "pipeline/codec/file_format.h"

#include "pipeline/base/text.h"

const char *const FILE_EXTENSIONS[] = {
#define FORMAT(kind, extension, spec) extension,
#include "pipeline/codec/formats.def"
#undef FORMAT
    NULL};

static const FormatSpec *const SPECS[] = {
#define FORMAT(kind, extension, spec) &(spec),
#include "pipeline/codec/formats.def"
#undef FORMAT
};

const FormatSpec *format_spec(FileKind kind) {
    return SPECS[kind];
}

bool file_format_from_path(const char *path, Position at, FileFormat *file, Error *error) {
    size_t end = strlen(path);
    file->gzip = end >= 3 && same_word(path + end - 3, ".gz");
    end -= file->gzip ? 3 : 0;
    const char *dot = memrchr(path, '.', end);
    char extension[16] = "";
    if (dot)
        memcpy(extension, dot + 1, MIN((size_t)(path + end - dot - 1), sizeof extension - 1));
    for (size_t kind = 0; kind < COUNT_OF(SPECS); kind++) {
        if (!same_word(extension, FILE_EXTENSIONS[kind]))
            continue;
        file->kind = (FileKind)kind;
        return !(file->gzip && SPECS[kind]->framing) ||
               fail_at(error, at, "a .%s file is compressed already; leave out .gz", FILE_EXTENSIONS[kind]);
    }
    error_set(error, ERROR_INPUT, at, "'%s' has no extension that picks a format", path);
    suggest_from("", FILE_EXTENSIONS, error);
    return false;
}

/* Ties go to the earlier candidate, so the cheap short distances come first. */
static void choose_candidates(Raster *raster) {
    int64_t pixel = raster->kind == RASTER_TEXT ? raster->channels : raster_pixel_nbytes(raster);
    int64_t row = raster->row_length;
    int64_t wanted[CANDIDATE_COUNT] = {pixel,   row,       row + pixel,     row - pixel,
                                       2 * row, 2 * pixel, row + 2 * pixel, row - 2 * pixel};
    if (raster->encoder >= 2) {
        wanted[4] = row + 3 * pixel;
        wanted[5] = row - 3 * pixel;
    }
    if (raster->line_samples)
        wanted[5] = raster->line_samples;
    for (int i = 0; i < CANDIDATE_COUNT; i++)
        if (wanted[i] > 0 && wanted[i] * raster->symbol_nbytes <= DEFLATE_WINDOW)
            raster->distances[i] = (uint16_t)wanted[i];
    if (raster->encoder < 2)
        raster->history_rows = (uint8_t)((raster->distances[1] != 0) + (raster->distances[4] != 0));
    else /* a PNG's chunk cannot know which filter the one above it chose */
        raster->history_rows =
            raster->kind != RASTER_PNG && row * (raster->kind == RASTER_TEXT ? 2 : 1) <= DEFLATE_WINDOW;
}

bool raster_rows_are_out_of_reach(const Raster *raster) {
    return raster->deflates && !raster->distances[1];
}

bool raster_for_file(FileFormat file, Format image, Position at, Raster *raster, Error *error) {
    const FormatSpec *spec = format_spec(file.kind);
    *raster = (Raster){.row_samples = (uint32_t)image.width * image.layout.channels,
                       .row_length = (uint32_t)format_row_nbytes(image),
                       .maxval = image.layout.maxval,
                       .kind = RASTER_BINARY,
                       .channels = image.layout.channels,
                       .sample_bits = image.layout.sample == SAMPLE_U16 ? 16 : 8,
                       .symbol_nbytes = 1,
                       .verbatim = true};
    if (spec->holds != HOLDS_IMAGE)
        return true;
    if (spec->describe_raster && !spec->describe_raster(file, image, raster, error)) {
        error->at = at;
        return false;
    }
    raster->deflates = file_is_compressed(file) && !file.zlib_level;
    raster->encoder = raster->deflates && file.encoder == 2 ? 2 : 1;
    if (raster->deflates)
        choose_candidates(raster);
    return true;
}

int32_t raster_chunk_rows(const Raster *raster) {
    uint32_t symbol_count = raster->kind == RASTER_TEXT ? CHUNK_NBYTES / 2 : CHUNK_NBYTES;
    return (int32_t)MAX(symbol_count / raster->row_length, 1);
}
