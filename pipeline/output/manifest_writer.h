#pragma once

#include "pipeline/output/manifest.h"
#include "pipeline/output/out_file.h"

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
