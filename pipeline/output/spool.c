#include "pipeline/output/spool.h"

#include "pipeline/output/out_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_HELD_NBYTES MIB(8)

static int create_nameless(Folder *folder) {
    if (folder) {
        ShortName name;
        int file = create_temp(folder, &name);
        if (file >= 0)
            unlinkat(folder->work, name.text, 0);
        return file;
    }
    const char *temp_folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/render-XXXXXX", temp_folder && *temp_folder ? temp_folder : "/tmp");
    int file = mkstemp(path);
    if (file >= 0)
        unlink(path);
    return file;
}

static bool spill_failed(const Spool *spool, Error *error) {
    return fail_system(error, "cannot keep a temporary file in %s",
                       spool->folder ? spool->folder->path : "TMPDIR");
}

static bool write_bytes(void *context, const void *bytes, size_t nbytes, Error *error) {
    Spool *spool = context;
    if (spool->held.size && spool->held.size + nbytes > MAX_HELD_NBYTES) {
        if (!spool->is_open)
            spool->descriptor = create_nameless(spool->folder);
        spool->is_open = spool->descriptor >= 0;
        if (!spool->is_open || !write_fully(spool->descriptor, spool->held.bytes, spool->held.size))
            return spill_failed(spool, error);
        spool->spilled_nbytes += spool->held.size;
        buffer_clear(&spool->held);
    }
    return writer_put(writer_to_buffer(&spool->held), bytes, nbytes, error);
}

Writer spool_writer(Spool *spool) {
    return (Writer){write_bytes, spool};
}

uint64_t spool_nbytes(const Spool *spool) {
    return spool->spilled_nbytes + spool->held.size;
}

const uint8_t *spool_read(const Spool *spool, uint64_t offset, size_t nbytes, Buffer *scratch, Error *error) {
    if (offset >= spool->spilled_nbytes)
        return spool->held.bytes + (offset - spool->spilled_nbytes);
    size_t spilled = MIN(nbytes, spool->spilled_nbytes - offset);
    buffer_clear(scratch);
    uint8_t *bytes = buffer_extend(scratch, nbytes);
    bool ok = (bytes || fail_memory(error)) &&
              ((lseek(spool->descriptor, (off_t)offset, SEEK_SET) >= 0 &&
                read_fully(spool->descriptor, bytes, spilled) == (ssize_t)spilled) ||
               spill_failed(spool, error));
    if (ok)
        memcpy(bytes + spilled, spool->held.bytes, nbytes - spilled);
    return ok ? bytes : NULL;
}

bool spool_drain(Spool *spool, Writer out, Error *error) {
    bool ok = !spool->is_open || lseek(spool->descriptor, 0, SEEK_SET) == 0 || spill_failed(spool, error);
    ok = ok && (!spool->is_open || copy_file(spool->descriptor, "a temporary file", out, error)) &&
         writer_put_buffer(out, &spool->held, error);
    spool_clear(spool);
    return ok;
}

void spool_clear(Spool *spool) {
    if (spool->is_open)
        close_quietly(&spool->descriptor);
    spool->is_open = false;
    spool->spilled_nbytes = 0;
    buffer_clear(&spool->held);
}

void spool_free(Spool *spool) {
    spool_clear(spool);
    buffer_free(&spool->held);
}
