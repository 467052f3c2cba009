/* The bytes of a file, or of memory, with gzip undone if they start as gzip does. */
#pragma once

#include "pipeline/base/portable.h"

#include <zlib.h>

typedef enum { STREAM_FINE, STREAM_UNREADABLE, STREAM_DAMAGED, STREAM_CUT_OFF, STREAM_NO_MEMORY } StreamState;

typedef struct {
    const uint8_t *next, *end; /* what is ready to be taken */
    StreamState state;         /* why no more came; STREAM_FINE at a clean end */
    int code;                  /* errno, if it is unreadable */
    bool has_bytes_after_gzip;

    int file;
    uint64_t nbytes_left;
    const uint8_t *stored, *stored_end; /* read, but neither inflated nor ready */
    uint8_t *blocks;                    /* room for both */
    bool is_gzip, in_member;
    z_stream inflater;
} ByteStream;

/* Takes over `file`, and reads at most `nbytes` from its offset on. stream_close follows both. */
void stream_open_file(ByteStream *stream, int file, uint64_t nbytes);
void stream_open_memory(ByteStream *stream, const uint8_t *bytes, size_t nbytes);
void stream_close(ByteStream *stream);

/* Once all that was ready is taken. False if there is no more. */
bool stream_refill(ByteStream *stream);
/* False if there are fewer. */
bool stream_read(ByteStream *stream, uint8_t *bytes, size_t nbytes);

/* A later read tells if there were fewer. */
void stream_skip(ByteStream *stream, uint64_t nbytes);

/* These give -1 if there is no more. */
static inline int stream_peek(ByteStream *stream) {
    return stream->next < stream->end || stream_refill(stream) ? *stream->next : -1;
}

static inline int stream_get(ByteStream *stream) {
    return stream->next < stream->end || stream_refill(stream) ? *stream->next++ : -1;
}
