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

/* Ties go to the earlier candidate, so encoder 2 puts both of the cheap short distances first. */
static void choose_candidates(Raster *raster) {
    int64_t pixel = raster->kind == RASTER_TEXT ? raster->channels : raster_pixel_nbytes(raster);
    int64_t row = raster->row_length;
    int64_t nearby = raster->line_samples ? raster->line_samples : 2 * pixel;
    const int64_t by_encoder[][CANDIDATE_COUNT] = {
        {pixel, row, row + pixel, row - pixel, 2 * row, nearby, row + 2 * pixel, row - 2 * pixel},
        {pixel, nearby, row, row + pixel, row - pixel, 2 * row, row + 2 * pixel, row - 2 * pixel}};
    const int64_t *wanted = by_encoder[raster->encoder - 1];
    for (int i = 0; i < CANDIDATE_COUNT; i++)
        if (wanted[i] > 0 && wanted[i] * raster->symbol_nbytes <= DEFLATE_WINDOW)
            raster->distances[i] = (uint16_t)wanted[i];
    raster->history_rows = (uint8_t)MIN(DEFLATE_WINDOW / (row * raster->symbol_nbytes), 2);
    if (raster->encoder == 2 && raster->kind == RASTER_PNG) /* the chunk above may have chosen any filter */
        raster->history_rows = 0;
    /* Text may be shorter than its widest symbols make it, and then a search reaches the row above. */
    if (raster->encoder == 2 && raster->kind == RASTER_TEXT && 2 * row <= DEFLATE_WINDOW)
        raster->history_rows = MAX(raster->history_rows, 1);
}

bool raster_rows_are_out_of_reach(const Raster *raster) {
    return raster->deflates && (uint64_t)raster->row_length * raster->symbol_nbytes > DEFLATE_WINDOW;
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
    raster->deflates = file_is_compressed(file) && !file.zlib_level && !spec->put_frame;
    raster->encoder = raster->deflates && file.encoder == 2 ? 2 : 1;
    if (raster->deflates)
        choose_candidates(raster);
    return true;
}

int32_t raster_chunk_rows(const Raster *raster) {
    uint32_t symbol_count = raster->kind == RASTER_TEXT ? CHUNK_NBYTES / 2 : CHUNK_NBYTES;
    return (int32_t)MAX(symbol_count / raster->row_length, 1);
}

bool check_frame_header(const Buffer *first, const uint8_t *header, size_t nbytes, const char *name,
                        Error *error) {
    return (first->size == nbytes && memcmp(first->bytes, header, nbytes) == 0) ||
           fail(error, ERROR_INPUT,
                "the frames of %s must agree in size, depth and settings, but '%.*s' follows '%.*s'", name,
                (int)nbytes - 1, (const char *)header, (int)first->size - 1, (const char *)first->bytes);
}
