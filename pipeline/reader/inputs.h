/* The files that a job reads: pictures, fonts.
 *
 * The job has one InputCache, which all threads share. A file is read when it is first opened, and the digest
 * of those bytes stands for it from then on. What is made of the bytes is kept by that digest, so it is made
 * once, and is dropped, oldest first, when the cache is over its budget. If the bytes are then needed again
 * and the file has changed, that is an error. So pixels and recipes always come from the same bytes.
 *
 * Each item reads through its own InputLog, which lists the files for the recipes, and keeps what it was
 * given in memory until it is released:
 *
 *     const InputFile *file = input_open(log, "bg/sky.jpg", field->at, error);
 *     const Picture *sky = file ? input_picture(log, file, error) : NULL;
 *
 * A function that returns a pointer returns NULL on an error, whose position is where the job first named the
 * file. */
#pragma once

#include "pipeline/base/key_table.h"
#include "pipeline/base/sha256.h"
#include "pipeline/surface/layout.h"

typedef struct InputCache InputCache;
typedef struct InputFile InputFile; /* lasts as long as the cache */

/* Relative paths start at the folder of `job_path`. NULL when memory runs out. */
InputCache *input_cache_create(const char *job_path);
/* Once its logs are freed. */
void input_cache_destroy(InputCache *cache);
/* What logs hold is never dropped, and counts too. */
void input_cache_set_budget(InputCache *cache, size_t nbytes);
/* Passes on the warnings that have come up since the last call. */
void input_cache_report(InputCache *cache, const Reporter *reporter);

/* Adds the file_identity of each file that has been opened to a table of keys. */
bool input_cache_identify(InputCache *cache, KeyTable *identities);

/* Zeroed at first, but for `cache`. For one thread at a time. */
typedef struct InputLog {
    InputCache *cache;
    Buffer digests;     /* of Digest: the files in the order of their first opening in each section */
    size_t held_nbytes; /* of what no other log held first */
    KeyTable opened, held;
    uint32_t section;
    struct Kept *unused_bytes; /* of the last file read, in case they are decoded next */
} InputLog;

/* Files that are opened from now on are listed again. Returns how many are listed so far. */
uint32_t input_log_start_section(InputLog *log);
/* All that the log was given lapses, but its list stays. */
void input_log_release(InputLog *log);
/* Releases, and empties the list. */
void input_log_clear(InputLog *log);
void input_log_free(InputLog *log);

/* `path` is as the job has it. */
const InputFile *input_open(InputLog *log, const char *path, Position at, Error *error);
/* From the working folder, for messages. */
const char *input_path(const InputFile *file);
const Digest *input_digest(const InputFile *file);
/* An image's size and layout, without decoding it. */
bool input_format(InputLog *log, const InputFile *file, Format *format, Error *error);
const uint8_t *input_bytes(InputLog *log, const InputFile *file, size_t *nbytes, Error *error);
/* The job gets one warning for each `topic`, any well-mixed number. */
void input_warn(InputLog *log, uint64_t topic, Position at, const char *format, ...) PRINTF_LIKE(4);

typedef struct {
    const char *path;
    const uint8_t *bytes; /* these lapse after the call */
    size_t nbytes;
    uint64_t variant;
    /* Set by the decoder. */
    size_t made_nbytes;
    Error warning;
} Decoding;

/* Makes something of a file's bytes and a number, and of nothing else. All threads share the result. */
typedef struct {
    void *(*make)(Decoding *decoding, Error *error);
    void (*free)(void *made);
} InputDecoder;

const void *input_decode(InputLog *log, const InputFile *file, const InputDecoder *decoder, uint64_t variant,
                         Error *error);
