/* A growing run of bytes. A zeroed Buffer is empty.
 * A failed allocation sets `failed` until the next clear, so a writer checks once, at the end. */
#pragma once

#include "pipeline/base/error.h"

#include <string.h>

typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    bool failed;
} Buffer;

/* An empty one with that much room, or with none if memory is short. */
Buffer buffer_in_huge_pages(size_t capacity);
bool buffer_grow(Buffer *buffer, size_t extra_nbytes);

/* Adds uninitialised bytes and returns them, or NULL. Earlier pointers into the buffer lapse. */
static inline void *buffer_extend(Buffer *buffer, size_t nbytes) {
    if (buffer->capacity - buffer->size <= nbytes && !buffer_grow(buffer, nbytes))
        return NULL;
    buffer->size += nbytes;
    return buffer->bytes + buffer->size - nbytes;
}

static inline void buffer_append(Buffer *buffer, const void *bytes, size_t nbytes) {
    void *end = buffer_extend(buffer, nbytes);
    if (end && nbytes)
        memcpy(end, bytes, nbytes);
}

static inline void buffer_puts(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_putc(Buffer *buffer, char letter) {
    buffer_append(buffer, &letter, 1);
}

static inline void buffer_clear(Buffer *buffer) {
    buffer->size = 0;
    buffer->failed = false;
}

/* Asks the cache for room that is about to be written. */
static inline void buffer_fetch_room(const Buffer *buffer, size_t nbytes) {
    for (size_t at = buffer->size; at < MIN(buffer->size + nbytes, buffer->capacity); at += 64)
        __builtin_prefetch(buffer->bytes + at, 1, 2);
}

#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->bytes)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))

void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Padded on the left to `width` letters. */
void buffer_put_whole(Buffer *buffer, int64_t value, int width, char padding);
/* The shortest decimal that reads back as the same double. */
void buffer_put_number(Buffer *buffer, double value);
void buffer_put_hex(Buffer *buffer, const uint8_t *bytes, size_t nbytes);
void buffer_put_json_string(Buffer *buffer, const char *text);
/* The content as a C string. */
const char *buffer_text(Buffer *buffer);
void buffer_free(Buffer *buffer);
