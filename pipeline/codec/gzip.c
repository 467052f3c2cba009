#include "pipeline/codec/framing.h"

#include <isa-l/crc.h>
#include <zlib.h>

#define LITTLE_ENDIAN_BYTES(word)                                                                            \
    (uint8_t)(word), (uint8_t)((word) >> 8), (uint8_t)((word) >> 16), (uint8_t)((word) >> 24)

static uint32_t checksum(const void *raw, size_t nbytes) {
    return crc32_gzip_refl(0, raw, nbytes);
}

/* With no time, name or system. */
static bool start(Frame *frame, Error *error) {
    static const uint8_t HEADER[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255};
    return writer_put(frame->out, HEADER, sizeof HEADER, error);
}

static bool begin_piece(Frame *frame, Piece piece, Error *error) {
    (void)error;
    frame->checksum = (uint32_t)crc32_combine(frame->checksum, piece.checksum, (z_off_t)piece.raw_nbytes);
    frame->raw_nbytes += piece.raw_nbytes;
    return true;
}

static bool put(Frame *frame, const void *deflated, size_t nbytes, Error *error) {
    return writer_put(frame->out, deflated, nbytes, error);
}

static bool finish(Frame *frame, Error *error) {
    uint8_t ending[] = {FINAL_BLOCK_BYTES, LITTLE_ENDIAN_BYTES(frame->checksum),
                        LITTLE_ENDIAN_BYTES(frame->raw_nbytes)};
    return writer_put(frame->out, ending, sizeof ending, error);
}

const Framing GZIP_FRAMING = {checksum, start, begin_piece, put, NULL, finish};
