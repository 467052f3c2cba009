#pragma once

#include "pipeline/output/manifest.h"

#include <stdio.h>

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

/* Opens the manifest in force, or else the retired one. ERROR_INPUT if there is none, or it is damaged. */
bool manifest_open_last(ManifestReader *reader, const Folder *folder, bool *retired, Error *error);
/* Likewise. */
bool manifest_open_part(ManifestReader *reader, const Folder *folder, Shard shard, Error *error);
/* What a run with --only builds on: the shard's own part if there is one, or else the last manifest. */
bool manifest_open_previous(ManifestReader *reader, const Folder *folder, bool *retired, Error *error);
/* The manifest of a folder that is only being read. */
bool manifest_open_in(ManifestReader *reader, const char *folder, Error *error);
