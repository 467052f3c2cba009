/* Bytes that must wait for their turn: in memory while they are few, then in a nameless file. */
#pragma once

#include "pipeline/output/folder.h"

/* Zeroed at first, but for `folder`. */
typedef struct {
    Folder *folder; /* NULL to spill into the system's temporary folder */
    Buffer held;
    uint64_t spilled_nbytes;
    int descriptor;
    bool is_open;
} Spool;

Writer spool_writer(Spool *spool);
uint64_t spool_nbytes(const Spool *spool);
/* Some of its bytes, in place or else in `scratch`. NULL on an error. */
const uint8_t *spool_read(const Spool *spool, uint64_t offset, size_t nbytes, Buffer *scratch, Error *error);
/* Hands everything to `out` and leaves the spool empty. */
bool spool_drain(Spool *spool, Writer out, Error *error);
void spool_clear(Spool *spool);
void spool_free(Spool *spool);
