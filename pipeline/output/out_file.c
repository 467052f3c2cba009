#include "pipeline/output/out_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Small enough that the write finds in the cache what the hash has just read. */
enum { STEP_NBYTES = 256 * 1024, HELD_NBYTES = 128 * 1024 };
/* Making a file under one name and renaming it takes the locks of two folders, for which many threads queue.
 * So after this many, a small file is made without a name, and linked in. */
enum { MANY_FILES = 256 };

int create_temp(Folder *folder, ShortName *name) {
    snprintf(name->text, sizeof name->text, TEMP_PREFIX "%" PRIuFAST64, folder->temp_count++);
    return openat(folder->work, name->text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static bool cannot_write(const OutFile *file, Error *error) {
    return fail_system(error, "cannot write %s/%s", file->folder->path, file->path);
}

static bool take_descriptor(OutFile *file, int descriptor, Error *error) {
    file->descriptor = descriptor;
    file->is_open = descriptor >= 0;
    file->folder->open_file_count += file->is_open;
    return file->is_open || cannot_write(file, error);
}

static bool close_descriptor(OutFile *file) {
    if (!file->is_open)
        return true;
    file->is_open = false;
    file->folder->open_file_count--;
    return close(file->descriptor) == 0;
}

/* An item in bands writes to all its sinks in turn, and they may be more than a process can keep open. */
static bool close_if_crowded(OutFile *file, Error *error) {
    return file->folder->open_file_count <= file->folder->max_open_files || close_descriptor(file) ||
           cannot_write(file, error);
}

static bool reopen(OutFile *file, Error *error) {
    int flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
    return file->is_open || take_descriptor(file, openat(file->folder->work, file->temp.text, flags), error);
}

static bool start_temp(OutFile *file, Error *error) {
    file->in_memory = false;
    file->has_temp = take_descriptor(file, create_temp(file->folder, &file->temp), error);
    return file->has_temp && close_if_crowded(file, error);
}

bool out_file_start(OutFile *file, Folder *folder, const char *path, Error *error) {
    out_file_drop(file);
    *file = (OutFile){.folder = folder, .path = path, .held = file->held};
    buffer_clear(&file->held);
    hasher_start(&file->hasher);
    file->in_memory = folder && folder->temp_count >= MANY_FILES && !folder->cannot_link;
    return !folder || file->in_memory || start_temp(file, error);
}

static bool write_out(OutFile *file, const uint8_t *bytes, size_t nbytes, bool hashes, Error *error) {
    if ((file->in_memory && !start_temp(file, error)) || (file->folder && !reopen(file, error)))
        return false;
    for (size_t done = 0; done < nbytes; done += STEP_NBYTES) {
        size_t step = MIN(nbytes - done, STEP_NBYTES);
        if (hashes)
            hasher_add(&file->hasher, bytes + done, step);
        if (file->folder && !write_fully(file->descriptor, bytes + done, step))
            return cannot_write(file, error);
    }
    return !file->folder || close_if_crowded(file, error);
}

static bool write_through(void *context, const void *bytes, size_t nbytes, Error *error) {
    return write_out(context, bytes, nbytes, true, error);
}

static bool flush(OutFile *file, Error *error) {
    return writer_put_buffer((Writer){write_through, file}, &file->held, error);
}

static bool write_bytes(void *context, const void *bytes, size_t nbytes, Error *error) {
    OutFile *file = context;
    file->nbytes += nbytes;
    if (nbytes >= HELD_NBYTES / 2)
        return flush(file, error) && write_through(file, bytes, nbytes, error);
    buffer_append(&file->held, bytes, nbytes);
    return file->held.size < HELD_NBYTES || flush(file, error);
}

Writer out_file_writer(OutFile *file) {
    return (Writer){write_bytes, file};
}

bool out_file_write_unhashed(OutFile *file, const Buffer *bytes, Error *error) {
    file->nbytes += bytes->size;
    return (!file->held.size || flush(file, error)) &&
           write_out(file, bytes->bytes, bytes->size, false, error);
}

void out_file_set_whole(OutFile *file, Parts parts, const Hasher *hasher) {
    file->whole = parts;
    file->hasher = *hasher;
    for (size_t i = 0; i < parts.count; i++)
        file->nbytes += parts.items[i].iov_len;
}

Digest out_file_digest_so_far(const OutFile *file) {
    Hasher hasher = file->hasher;
    hasher_add(&hasher, file->held.bytes, file->held.size);
    return hasher_finish(&hasher);
}

bool out_file_close(OutFile *file, Error *error) {
    if ((file->in_memory && !start_temp(file, error)) || !flush(file, error))
        return false;
    if (file->folder && file->whole.count &&
        !(reopen(file, error) &&
          (write_parts_fully(file->descriptor, file->whole) || cannot_write(file, error))))
        return false;
    file->digest = hasher_finish(&file->hasher);
    return close_descriptor(file) || cannot_write(file, error);
}

bool out_file_finish(OutFile *file, Error *error) {
    if (!file->in_memory || file->held.failed)
        return out_file_close(file, error);
    file->digest = out_file_digest_so_far(file);
    return true;
}

/* False on any fault, which the usual way then meets and reports. */
static bool link_in(OutFile *file, int parent, const char *name) {
    int unnamed = openat(file->folder->work, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", unnamed);
    bool linked = unnamed >= 0 && write_fully(unnamed, file->held.bytes, file->held.size) &&
                  write_parts_fully(unnamed, file->whole) &&
                  linkat(AT_FDCWD, link, parent, name, AT_SYMLINK_FOLLOW) == 0;
    if (!linked && errno != EEXIST)
        file->folder->cannot_link = true;
    if (unnamed >= 0 && close(unnamed) != 0 && linked) {
        unlinkat(parent, name, 0);
        return false;
    }
    return linked;
}

bool out_file_move(OutFile *file, int parent, const char *name, Error *error) {
    if (file->in_memory && link_in(file, parent, name))
        return true;
    if (file->in_memory && !out_file_close(file, error))
        return false;
    file->has_temp = renameat(file->folder->work, file->temp.text, parent, name) != 0;
    return !file->has_temp || cannot_write(file, error);
}

void out_file_drop(OutFile *file) {
    close_descriptor(file);
    if (file->has_temp)
        unlinkat(file->folder->work, file->temp.text, 0);
    file->has_temp = false;
}

void out_file_free(OutFile *file) {
    out_file_drop(file);
    buffer_free(&file->held);
}
