#include "pipeline/job/listings.h"

#include "pipeline/base/letters.h"
#include "pipeline/reader/file_pattern.h"
#include "pipeline/reader/inputs.h"

#include <pthread.h>
#include <stdlib.h>

struct Listings {
    pthread_mutex_t lock;
    const char *job_path;
    KeyTable known; /* of Listing */
    Arena arena;
};

typedef struct {
    uint64_t key;
    const ValueList *list;
    Digest digest;
} Listing;

/* Appends words that lie in the listings' arena. */
typedef bool Lister(Listings *listings, const ExternalCall *call, const void *source, Buffer *words,
                    Error *error);

Listings *listings_create(const char *job_path) {
    Listings *listings = malloc(sizeof *listings);
    if (!listings)
        return NULL;
    *listings = (Listings){PTHREAD_MUTEX_INITIALIZER, NULL, {.record_nbytes = sizeof(Listing)}, {0}};
    listings->job_path = arena_text(&listings->arena, job_path, strlen(job_path));
    if (listings->job_path)
        return listings;
    free(listings);
    return NULL;
}

void listings_destroy(Listings *listings) {
    if (!listings)
        return;
    key_table_free(&listings->known);
    arena_free(&listings->arena);
    free(listings);
}

const char *text_argument(const ExternalCall *call, int place, Arena *arena, Error *error) {
    Value value = call->arguments[place];
    if (value_spelling(value))
        return value_spelling(value);
    if (!value_is_number(value)) {
        error_set(error, ERROR_INPUT, call->at, "expected text, not %s", value_summary(value).text);
        return NULL;
    }
    Buffer digits = {0};
    buffer_put_number(&digits, value);
    const char *text = digits.failed ? NULL : arena_text(arena, buffer_text(&digits), digits.size);
    buffer_free(&digits);
    if (!text)
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
    return text;
}

static const Listing *make_listing(Listings *listings, const ExternalCall *call, uint64_t key, Lister *lister,
                                   const void *source, Error *error) {
    Buffer words = {0};
    bool ok = lister(listings, call, source, &words, error);
    const ValueList *list =
        ok && !words.failed
            ? list_seal(BUFFER_ITEMS(&words, Value), (uint32_t)BUFFER_COUNT(&words, Value), &listings->arena)
            : NULL;
    buffer_free(&words);
    Listing *listing = list ? key_table_put(&listings->known, key) : NULL;
    if (ok && !listing)
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
    if (listing) {
        Hasher hasher;
        hasher_start(&hasher);
        value_hash(value_of_list(list), &hasher);
        *listing = (Listing){key, list, hasher_finish(&hasher)};
    }
    return listing;
}

static bool find_listing(const ExternalCall *call, uint64_t key, Lister *lister, const void *source,
                         Listing *found, Error *error) {
    Listings *listings = call->context;
    pthread_mutex_lock(&listings->lock);
    const Listing *listing = key_table_find(&listings->known, key);
    if (!listing)
        listing = make_listing(listings, call, key, lister, source, error);
    if (listing)
        *found = *listing;
    pthread_mutex_unlock(&listings->lock);
    return listing != NULL;
}

static bool match_files(Listings *listings, const ExternalCall *call, const void *pattern, Buffer *words,
                        Error *error) {
    PatternMatches matches = {0};
    bool ok = pattern_match(listings->job_path, pattern, MAX_LIST_WEIGHT, &listings->arena, &matches, error);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&matches.paths, const char *); i++)
        buffer_append(words, &(Value){value_of_word(BUFFER_ITEMS(&matches.paths, const char *)[i])},
                      sizeof(Value));
    if (ok && matches.other_case)
        input_warn(call->files, text_key(pattern), call->at,
                   "'%s' leaves out %s, as letter case counts; for both, write as in *.{jpg,JPG}",
                   (const char *)pattern, matches.other_case);
    buffer_free(&matches.paths);
    return ok;
}

bool list_files(const ExternalCall *call, Value *result, Error *error) {
    const char *pattern = text_argument(call, 0, call->arena, error);
    Listing listing;
    if (!pattern || !find_listing(call, text_key(pattern), match_files, pattern, &listing, error))
        return false;
    *result = value_of_list(listing.list);
    /* For the recipe, the listing stands among the files read. */
    buffer_append(&call->files->digests, &listing.digest, sizeof(Digest));
    return !call->files->digests.failed || fail_memory(error);
}

/* The length of a line without the white space at its end, or -1 if it is not UTF-8. */
static ptrdiff_t trimmed_length(const char *line, size_t length) {
    size_t end = 0;
    for (size_t at = 0, nbytes = 0; at < length; at += nbytes) {
        uint32_t code = 0;
        nbytes = letter_decode(line + at, &code);
        if (!nbytes)
            return -1;
        end = code == ' ' || code == '\t' || code == 0xa0 ? end : at + nbytes;
    }
    return (ptrdiff_t)end;
}

static bool split_lines(Listings *listings, const ExternalCall *call, const void *file, Buffer *words,
                        Error *error) {
    static const char MARK[] = "\xef\xbb\xbf";
    size_t nbytes = 0;
    const uint8_t *bytes = input_bytes(call->files, file, &nbytes, error);
    char *text = bytes ? arena_text(&listings->arena, (const char *)bytes, nbytes) : NULL;
    if (!text)
        return bytes && fail_memory(error);
    const char *end = text + nbytes;
    for (size_t number = 1; text < end; number++) {
        /* Files that were joined have a mark further down too. */
        text += has_prefix(text, MARK) ? strlen(MARK) : 0;
        size_t length = strcspn(text, "\r\n");
        ptrdiff_t kept = text[length] || text + length == end ? trimmed_length(text, length) : -1;
        if (kept < 0)
            return fail_at(error, call->at, "line %zu of %s is not UTF-8 text; save the file as UTF-8",
                           number, input_path(file));
        if (kept && BUFFER_COUNT(words, Value) == MAX_LIST_WEIGHT)
            return fail_at(error, call->at, "%s is over the limit of 1 million lines", input_path(file));
        length += has_prefix(text + length, "\r\n") ? 2 : 1;
        text[kept] = 0;
        if (kept)
            buffer_append(words, &(Value){value_of_word(text)}, sizeof(Value));
        text += length;
    }
    return words->size || words->failed ||
           fail_at(error, call->at, "%s has no lines but blank ones", input_path(file));
}

bool list_lines(const ExternalCall *call, Value *result, Error *error) {
    const char *path = text_argument(call, 0, call->arena, error);
    const InputFile *file = path ? input_open(call->files, path, call->at, error) : NULL;
    if (!file)
        return false;
    /* Unlike a pattern's key, even if the file holds just that pattern. */
    uint64_t key = 0;
    memcpy(&key, input_digest(file)->bytes + sizeof key, sizeof key);
    Listing listing;
    if (!find_listing(call, key, split_lines, file, &listing, error))
        return false;
    *result = value_of_list(listing.list);
    return true;
}
