/* A file on its way: hashed as it is written, under a temporary name until it is whole. */
#pragma once

#include "pipeline/base/io.h"
#include "pipeline/base/sha256.h"
#include "pipeline/output/folder.h"

/* Zeroed at first; may be started again and again. */
typedef struct {
    Folder *folder; /* NULL if the bytes are only hashed */
    const char *path;
    ShortName temp;
    int descriptor;
    bool is_open, has_temp;
    bool in_memory; /* it has no file yet */
    Hasher hasher;
    Buffer held;
    Parts whole; /* in place of `held` */
    uint64_t nbytes;
    Digest digest; /* once it is closed */
} OutFile;

/* `path` is for messages, and must last until the file is moved or dropped. */
bool out_file_start(OutFile *file, Folder *folder, const char *path, Error *error);
Writer out_file_writer(OutFile *file);
/* For bytes that the caller adds to `hasher`, before it uses the writer again or closes the file. */
bool out_file_write_unhashed(OutFile *file, const Buffer *bytes, Error *error);
/* In place of the writer: all its bytes, already hashed. They must last until the file is moved or dropped.
 */
void out_file_set_whole(OutFile *file, Parts parts, const Hasher *hasher);
Digest out_file_digest_so_far(const OutFile *file);
bool out_file_close(OutFile *file, Error *error);
/* The same, but a small file may stay in memory until it is moved. */
bool out_file_finish(OutFile *file, Error *error);
bool out_file_move(OutFile *file, int parent, const char *name, Error *error);
/* Removes the temporary file, if there still is one. */
void out_file_drop(OutFile *file);
void out_file_free(OutFile *file);

/* A new file in the work folder, or -1 with errno set. */
int create_temp(Folder *folder, ShortName *name);
