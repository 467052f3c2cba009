#include "pipeline/reader/inputs.h"

#include "pipeline/base/arena.h"
#include "pipeline/base/io.h"
#include "pipeline/reader/input_file.h"
#include "pipeline/reader/picture.h"

#include <fcntl.h>
#include <isa-l/crc64.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define USUAL_BUDGET MIB(512)
enum { MAX_WARNINGS = 8, MAX_KEPT_PER_CONTENT = 16 };

/* A file's bytes, or something made of them. */
typedef struct Kept {
    struct Content *content;
    struct Kept *next;          /* of the same content */
    struct Kept *older, *newer; /* among those that no log holds */
    const InputDecoder *decoder;
    uint64_t variant;
    void *made; /* NULL while its first holder makes it */
    size_t nbytes;
    atomic_uint holder_count;
} Kept;

/* What all files with the same bytes share. */
typedef struct Content {
    Digest digest;
    Format format; /* zeroed until it is asked for */
    Kept *kept;
} Content;

struct InputFile {
    const char *path;
    Position at;
    Content *content; /* NULL until it has been read */
    bool is_being_read;
};

typedef struct {
    uint64_t key;
    void *target;
    uint32_t section;
} Link;

struct InputCache {
    pthread_mutex_t lock; /* never held while reading or decoding */
    pthread_cond_t progressed;
    const char *job_path;
    Arena arena;
    KeyTable files, contents, topics; /* of Link */
    Kept *oldest, *newest;
    size_t nbytes, budget;
    Buffer warnings; /* of Error */
};

static const InputDecoder BYTES = {NULL, free};

InputCache *input_cache_create(const char *job_path) {
    InputCache *cache = malloc(sizeof *cache);
    if (!cache)
        return NULL;
    KeyTable links = {.record_nbytes = sizeof(Link)};
    *cache = (InputCache){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .files = links,
                          .contents = links,         .topics = links,          .budget = USUAL_BUDGET};
    cache->job_path = arena_text(&cache->arena, job_path, strlen(job_path));
    if (cache->job_path)
        return cache;
    input_cache_destroy(cache);
    return NULL;
}

bool input_cache_identify(InputCache *cache, KeyTable *identities) {
    bool ok = true;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&cache->files.records, Link); i++) {
        const InputFile *file = BUFFER_ITEMS(&cache->files.records, Link)[i].target;
        ok = !file || key_table_put(identities, file_identity(AT_FDCWD, file->path));
    }
    pthread_mutex_unlock(&cache->lock);
    return ok;
}

/* The functions from here to `keep` need the lock. */
static void leave_queue(InputCache *cache, Kept *kept) {
    *(kept->older ? &kept->older->newer : &cache->oldest) = kept->newer;
    *(kept->newer ? &kept->newer->older : &cache->newest) = kept->older;
    kept->older = kept->newer = NULL;
}

static void forget(InputCache *cache, Kept *kept) {
    Kept **link = &kept->content->kept;
    while (*link != kept)
        link = &(*link)->next;
    *link = kept->next;
    cache->nbytes -= kept->nbytes;
    if (kept->made)
        kept->decoder->free(kept->made);
    free(kept);
}

static void drop_down_to(InputCache *cache, size_t nbytes) {
    Kept *kept = cache->oldest;
    for (Kept *newer; kept && (cache->nbytes > nbytes || !nbytes); kept = newer) {
        newer = kept->newer;
        forget(cache, kept);
    }
    cache->oldest = kept;
    *(kept ? &kept->older : &cache->newest) = NULL;
}

/* The caller then sees to the budget. */
static void let_go(InputCache *cache, Kept *kept) {
    if (!kept || --kept->holder_count)
        return;
    kept->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = kept;
    cache->newest = kept;
}

/* Variants that differ from item to item would make the list long. */
static Kept *find_kept(InputCache *cache, Content *content, const InputDecoder *decoder, uint64_t variant) {
    uint32_t count = 0;
    for (Kept *kept = content->kept, *next; kept; kept = next) {
        next = kept->next;
        if (kept->decoder == decoder && kept->variant == variant)
            return kept;
        if (++count > MAX_KEPT_PER_CONTENT && !kept->holder_count) {
            leave_queue(cache, kept);
            forget(cache, kept);
        }
    }
    return NULL;
}

