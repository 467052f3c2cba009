/* The files of a folder that is to be compared: those of its manifest, or all of them if it has none. */
#pragma once

#include "pipeline/base/arena.h"
#include "pipeline/base/buffer.h"
#include "pipeline/base/sha256.h"

typedef struct {
    const char *path;
    const char *params; /* a JSON object, or NULL */
    Digest sha256;      /* as the manifest has it */
    bool present;
    /* Of a member of an archive. */
    const char *archive;
    uint64_t offset, nbytes;
} Listed;

/* Zeroed at first, but for `folder`, and `root`, which is -1. */
typedef struct {
    const char *folder;
    int root;
    Buffer files; /* of Listed */
    Arena arena;
} Listing;

/* listing_free follows either way. */
bool listing_open(Listing *listing, Error *error);
/* Lists what is there in place of what the manifest has. */
bool listing_walk(Listing *listing, Error *error);
/* Lists each archive's members in its place. */
bool listing_open_archives(Listing *listing, Error *error);
/* At the file's first byte, following links. -1 with the error set. */
int listing_open_file(const Listing *listing, const Listed *file, Error *error);
bool listing_digest(const Listing *listing, const Listed *file, Digest *digest, Error *error);
void listing_free(Listing *listing);
