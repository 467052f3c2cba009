#include "pipeline/codec/container.h"

#include "pipeline/codec/deflate_host.h"

enum { MAX_CHUNKS_AT_ONCE = 64 };

bool container_begin_piece(Container *container, Piece piece, Error *error) {
    return container->framing->begin_piece(&container->frame, piece, error);
}

bool container_put_deflated(Container *container, const void *bytes, size_t nbytes, Error *error) {
    return container->framing->put(&container->frame, bytes, nbytes, error);
}

bool container_end_piece(Container *container, Error *error) {
    return !container->framing->end_piece || container->framing->end_piece(&container->frame, error);
}

static bool container_put_piece(Container *container, Piece piece, const void *bytes, Error *error) {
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
    compression->pieces[chunk] =
        (Piece){(uint32_t)written, (uint32_t)nbytes, container->framing->checksum(bytes, nbytes)};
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
    if (!container->framing)
        return writer_put(container->frame.out, bytes, nbytes, error);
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
    *container = (Container){.file = file,
                             .framing = file.gzip ? &GZIP_FRAMING : format_spec(file.kind)->framing,
                             .frame = {out},
                             .pool = pool,
                             .header = container->header,
                             .plain = container->plain,
                             .compressed = container->compressed};
    buffer_clear(&container->plain);
    return !container->framing || container->framing->start(&container->frame, error);
}

/* The back end deflates the raster, so the header is a piece of its own. */
static bool put_stored(Container *container, const Buffer *raw, Error *error) {
    buffer_clear(&container->compressed);
    uint8_t *stored = buffer_extend(&container->compressed, deflate_bound(raw->size));
    if (!stored)
        return fail_memory(error);
    Piece piece = {(uint32_t)deflate_stored(raw->bytes, raw->size, stored), (uint32_t)raw->size,
                   container->framing->checksum(raw->bytes, raw->size)};
    return container_put_piece(container, piece, stored, error);
}

bool container_put_header(Container *container, Format image, const Raster *raster, Error *error) {
    const FormatSpec *spec = format_spec(container->file.kind);
    Buffer *header = &container->header;
    buffer_clear(header);
    spec->put_header(container->file, image, raster, header);
    if (spec->framing)
        return writer_put_buffer(container->frame.out, header, error);
    if (!raster->deflates)
        return writer_put_buffer(container_plain_writer(container), header, error);
    return (!header->failed || fail_memory(error)) && put_stored(container, header, error);
}

bool container_finish(Container *container, Error *error) {
    return !container->framing ||
           (compress_plain(container, error) && container->framing->finish(&container->frame, error));
}

void container_free(Container *container) {
    buffer_free(&container->header);
    buffer_free(&container->plain);
    buffer_free(&container->compressed);
}
