#include "pipeline/reader/byte_stream.h"

#include "pipeline/base/io.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_NBYTES = 32768, GZIP_MAGIC_0 = 0x1f, GZIP_MAGIC_1 = 0x8b, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

static bool stop(ByteStream *stream, StreamState state) {
    if (stream->state == STREAM_FINE)
        stream->state = state;
    return false;
}

static bool has_blocks(ByteStream *stream) {
    if (!stream->blocks)
        stream->blocks = malloc((size_t)2 * BLOCK_NBYTES);
    return stream->blocks || stop(stream, STREAM_NO_MEMORY);
}

static bool has_stored(ByteStream *stream) {
    if (stream->stored < stream->stored_end)
        return true;
    if (!stream->nbytes_left || !has_blocks(stream))
        return false;
    ssize_t got = read_fully(stream->file, stream->blocks, MIN(stream->nbytes_left, (uint64_t)BLOCK_NBYTES));
    if (got < 0) {
        stream->code = errno;
        return stop(stream, STREAM_UNREADABLE);
    }
    stream->nbytes_left = got ? stream->nbytes_left - (uint64_t)got : 0;
    stream->stored = stream->blocks;
    stream->stored_end = stream->blocks + got;
    return got > 0;
}

static void detect_gzip(ByteStream *stream) {
    if (!has_stored(stream) || stream->stored_end - stream->stored < 2 || stream->stored[0] != GZIP_MAGIC_0 ||
        stream->stored[1] != GZIP_MAGIC_1 || !has_blocks(stream))
        return;
    stream->is_gzip =
        inflateInit2(&stream->inflater, GZIP_WINDOW_BITS) == Z_OK || stop(stream, STREAM_NO_MEMORY);
}

void stream_open_file(ByteStream *stream, int file, uint64_t nbytes) {
    *stream = (ByteStream){.file = file, .nbytes_left = nbytes};
    detect_gzip(stream);
}

void stream_open_memory(ByteStream *stream, const uint8_t *bytes, size_t nbytes) {
    *stream = (ByteStream){.file = -1, .stored = bytes, .stored_end = bytes + nbytes};
    detect_gzip(stream);
}

void stream_close(ByteStream *stream) {
    if (stream->is_gzip)
        inflateEnd(&stream->inflater);
    close_quietly(&stream->file);
    free(stream->blocks);
}

/* A gzip file is any number of members, one after another. */
static bool start_member(ByteStream *stream) {
    if (!has_stored(stream))
        return false;
    stream->has_bytes_after_gzip = *stream->stored != GZIP_MAGIC_0;
    stream->in_member = !stream->has_bytes_after_gzip && inflateReset(&stream->inflater) == Z_OK;
    return stream->in_member;
}

static bool inflate_some(ByteStream *stream) {
    z_stream *inflater = &stream->inflater;
    bool has_input = has_stored(stream);
    stream->next = inflater->next_out = stream->blocks + BLOCK_NBYTES;
    inflater->avail_out = BLOCK_NBYTES;
    inflater->next_in = stream->stored;
    inflater->avail_in = (uInt)MIN((size_t)(stream->stored_end - stream->stored), MIB(1024));
    int code = inflate(inflater, Z_NO_FLUSH);
    stream->stored = inflater->next_in;
    stream->end = inflater->next_out;
    stream->in_member = code != Z_STREAM_END;
    if (code == Z_OK || code == Z_STREAM_END)
        return true;
    stream->end = stream->next;
    if (code == Z_MEM_ERROR)
        return stop(stream, STREAM_NO_MEMORY);
    return stop(stream, code == Z_BUF_ERROR && !has_input ? STREAM_CUT_OFF : STREAM_DAMAGED);
}

bool stream_refill(ByteStream *stream) {
    if (stream->state != STREAM_FINE)
        return false;
    if (!stream->is_gzip) {
        if (!has_stored(stream))
            return false;
        stream->next = stream->stored;
        stream->end = stream->stored = stream->stored_end;
        return true;
    }
    while (stream->next == stream->end)
        if (!(stream->in_member || start_member(stream)) || !inflate_some(stream))
            return false;
    return true;
}

bool stream_read(ByteStream *stream, uint8_t *bytes, size_t nbytes) {
    while (nbytes && stream_peek(stream) >= 0) {
        size_t part = MIN(nbytes, (size_t)(stream->end - stream->next));
        bytes = mempcpy(bytes, stream->next, part);
        stream->next += part;
        nbytes -= part;
    }
    return !nbytes;
}

void stream_skip(ByteStream *stream, uint64_t nbytes) {
    while (nbytes && stream_peek(stream) >= 0) {
        size_t part = MIN(nbytes, (size_t)(stream->end - stream->next));
        stream->next += part;
        nbytes -= part;
        if (!stream->is_gzip && nbytes <= stream->nbytes_left &&
            lseek(stream->file, (off_t)nbytes, SEEK_CUR) >= 0) {
            stream->nbytes_left -= nbytes;
            return;
        }
    }
}
