/* PNG: each piece of the zlib stream is an IDAT chunk of its own. */
#include "pipeline/codec/format_spec.h"

#include <isa-l/crc.h>
#include <libdeflate.h>
#include <zlib.h>

#define BIG_ENDIAN_BYTES(word)                                                                               \
    (uint8_t)((word) >> 24), (uint8_t)((word) >> 16), (uint8_t)((word) >> 8), (uint8_t)(word)

enum { COLOR_TYPE_RGB = 2, COLOR_TYPE_ALPHA = 4 };

static bool begin_chunk(Frame *frame, const char *type, size_t nbytes, Error *error) {
    uint8_t start[8] = {BIG_ENDIAN_BYTES(nbytes)};
    memcpy(start + 4, type, 4);
    frame->piece_crc = crc32_gzip_refl(0, start + 4, 4);
    return writer_put(frame->out, start, sizeof start, error);
}

static bool put_in_chunk(Frame *frame, const void *bytes, size_t nbytes, Error *error) {
    frame->piece_crc = crc32_gzip_refl(frame->piece_crc, bytes, nbytes);
    return writer_put(frame->out, bytes, nbytes, error);
}

static bool end_chunk(Frame *frame, Error *error) {
    uint8_t crc[] = {BIG_ENDIAN_BYTES(frame->piece_crc)};
    return writer_put(frame->out, crc, sizeof crc, error);
}

static bool put_chunk(Frame *frame, const char *type, const void *bytes, size_t nbytes, Error *error) {
    return begin_chunk(frame, type, nbytes, error) && put_in_chunk(frame, bytes, nbytes, error) &&
           end_chunk(frame, error);
}

static uint32_t checksum(const void *raw, size_t nbytes) {
    return libdeflate_adler32(1, raw, nbytes);
}

static bool start(Frame *frame, Error *error) {
    frame->checksum = checksum("", 0);
    return writer_put(frame->out, "\x89PNG\r\n\x1a\n", 8, error);
}

static bool begin_piece(Frame *frame, Piece piece, Error *error) {
    static const uint8_t ZLIB_HEADER[] = {0x78, 0x01};
    size_t header_nbytes = frame->raw_nbytes ? 0 : sizeof ZLIB_HEADER;
    frame->checksum = (uint32_t)adler32_combine(frame->checksum, piece.checksum, (z_off_t)piece.raw_nbytes);
    frame->raw_nbytes += piece.raw_nbytes;
    return begin_chunk(frame, "IDAT", header_nbytes + piece.nbytes, error) &&
           put_in_chunk(frame, ZLIB_HEADER, header_nbytes, error);
}

static bool finish(Frame *frame, Error *error) {
    uint8_t ending[] = {FINAL_BLOCK_BYTES, BIG_ENDIAN_BYTES(frame->checksum)};
    return put_chunk(frame, "IDAT", ending, sizeof ending, error) && put_chunk(frame, "IEND", "", 0, error);
}

/* Samples are scaled to 8 or 16 bits, but for bits without alpha. */
static bool describe_raster(FileFormat file, Format image, Raster *raster, Error *error) {
    (void)file;
    (void)error;
    Layout layout = image.layout;
    raster->inverts = layout.type == IMAGE_BIT;
    if (layout.type == IMAGE_BIT && !layout.alpha)
        raster_set_samples(raster, image, 1, 1, 1);
    else
        raster_set_samples(raster, image, layout.channels, layout.maxval > 255 ? MAX_MAXVAL : 255,
                           raster->sample_bits);
    raster->kind = RASTER_PNG;
    raster->row_length++; /* for the filter's number */
    return true;
}

/* A buffer keeps its own failure. */
static void put_header(FileFormat file, Format image, const Raster *raster, Buffer *out) {
    (void)file;
    Layout layout = image.layout;
    uint8_t header[13] = {
        BIG_ENDIAN_BYTES(image.width), BIG_ENDIAN_BYTES(image.height), raster->sample_bits,
        (uint8_t)((layout.type == IMAGE_RGB ? COLOR_TYPE_RGB : 0) | (layout.alpha ? COLOR_TYPE_ALPHA : 0))};
    uint8_t significant[4];
    memset(significant, 32 - __builtin_clz(layout.maxval), sizeof significant);
    Frame frame = {writer_to_buffer(out)};
    Error ignored;
    put_chunk(&frame, "IHDR", header, sizeof header, &ignored);
    if (raster->maxval != layout.maxval)
        put_chunk(&frame, "sBIT", significant, raster->channels, &ignored);
}

static const Framing FRAMING = {checksum, start, begin_piece, put_in_chunk, end_chunk, finish};

const FormatSpec png_format = {HOLDS_IMAGE, .is_picture = true, .framing = &FRAMING,
                               .describe_raster = describe_raster, .put_header = put_header};
