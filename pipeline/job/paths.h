/* The rules for an output's path, and the names that a run keeps for itself. */
#pragma once

#include "pipeline/base/arena.h"
#include "pipeline/base/error.h"

#define SUMS_NAME "SHA256SUMS"
#define MANIFEST_NAME "manifest.jsonl"
#define STATE_FOLDER_NAME ".render"

/* Without ./ and doubled slashes. NULL when memory runs out. */
const char *path_tidy(const char *path, Arena *arena);
/* Passes only a tidy path that stays inside a folder. */
bool path_check_inside(const char *path, Position at, Error *error);
/* And that is not one of ours. */
bool path_check_output(const char *path, Position at, Error *error);
