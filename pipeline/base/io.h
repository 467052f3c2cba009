/* Reads and writes that do not stop half way, and the interface for streams of bytes. */
#pragma once

#include "pipeline/base/buffer.h"

#include <sys/types.h>
#include <sys/uio.h>

/* Bytes that lie in several places, in order. */
typedef struct {
    const struct iovec *items;
    size_t count;
} Parts;

/* These set errno on failure. A read is short only at the end of the file. */
ssize_t read_fully(int file, void *bytes, size_t nbytes);
bool write_fully(int file, const void *bytes, size_t nbytes);
bool write_fully_at(int file, const void *bytes, size_t nbytes, uint64_t offset);
bool write_parts_fully(int file, Parts parts);
/* Takes -1 too. For files whose close can lose nothing. */
void close_quietly(int *file);

/* From errno. A missing or forbidden file is the user's to mend; any other failure is the system's. */
void error_set_reading(Error *error, const char *path);
#define fail_reading(error, path) (error_set_reading(error, path), false)

typedef struct {
    bool (*write)(void *context, const void *bytes, size_t nbytes, Error *error);
    void *context;
} Writer;

static inline bool writer_put(Writer writer, const void *bytes, size_t nbytes, Error *error) {
    return writer.write(writer.context, bytes, nbytes, error);
}

/* Fails if the buffer did; empties it either way. */
bool writer_put_buffer(Writer writer, Buffer *buffer, Error *error);
Writer writer_to_buffer(Buffer *buffer);
/* From the file's offset to its end. `name` is for messages. */
bool copy_file(int file, const char *name, Writer out, Error *error);
/* A key that is the same by every name of a file, through links too; 0 if there is no such file. */
uint64_t file_identity(int parent, const char *name);
/* The file appears whole or not at all. */
bool save_file(const char *path, const Buffer *content, Error *error);
