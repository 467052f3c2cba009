/* POSIX tar with zero times and owners. A long name or a size of 8 GiB takes a pax header. */
#pragma once

#include "pipeline/base/io.h"

/* The member's bytes go between these two. */
bool tar_begin_member(Writer out, const char *path, uint64_t nbytes, Error *error);
bool tar_end_member(Writer out, uint64_t nbytes, Error *error);
bool tar_finish(Writer out, Error *error);

typedef struct {
    char path[2048];
    uint64_t offset, nbytes; /* of its content */
} TarMember;

/* Reads the member after `member`, which is zeroed at first. False at the end, or where the archive is
 * damaged. */
bool tar_next_member(int file, TarMember *member);
/* Whether the archive's closing zeros follow that member, which tells its end from damage or a read error. */
bool tar_ends_after(int file, const TarMember *member);
