#include "pipeline/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

ssize_t read_fully(int file, void *bytes, size_t nbytes) {
    size_t done = 0;
    while (done < nbytes) {
        ssize_t got = read(file, (uint8_t *)bytes + done, nbytes - done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += (size_t)MAX(got, 0);
    }
    return (ssize_t)done;
}

static bool write_from(int file, const uint8_t *bytes, size_t nbytes, const uint64_t *offset) {
    for (size_t done = 0; done < nbytes;) {
        ssize_t put = offset ? pwrite(file, bytes + done, nbytes - done, (off_t)(*offset + done))
                             : write(file, bytes + done, nbytes - done);
        if (put < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(put, 0);
    }
    return true;
}

bool write_fully(int file, const void *bytes, size_t nbytes) {
    return write_from(file, bytes, nbytes, NULL);
}

bool write_fully_at(int file, const void *bytes, size_t nbytes, uint64_t offset) {
    return write_from(file, bytes, nbytes, &offset);
}

bool write_parts_fully(int file, Parts parts) {
    for (size_t next = 0; next < parts.count;) {
        size_t end = MIN(parts.count, next + IOV_MAX);
        ssize_t put = writev(file, parts.items + next, (int)(end - next));
        if (put < 0 && errno != EINTR)
            return false;
        size_t done = (size_t)MAX(put, 0);
        for (; next < end && done >= parts.items[next].iov_len; next++)
            done -= parts.items[next].iov_len;
        if (next == end)
            continue;
        struct iovec cut = parts.items[next++];
        if (!write_fully(file, (const uint8_t *)cut.iov_base + done, cut.iov_len - done))
            return false;
    }
    return true;
}

void close_quietly(int *file) {
    int code = errno;
    if (*file >= 0)
        close(*file);
    *file = -1;
    errno = code;
}

void error_set_reading(Error *error, const char *path) {
    int code = errno;
    error_set_system(error, "cannot read %s", path);
    if (code == ENOENT || code == ENOTDIR || code == EISDIR || code == EACCES || code == ELOOP ||
        code == ENAMETOOLONG)
        error->kind = ERROR_INPUT;
}

bool writer_put_buffer(Writer writer, Buffer *buffer, Error *error) {
    bool ok = buffer->failed ? fail_memory(error) : writer_put(writer, buffer->bytes, buffer->size, error);
    buffer_clear(buffer);
    return ok;
}

static bool append_to_buffer(void *context, const void *bytes, size_t nbytes, Error *error) {
    Buffer *buffer = context;
    buffer_append(buffer, bytes, nbytes);
    return !buffer->failed || fail_memory(error);
}

Writer writer_to_buffer(Buffer *buffer) {
    return (Writer){append_to_buffer, buffer};
}

uint64_t file_identity(int parent, const char *name) {
    struct stat status;
    uint64_t key = fstatat(parent, name, &status, 0) == 0
                       ? (status.st_ino ^ status.st_dev << 40) * UINT64_C(0x9e3779b97f4a7c15)
                       : 0;
    return key ^ key >> 32;
}

bool copy_file(int file, const char *name, Writer out, Error *error) {
    uint8_t block[1 << 17];
    ssize_t got;
    while ((got = read_fully(file, block, sizeof block)) > 0)
        if (!writer_put(out, block, (size_t)got, error))
            return false;
    return got == 0 || fail_system(error, "cannot read %s", name);
}

bool save_file(const char *path, const Buffer *content, Error *error) {
    char temp[PATH_MAX + 32];
    snprintf(temp, sizeof temp, "%s.%ld.tmp", path, (long)getpid());
    int file = open(temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return fail_system(error, "cannot write %s", path);
    bool written = write_fully(file, content->bytes, content->size);
    bool ok = (close(file) == 0 && written && rename(temp, path) == 0) ||
              fail_system(error, "cannot write %s", path);
    if (!ok)
        unlink(temp);
    return ok;
}