/* If nothing is made yet, the caller must make it and call `keep`. NULL when memory runs out. */
static Kept *hold(InputCache *cache, Content *content, const InputDecoder *decoder, uint64_t variant) {
    Kept *kept;
    while ((kept = find_kept(cache, content, decoder, variant)) && !kept->made)
        pthread_cond_wait(&cache->progressed, &cache->lock);
    if (kept) {
        if (!kept->holder_count++)
            leave_queue(cache, kept);
        return kept;
    }
    kept = malloc(sizeof *kept);
    if (kept) {
        *kept = (Kept){content, content->kept, .decoder = decoder, .variant = variant, .holder_count = 1};
        content->kept = kept;
    }
    return kept;
}

/* A failure is not kept, since it may pass. */
static Kept *keep(InputCache *cache, Kept *kept, void *made, size_t nbytes) {
    pthread_cond_broadcast(&cache->progressed);
    if (!made) {
        forget(cache, kept);
        return NULL;
    }
    kept->made = made;
    kept->nbytes = nbytes;
    cache->nbytes += nbytes;
    drop_down_to(cache, cache->budget);
    return kept;
}

void input_cache_destroy(InputCache *cache) {
    if (!cache)
        return;
    drop_down_to(cache, 0);
    key_table_free(&cache->files);
    key_table_free(&cache->contents);
    key_table_free(&cache->topics);
    buffer_free(&cache->warnings);
    arena_free(&cache->arena);
    free(cache);
}

void input_cache_set_budget(InputCache *cache, size_t nbytes) {
    pthread_mutex_lock(&cache->lock);
    cache->budget = nbytes;
    drop_down_to(cache, nbytes);
    pthread_mutex_unlock(&cache->lock);
}

void input_cache_report(InputCache *cache, const Reporter *reporter) {
    pthread_mutex_lock(&cache->lock);
    Buffer warnings = cache->warnings;
    cache->warnings = (Buffer){0};
    pthread_mutex_unlock(&cache->lock);
    for (size_t i = 0; i < BUFFER_COUNT(&warnings, Error); i++)
        reporter->receive(reporter->context, SEVERITY_WARNING, &BUFFER_ITEMS(&warnings, Error)[i]);
    buffer_free(&warnings);
}

void input_warn(InputLog *log, uint64_t topic, Position at, const char *format, ...) {
    InputCache *cache = log->cache;
    pthread_mutex_lock(&cache->lock);
    size_t count = BUFFER_COUNT(&cache->topics.records, Link);
    bool is_new = count < MAX_WARNINGS && !key_table_find(&cache->topics, topic) &&
                  key_table_put(&cache->topics, topic);
    Error *warning = is_new ? buffer_extend(&cache->warnings, sizeof *warning) : NULL;
    if (warning) {
        va_list arguments;
        va_start(arguments, format);
        error_set_list(warning, ERROR_INPUT, at, format, arguments);
        va_end(arguments);
        error_append(warning, "%s", count + 1 == MAX_WARNINGS ? " (further inputs get no warning)" : "");
    }
    pthread_mutex_unlock(&cache->lock);
}

static Kept *hold_locked(InputCache *cache, const InputFile *file, const InputDecoder *decoder,
                         uint64_t variant, Error *error) {
    pthread_mutex_lock(&cache->lock);
    Kept *kept = hold(cache, file->content, decoder, variant);
    pthread_mutex_unlock(&cache->lock);
    if (!kept)
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
    return kept;
}

static Kept *keep_locked(InputCache *cache, Kept *kept, void *made, size_t nbytes) {
    pthread_mutex_lock(&cache->lock);
    kept = keep(cache, kept, made, nbytes);
    pthread_mutex_unlock(&cache->lock);
    return kept;
}

static Kept *hold_bytes(InputCache *cache, const InputFile *file, Error *error) {
    Kept *kept = hold_locked(cache, file, &BYTES, 0, error);
    if (!kept || kept->made)
        return kept;
    FileBytes read = {0};
    if (input_file_read(file->path, &read, error) && !digest_equal(&read.digest, &file->content->digest)) {
        error_set(error, ERROR_INPUT, NOWHERE,
                  "%s has changed since the job first read it; start the job again", file->path);
        free(read.bytes);
        read.bytes = NULL;
    }
    return keep_locked(cache, kept, read.bytes, read.nbytes);
}

