/* The output folder. Everything goes through open descriptors and follows no link, so nothing can lead
 * outside. */
#pragma once

#include "pipeline/base/io.h"
#include "pipeline/item/selection.h"
#include "pipeline/job/paths.h"

#include <stdatomic.h>
#include <sys/stat.h>

/* Names in the state folder. Most end in a run's tag: "all", or "3-of-8" for a shard. */
#define WORK_PREFIX "work-"
#define STAMPS_PREFIX "stamps-"
#define PART_PREFIX "shard-"
#define LINES_PART_PREFIX "lines-"
#define LEFTOVERS_PREFIX "leftovers-"
#define RETIRED_NAME "retired.jsonl"
/* And in a work folder. */
#define TEMP_PREFIX "temp-"
#define STAGED_PREFIX "staged-"
#define JOURNAL_PREFIX "journal-"

typedef struct {
    char text[80];
} ShortName;

typedef struct {
    const char *path;
    Shard shard;
    int root, state, work, lock;
    atomic_uint_fast64_t temp_count;
    atomic_uint_fast64_t open_file_count;
    atomic_bool cannot_link; /* unnamed files do not work here */
    uint64_t max_open_files; /* that may stay open between writes */
    bool was_empty;          /* when it was locked, but for the state folder */
    bool is_locked;          /* false where the file system has no locks */
} Folder;

/* Makes the folder if need be, and locks the shard's part of it. folder_close follows either way. */
bool folder_open(Folder *folder, const char *path, Shard shard, Error *error);
void folder_warn_if_unlocked(const Folder *folder, const Reporter *reporter);
/* Whether a.png and A.png are one file there. */
bool folder_ignores_case(const Folder *folder);
void folder_close(Folder *folder);
/* One sync for everything written so far. */
bool folder_sync(const Folder *folder, Error *error);

ShortName tagged_name(const char *prefix, Shard shard);
/* Of a shard's own manifest. */
ShortName part_name(Shard shard);
/* Returns the text after the tag, or NULL if there is no tag. */
const char *parse_tag(const char *text, Shard *shard);

/* The folder that was last asked for, since files come in runs. Zeroed at first. */
typedef struct {
    Buffer path;
    int descriptor;
    bool open;
} ParentCache;

/* Opens the folder that holds `path`, and points `name` at the last part. -1 on an error; without `create`,
 * a missing folder gives -1 with ERROR_NONE. */
int open_parent(const Folder *folder, ParentCache *cache, const char *path, bool create, const char **name,
                Error *error);
void parent_cache_free(ParentCache *cache);
/* Fails if a rename could not give a file this name. Asked early, so that a commit does not stop half way. */
bool check_replaceable(const Folder *folder, int parent, const char *name, const char *path, Error *error);

/* For reading; refuses links and anything but a plain file. Sets errno on failure. */
int open_plain_file(int parent, const char *name);
/* Whether that errno says that no such file is there, rather than that it could not be opened. */
bool is_no_plain_file(int code);
int open_subfolder(int parent, const char *name);

typedef void NameVisitor(void *context, int parent, const char *name);
/* Sets errno and returns false if the folder cannot be read to its end. */
bool for_each_name(int parent, const char *prefix, NameVisitor *visit, void *context);
void remove_named(int parent, const char *prefix);
