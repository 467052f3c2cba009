#include "pipeline/codec/container.h"

#include "pipeline/codec/deflate_host.h"

#include <libdeflate.h>
#include <stdio.h>
#include <zlib.h>

enum { MAX_CHUNKS_AT_ONCE = 64 };

/* An empty block with fixed codes and the final bit. */
#define FINAL_BLOCK 0x03, 0x00
#define BIG_ENDIAN_BYTES(word)                                                                               \
    (uint8_t)((word) >> 24), (uint8_t)((word) >> 16), (uint8_t)((word) >> 8), (uint8_t)(word)
#define LITTLE_ENDIAN_BYTES(word)                                                                            \
    (uint8_t)(word), (uint8_t)((word) >> 8), (uint8_t)((word) >> 16), (uint8_t)((word) >> 24)

static bool is_png(const Container *container) {
    return container->file.kind == FILE_PNG;
}

static bool begin_png_chunk(Container *container, const char *type, size_t nbytes, Error *error) {
    uint8_t start[8] = {BIG_ENDIAN_BYTES(nbytes)};
    memcpy(start + 4, type, 4);
    container->png_chunk_crc = libdeflate_crc32(0, type, 4);
    return writer_put(container->out, start, sizeof start, error);
}

bool container_put_deflated(Container *container, const void *bytes, size_t nbytes, Error *error) {
    if (is_png(container))
        container->png_chunk_crc = libdeflate_crc32(container->png_chunk_crc, bytes, nbytes);
    return writer_put(container->out, bytes, nbytes, error);
}

bool container_end_piece(Container *container, Error *error) {
    uint8_t crc[] = {BIG_ENDIAN_BYTES(container->png_chunk_crc)};
    return !is_png(container) || writer_put(container->out, crc, sizeof crc, error);
}

static bool put_png_chunk(Container *container, const char *type, const void *bytes, size_t nbytes,
                          Error *error) {
    return begin_png_chunk(container, type, nbytes, error) &&
           container_put_deflated(container, bytes, nbytes, error) && container_end_piece(container, error);
}

bool container_begin_piece(Container *container, Piece piece, Error *error) {
    static const uint8_t ZLIB_HEADER[] = {0x78, 0x01};
    size_t header_nbytes = container->raw_nbytes ? 0 : sizeof ZLIB_HEADER;
    container->checksum = (uint32_t)(is_png(container) ? adler32_combine : crc32_combine)(
        container->checksum, piece.checksum, (z_off_t)piece.raw_nbytes);
    container->raw_nbytes += piece.raw_nbytes;
    return !is_png(container) || (begin_png_chunk(container, "IDAT", header_nbytes + piece.nbytes, error) &&
                                  container_put_deflated(container, ZLIB_HEADER, header_nbytes, error));
}

bool container_put_piece(Container *container, Piece piece, const void *bytes, Error *error) {
    return container_begin_piece(container, piece, error) &&
           container_put_deflated(container, bytes, piece.nbytes, error) &&
           container_end_piece(container, error);
}

typedef struct {
    const Container *container;
    Piece pieces[MAX_CHUNKS_AT_ONCE];
} Compression;

static uint8_t *compressed_chunk(const Container *container, size_t chunk) {
    return container->compressed.bytes + chunk * deflate_bound(CHUNK_NBYTES);
}

static void compress_chunk(void *context, size_t chunk) {
    Compression *compression = context;
    const Container *container = compression->container;
    size_t offset = container->history_nbytes + chunk * CHUNK_NBYTES;
    const uint8_t *bytes = container->plain.bytes + offset;
    size_t nbytes = MIN(container->plain.size - offset, CHUNK_NBYTES);
    uint8_t *out = compressed_chunk(container, chunk);
    int level = container->file.zlib_level;
    size_t written = level ? deflate_with_zlib(bytes, nbytes, MIN(offset, DEFLATE_WINDOW), level, out)
                           : deflate_text(bytes, nbytes, out);
    uint32_t checksum =
        is_png(container) ? libdeflate_adler32(1, bytes, nbytes) : libdeflate_crc32(0, bytes, nbytes);
    compression->pieces[chunk] = (Piece){(uint32_t)written, (uint32_t)nbytes, checksum};
}

static bool compress_plain(Container *container, Error *error) {
    Buffer *plain = &container->plain;
    size_t chunk_count = (plain->size - container->history_nbytes + CHUNK_NBYTES - 1) / CHUNK_NBYTES;
    if (!chunk_count)
        return true;
    buffer_clear(&container->compressed);
    if (!buffer_extend(&container->compressed, chunk_count * deflate_bound(CHUNK_NBYTES)))
        return fail_memory(error);
    Compression compression = {.container = container};
    pool_for(container->pool, chunk_count, compress_chunk, &compression);
    for (size_t chunk = 0; chunk < chunk_count; chunk++) {
        Piece piece = compression.pieces[chunk];
        if (!(piece.nbytes || fail_memory(error)) ||
            !container_put_piece(container, piece, compressed_chunk(container, chunk), error))
            return false;
    }
    container->history_nbytes = MIN(plain->size, DEFLATE_WINDOW);
    memmove(plain->bytes, plain->bytes + plain->size - container->history_nbytes, container->history_nbytes);
    plain->size = container->history_nbytes;
    return true;
}

