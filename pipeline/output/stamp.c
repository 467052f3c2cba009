#include "pipeline/output/stamp.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>

/* FAT counts in two seconds, and a file server's clock may be a little behind ours. */
enum { WHOLE_SECONDS_MARGIN = 3 };

static uint64_t mix_words(uint64_t mixed, const void *words, size_t nbytes) {
    for (size_t at = 0; at < nbytes; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const uint8_t *)words + at, sizeof word);
        mixed = (mixed ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        mixed ^= mixed >> 29;
    }
    return MAX(mixed, (uint64_t)STAMP_TOO_NEW + 1);
}

uint64_t stamp_from_status(const struct stat *status) {
    if (!status->st_ctim.tv_nsec && time(NULL) - status->st_ctim.tv_sec < WHOLE_SECONDS_MARGIN)
        return STAMP_TOO_NEW;
    uint64_t parts[] = {status->st_ino, (uint64_t)status->st_size,
                        (uint64_t)status->st_mtim.tv_sec << 30 ^ (uint64_t)status->st_mtim.tv_nsec,
                        (uint64_t)status->st_ctim.tv_sec << 30 ^ (uint64_t)status->st_ctim.tv_nsec};
    return mix_words(0, parts, sizeof parts);
}

uint64_t stamp_of(int parent, const char *name) {
    struct stat status;
    bool plain = fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode);
    return plain ? stamp_from_status(&status) : STAMP_NONE;
}

uint64_t stamp_tie(uint64_t stamp, const void *facts, size_t nbytes) {
    return stamp > STAMP_TOO_NEW ? MAX(stamp ^ mix_words(nbytes, facts, nbytes), (uint64_t)STAMP_TOO_NEW + 1)
                                 : stamp;
}
