#include "pipeline/reader/input_file.h"

#include "pipeline/base/io.h"
#include "pipeline/base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

const char *input_file_path(const char *job_path, const char *path, Arena *arena) {
    const char *slash = strrchr(job_path, '/');
    const char *home = has_prefix(path, "~/") ? getenv("HOME") : NULL;
    size_t folder_length = slash && *path != '/' ? (size_t)(slash - job_path) + 1 : 0;
    if (home) {
        folder_length = strlen(home);
        path++;
    }
    char *joined = arena_alloc(arena, folder_length + strlen(path) + 1);
    if (joined)
        memcpy(mempcpy(joined, home ? home : job_path, folder_length), path, strlen(path) + 1);
    return joined;
}

/* The size is only a guess: the file may grow, and some file systems give none. */
static bool read_to_end(int file, size_t size, const char *path, Buffer *content, Error *error) {
    for (size_t wanted = size + 1;; wanted = content->size) {
        uint8_t *room = buffer_extend(content, wanted);
        if (!room)
            return fail(error, ERROR_SYSTEM, "out of memory for reading %s", path);
        ssize_t got = read_fully(file, room, wanted);
        if (got < 0)
            return fail_reading(error, path);
        content->size -= wanted - (size_t)got;
        if ((size_t)got < wanted)
            return true;
    }
}

bool input_file_read(const char *path, FileBytes *read, Error *error) {
    struct stat status;
    Buffer content = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool ok = ((file >= 0 && fstat(file, &status) == 0) || fail_reading(error, path)) &&
              (S_ISREG(status.st_mode) ||
               fail(error, ERROR_INPUT, "cannot read %s: it is not a plain file", path)) &&
              read_to_end(file, (size_t)status.st_size, path, &content, error);
    close_quietly(&file);
    if (!ok)
        buffer_free(&content);
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add(&hasher, content.bytes, content.size);
    *read = (FileBytes){content.bytes, content.size, hasher_finish(&hasher)};
    return ok;
}