bool container_put_plain(Container *container, const void *bytes, size_t nbytes, Error *error) {
    if (!file_is_compressed(container->file))
        return writer_put(container->out, bytes, nbytes, error);
    size_t chunks_at_once = MIN((size_t)pool_thread_count(container->pool), MAX_CHUNKS_AT_ONCE);
    for (size_t done = 0; done < nbytes;) {
        size_t room = container->history_nbytes + chunks_at_once * CHUNK_NBYTES - container->plain.size;
        size_t part = MIN(nbytes - done, room);
        buffer_append(&container->plain, (const uint8_t *)bytes + done, part);
        if (container->plain.failed)
            return fail_memory(error);
        if (part == room && !compress_plain(container, error))
            return false;
        done += part;
    }
    return true;
}

static bool write_plain(void *context, const void *bytes, size_t nbytes, Error *error) {
    return container_put_plain(context, bytes, nbytes, error);
}

Writer container_plain_writer(Container *container) {
    return (Writer){write_plain, container};
}

bool container_start(Container *container, FileFormat file, Writer out, Pool *pool, Error *error) {
    static const uint8_t GZIP_HEADER[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255};
    *container = (Container){.file = file,
                             .out = out,
                             .pool = pool,
                             .checksum = file.kind == FILE_PNG,
                             .plain = container->plain,
                             .compressed = container->compressed};
    buffer_clear(&container->plain);
    return !file.gzip || writer_put(out, GZIP_HEADER, sizeof GZIP_HEADER, error);
}

static bool put_png_header(Container *container, Format image, const Raster *raster, Error *error) {
    uint8_t header[13] = {BIG_ENDIAN_BYTES(image.width), BIG_ENDIAN_BYTES(image.height), raster->sample_bits,
                          raster->channels == 3 ? 2 : 0};
    uint8_t significant[3];
    memset(significant, (int)highest_bit(image.layout.maxval) + 1, sizeof significant);
    return writer_put(container->out, "\x89PNG\r\n\x1a\n", 8, error) &&
           put_png_chunk(container, "IHDR", header, sizeof header, error) &&
           (raster->maxval == image.layout.maxval ||
            put_png_chunk(container, "sBIT", significant, raster->channels, error));
}

static int format_netpbm_header(FileFormat file, Format image, const Raster *raster, char *text,
                                size_t room) {
    static const char *const TUPLE_TYPES[] = {"BLACKANDWHITE", "GRAYSCALE", "RGB"};
    ImageType type = file_image_type(file.kind, image);
    if (file.kind == FILE_PAM)
        return snprintf(text, room, "P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s\nENDHDR\n",
                        image.width, image.height, raster->channels, raster->maxval, TUPLE_TYPES[type]);
    int magic = (int)type + (file.ascii ? 1 : 4);
    if (type == IMAGE_BIT)
        return snprintf(text, room, "P%d\n%d%c%d\n", magic, image.width,
                        file.ascii && file.line_per_row ? '\n' : ' ', image.height);
    return snprintf(text, room, "P%d\n%d %d\n%d\n", magic, image.width, image.height, raster->maxval);
}

bool container_put_header(Container *container, Format image, const Raster *raster, Error *error) {
    if (is_png(container))
        return put_png_header(container, image, raster, error);
    char text[128];
    size_t length = (size_t)format_netpbm_header(container->file, image, raster, text, sizeof text);
    if (!raster->deflates)
        return container_put_plain(container, text, length, error);
    uint8_t stored[sizeof text + STORED_HEADER_NBYTES];
    Piece piece = {(uint32_t)deflate_stored((const uint8_t *)text, length, stored), (uint32_t)length,
                   libdeflate_crc32(0, text, length)};
    return container_put_piece(container, piece, stored, error);
}

bool container_finish(Container *container, Error *error) {
    if (!file_is_compressed(container->file))
        return true;
    if (!compress_plain(container, error))
        return false;
    if (is_png(container)) {
        uint8_t ending[] = {FINAL_BLOCK, BIG_ENDIAN_BYTES(container->checksum)};
        return put_png_chunk(container, "IDAT", ending, sizeof ending, error) &&
               put_png_chunk(container, "IEND", "", 0, error);
    }
    uint8_t ending[] = {FINAL_BLOCK, LITTLE_ENDIAN_BYTES(container->checksum),
                        LITTLE_ENDIAN_BYTES(container->raw_nbytes)};
    return writer_put(container->out, ending, sizeof ending, error);
}

void container_free(Container *container) {
    buffer_free(&container->plain);
    buffer_free(&container->compressed);
}
