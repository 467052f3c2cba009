/* manifest.jsonl and SHA256SUMS; see docs/output-folder.md for the format. */
#pragma once

#include "pipeline/base/sha256.h"
#include "pipeline/output/folder.h"

enum { MANIFEST_FORMAT = 1 };

typedef struct {
    Digest job;
    uint64_t item_count;
    uint64_t encoder;
    Shard shard;           /* of a part in the state folder */
    uint64_t failed_count; /* of a part */
    bool has_end;          /* of a part, as read */
} ManifestHeader;

/* The last two gather items; they differ only in the name of their count. */
typedef enum { ENTRY_FILE, ENTRY_ARCHIVE, ENTRY_LINES, ENTRY_GATHERED } EntryKind;

static inline bool entry_gathers(EntryKind kind) {
    return kind == ENTRY_LINES || kind == ENTRY_GATHERED;
}

static inline EntryKind gathered_entry_kind(FileKind file) {
    return format_spec(file)->gather_style == GATHER_LINES ? ENTRY_LINES : ENTRY_GATHERED;
}

typedef struct {
    EntryKind kind;
    const char *path;
    uint64_t nbytes;
    Digest sha256;
    uint64_t index, count; /* of the items in an archive or a gathered file */
    uint64_t recipe;
    const char *params; /* JSON, for writing; NULL for none */
    /* A shard's part of a gathered file says what the merge should make of it. */
    const char *into;
    uint64_t into_recipe, into_sum; /* its recipe is the first, plus each part's second */
    uint64_t zlib_level;
    bool partial; /* some entries are missing, or from an earlier run */
} ManifestEntry;

/* A shard's part ends with a line that holds the SHA-256 of all before it, in hex between these two. */
#define PART_END_OPENING "{\"end\": \""
#define PART_END_CLOSING "\"}\n"