/* With the lock. Takes over the bytes. */
static bool adopt_bytes(InputLog *log, InputFile *file, FileBytes read) {
    InputCache *cache = log->cache;
    uint64_t key = digest_key(&read.digest);
    Link *link;
    while ((link = key_table_put(&cache->contents, key)) && link->target &&
           !digest_equal(&((Content *)link->target)->digest, &read.digest))
        key++;
    if (link && !link->target)
        link->target = arena_copy(&cache->arena, &(Content){.digest = read.digest}, sizeof(Content));
    Content *content = link ? link->target : NULL;
    Kept *kept = content ? hold(cache, content, &BYTES, 0) : NULL;
    if (kept && !kept->made)
        keep(cache, kept, read.bytes, read.nbytes);
    else
        free(read.bytes);
    let_go(cache, log->unused_bytes);
    drop_down_to(cache, cache->budget);
    log->unused_bytes = kept;
    file->content = kept ? content : NULL;
    return kept != NULL;
}

/* With the lock. NULL when memory runs out. */
static InputFile *find_file(InputCache *cache, uint64_t key, const char *path, Position at) {
    Link *link = key_table_put(&cache->files, key);
    if (link && !link->target) {
        InputFile file = {input_file_path(cache->job_path, path, &cache->arena), at};
        link->target = file.path ? arena_copy(&cache->arena, &file, sizeof file) : NULL;
    }
    return link ? link->target : NULL;
}

static InputFile *open_shared(InputLog *log, uint64_t key, const char *path, Position at, Error *error) {
    InputCache *cache = log->cache;
    pthread_mutex_lock(&cache->lock);
    InputFile *file = find_file(cache, key, path, at);
    while (file && file->is_being_read)
        pthread_cond_wait(&cache->progressed, &cache->lock);
    bool ok = file || fail_memory(error);
    if (ok && !file->content) {
        FileBytes read;
        file->is_being_read = true;
        pthread_mutex_unlock(&cache->lock);
        ok = input_file_read(file->path, &read, error);
        pthread_mutex_lock(&cache->lock);
        ok = ok && (adopt_bytes(log, file, read) || fail_memory(error));
        file->is_being_read = false;
        pthread_cond_broadcast(&cache->progressed);
    }
    pthread_mutex_unlock(&cache->lock);
    return ok ? file : NULL;
}

static void *blame(Position at, Error *error) {
    error->at = at;
    return NULL;
}

static void *out_of_memory(Error *error) {
    error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
    return NULL;
}

const InputFile *input_open(InputLog *log, const char *path, Position at, Error *error) {
    /* Each of an item's shapes may name a file, so this hash is the quicker one. */
    uint64_t key = crc64_ecma_refl(0, (const uint8_t *)path, strlen(path));
    log->opened.record_nbytes = sizeof(Link);
    Link *link = key_table_put(&log->opened, key);
    if (!link)
        return out_of_memory(error);
    if (link->target && link->section == log->section)
        return link->target;
    if (!link->target)
        link->target = open_shared(log, text_key(path), path, at, error);
    if (!link->target)
        return blame(at, error);
    link->section = log->section;
    buffer_append(&log->digests, input_digest(link->target), sizeof(Digest));
    return log->digests.failed ? out_of_memory(error) : link->target;
}

const char *input_path(const InputFile *file) {
    return file->path;
}

const Digest *input_digest(const InputFile *file) {
    return &file->content->digest;
}

bool input_format(InputLog *log, const InputFile *file, Format *format, Error *error) {
    InputCache *cache = log->cache;
    pthread_mutex_lock(&cache->lock);
    *format = file->content->format;
    pthread_mutex_unlock(&cache->lock);
    if (format->width)
        return true;
    Kept *bytes = hold_bytes(cache, file, error);
    PictureReader *reader = bytes ? picture_open_memory(bytes->made, bytes->nbytes, file->path, error) : NULL;
    if (reader)
        *format = picture_format(reader);
    picture_close(reader);
    pthread_mutex_lock(&cache->lock);
    if (format->width)
        file->content->format = *format;
    let_go(cache, bytes);
    drop_down_to(cache, cache->budget);
    pthread_mutex_unlock(&cache->lock);
    return format->width || blame(file->at, error);
}

