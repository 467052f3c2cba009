/* manifest.jsonl and SHA256SUMS; see docs/output-folder.md for the format. */
#pragma once

#include "pipeline/output/out_file.h"

#include <stdio.h>

enum { MANIFEST_FORMAT = 1 };

typedef struct {
    Digest job;
    uint64_t item_count;
    Shard shard;           /* of a part in the state folder */
    uint64_t failed_count; /* of a part */
    uint64_t encoder;      /* as read */
} ManifestHeader;

typedef enum { ENTRY_FILE, ENTRY_ARCHIVE, ENTRY_LINES } EntryKind;

typedef struct {
    EntryKind kind;
    const char *path;
    uint64_t nbytes;
    Digest sha256;
    uint64_t index, count; /* an archive's items, or a .jsonl file's lines */
    uint64_t recipe;
    const char *params; /* JSON, for writing; NULL for none */
    /* A shard's part of a .jsonl file says what the merge should make of it. */
    const char *into;
    uint64_t into_recipe, zlib_level;
} ManifestEntry;

typedef struct {
    FILE *file;
    char name[512];
    char *line; /* the last one read, without its end */
    size_t line_room, line_number;
    struct json_t *json; /* of that line; an entry's texts point into it */
    ManifestHeader header;
} ManifestReader;

/* Takes over the descriptor; -1 reports errno. manifest_close follows either way. */
bool manifest_open(ManifestReader *reader, int file, const char *folder, const char *name, Error *error);
/* False at the end, where the error's kind is ERROR_NONE, and on a bad line, which may be passed over. */
bool manifest_next(ManifestReader *reader, ManifestEntry *entry, Error *error);
void manifest_close(ManifestReader *reader);

/* Zeroed at first. */
typedef struct {
    OutFile manifest, sums;
    bool has_sums;
    Buffer text;
} ManifestWriter;

void put_sums_line(Buffer *text, const ManifestEntry *entry);
/* A part has no SHA256SUMS. */
bool manifest_writer_start(ManifestWriter *writer, Folder *folder, const ManifestHeader *header,
                           Error *error);
/* `line` is the entry as an older manifest had it, or NULL. */
bool manifest_writer_add(ManifestWriter *writer, const ManifestEntry *entry, const char *line, Error *error);
bool manifest_writer_close(ManifestWriter *writer, Error *error);
/* Gives the files their names. What they vouch for must be on disk by now. */
bool manifest_writer_install(ManifestWriter *writer, Error *error);
void manifest_writer_free(ManifestWriter *writer);

/* Takes the folder's manifest out of force before files that it lists are replaced. */
bool manifest_retire(const Folder *folder, Error *error);
ShortName part_name(Shard shard);
/* Fails unless new files can take the places of the manifest, SHA256SUMS and the shard's part. */
bool manifest_check_replaceable(const Folder *folder, Error *error);
/* Opens the manifest in force, or else the retired one. ERROR_INPUT if there is none, or it is damaged. */
bool manifest_open_last(ManifestReader *reader, const Folder *folder, bool *retired, Error *error);
bool manifest_open_part(ManifestReader *reader, const Folder *folder, Shard shard, Error *error);
/* The manifest of a folder that is only being read. */
bool manifest_open_in(ManifestReader *reader, const char *folder, Error *error);
