/* A stamp is a digest of a file's inode, size and times. While it stays the same, so has the file. */
#pragma once

#include "pipeline/base/portable.h"

#include <sys/stat.h>

enum {
    STAMP_NONE,
    STAMP_TOO_NEW, /* the file could still change without moving its times, which are whole seconds */
};

uint64_t stamp_from_status(const struct stat *status);
/* STAMP_NONE if there is no plain file of that name. */
uint64_t stamp_of(int parent, const char *name);
/* Ties a stamp to what is stored beside it, so that damage to either makes it match no file. Tying it
 * again to the same unties it. */
uint64_t stamp_tie(uint64_t stamp, const void *facts, size_t nbytes);

static inline bool stamps_match(uint64_t stored, uint64_t found) {
    return stored == found && stored > STAMP_TOO_NEW;
}