/* The bytes are seldom wanted again once they are decoded. */
static void drop_bytes(InputLog *log, Kept *bytes) {
    InputCache *cache = log->cache;
    pthread_mutex_lock(&cache->lock);
    if (log->unused_bytes == bytes) {
        log->unused_bytes = NULL;
        bytes->holder_count--;
    }
    if (!--bytes->holder_count)
        forget(cache, bytes);
    pthread_mutex_unlock(&cache->lock);
}

static Kept *hold_decoded(InputLog *log, const InputFile *file, const InputDecoder *decoder, uint64_t variant,
                          Error *error) {
    Kept *kept = hold_locked(log->cache, file, decoder, variant, error);
    if (!kept || kept->made)
        return kept;
    Kept *bytes = hold_bytes(log->cache, file, error);
    if (!bytes)
        return keep_locked(log->cache, kept, NULL, 0);
    Decoding decoding = {file->path, bytes->made, bytes->nbytes, variant};
    void *made = decoder->make(&decoding, error);
    drop_bytes(log, bytes);
    if (made && decoding.warning.kind != ERROR_NONE)
        input_warn(log, text_key(decoding.warning.text), file->at, "%s", decoding.warning.text);
    return keep_locked(log->cache, kept, made, decoding.made_nbytes);
}

static const Kept *hold_in_log(InputLog *log, const InputFile *file, const InputDecoder *decoder,
                               uint64_t variant, Error *error) {
    uint64_t key = variant;
    const void *parts[] = {file->content, decoder};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        key = (key ^ (uintptr_t)parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
        key ^= key >> 29;
    }
    log->held.record_nbytes = sizeof(Link);
    Link *link;
    for (; (link = key_table_put(&log->held, key)) && link->target; key++) {
        const Kept *kept = link->target;
        if (kept->content == file->content && kept->decoder == decoder && kept->variant == variant)
            return kept;
    }
    if (!link)
        return out_of_memory(error);
    Kept *kept = decoder == &BYTES ? hold_bytes(log->cache, file, error)
                                   : hold_decoded(log, file, decoder, variant, error);
    link->target = kept;
    log->held_nbytes += kept && kept->holder_count == 1 ? kept->nbytes : 0;
    return kept ? kept : blame(file->at, error);
}

const void *input_decode(InputLog *log, const InputFile *file, const InputDecoder *decoder, uint64_t variant,
                         Error *error) {
    const Kept *kept = hold_in_log(log, file, decoder, variant, error);
    return kept ? kept->made : NULL;
}

const uint8_t *input_bytes(InputLog *log, const InputFile *file, size_t *nbytes, Error *error) {
    const Kept *kept = hold_in_log(log, file, &BYTES, 0, error);
    *nbytes = kept ? kept->nbytes : 0;
    return kept ? kept->made : NULL;
}

uint32_t input_log_start_section(InputLog *log) {
    log->section++;
    return (uint32_t)BUFFER_COUNT(&log->digests, Digest);
}

void input_log_release(InputLog *log) {
    if (!log->held.records.size && !log->unused_bytes)
        return;
    pthread_mutex_lock(&log->cache->lock);
    let_go(log->cache, log->unused_bytes);
    for (size_t i = 0; i < BUFFER_COUNT(&log->held.records, Link); i++)
        let_go(log->cache, BUFFER_ITEMS(&log->held.records, Link)[i].target);
    drop_down_to(log->cache, log->cache->budget);
    pthread_mutex_unlock(&log->cache->lock);
    key_table_clear(&log->held);
    log->unused_bytes = NULL;
    log->held_nbytes = 0;
}

void input_log_clear(InputLog *log) {
    input_log_release(log);
    key_table_clear(&log->opened);
    buffer_clear(&log->digests);
}

void input_log_free(InputLog *log) {
    input_log_release(log);
    key_table_free(&log->opened);
    key_table_free(&log->held);
    buffer_free(&log->digests);
}
