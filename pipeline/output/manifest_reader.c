#include "pipeline/output/manifest_reader.h"

#include "pipeline/base/json_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static bool bad_line(const ManifestReader *reader, const char *what, Error *error) {
    return fail(error, ERROR_INPUT, "%s:%zu: %s", reader->name, reader->line_number, what);
}

/* Passes over blank lines, a byte-order mark and Windows line ends. */
static bool read_object(ManifestReader *reader, Error *error) {
    json_decref(reader->json);
    reader->json = NULL;
    for (ssize_t length = 0; length == 0;) {
        errno = 0;
        length = getline(&reader->line, &reader->line_room, reader->file);
        error->kind = ERROR_NONE;
        if (length < 0 || ferror(reader->file))
            return errno && fail_system(error, "cannot read %s", reader->name);
        while (length > 0 && (uint8_t)reader->line[length - 1] <= ' ')
            reader->line[--length] = 0;
        reader->line_number++;
    }
    json_error_t fault;
    reader->json = json_loads(reader->line + (has_prefix(reader->line, "\xef\xbb\xbf") ? 3 : 0), 0, &fault);
    if (json_memory_failed())
        return fail_memory(error);
    return json_is_object(reader->json) || bad_line(reader, "this line is not a JSON object", error);
}

static bool get_count(const json_t *object, const char *key, uint64_t *count) {
    const json_t *value = json_object_get(object, key);
    bool ok = json_is_integer(value) && json_integer_value(value) >= 0;
    *count = ok ? (uint64_t)json_integer_value(value) : 0;
    return ok;
}

static bool get_hex(const json_t *object, const char *key, uint8_t *bytes, size_t nbytes) {
    const char *text = json_string_value(json_object_get(object, key));
    return text && parse_hex(text, bytes, nbytes);
}

static uint64_t get_recipe(const json_t *object, const char *key) {
    uint8_t bytes[8];
    uint64_t recipe = 0;
    for (size_t i = get_hex(object, key, bytes, sizeof bytes) ? 0 : sizeof bytes; i < sizeof bytes; i++)
        recipe = recipe << 8 | bytes[i];
    return recipe;
}

bool manifest_open(ManifestReader *reader, int file, const char *folder, const char *name, Error *error) {
    *reader = (ManifestReader){.file = file < 0 ? NULL : fdopen(file, "r")};
    int code = errno;
    snprintf(reader->name, sizeof reader->name, "%s/%s", folder, name);
    if (!reader->file) {
        close_quietly(&file);
        errno = code;
        error_set_system(error, "cannot read %s", reader->name);
        error->kind = code == ENOMEM ? ERROR_SYSTEM : ERROR_INPUT;
        return false;
    }
    if (!read_object(reader, error))
        return error->kind == ERROR_NONE && bad_line(reader, "the manifest is empty", error);
    ManifestHeader *header = &reader->header;
    uint64_t format = 0;
    if (get_count(reader->json, "format", &format) && format > MANIFEST_FORMAT)
        return fail(error, ERROR_SYSTEM, "%s has a format that is too new for this render", reader->name);
    if (format != MANIFEST_FORMAT ||
        !get_hex(reader->json, "job", header->job.bytes, sizeof header->job.bytes))
        return bad_line(reader, "a manifest's first line needs \"format\": 1 and the \"job\" digest", error);
    get_count(reader->json, "items", &header->item_count);
    get_count(reader->json, "shard", &header->shard.number);
    get_count(reader->json, "shards", &header->shard.count);
    get_count(reader->json, "encoder", &header->encoder);
    get_count(reader->json, "failed", &header->failed_count);
    header->has_end = json_object_get(reader->json, "has_end") != NULL;
    return true;
}

bool manifest_next(ManifestReader *reader, ManifestEntry *entry, Error *error) {
    if (!read_object(reader, error))
        return false;
    const json_t *json = reader->json;
    if (reader->header.has_end && has_prefix(reader->line, PART_END_OPENING))
        return false;
    *entry = (ManifestEntry){.path = json_string_value(json_object_get(json, "path")),
                             .recipe = get_recipe(json, "recipe"),
                             .into = json_string_value(json_object_get(json, "into")),
                             .into_recipe = get_recipe(json, "into_recipe"),
                             .into_sum = get_recipe(json, "into_sum"),
                             .partial = json_is_true(json_object_get(json, "partial"))};
    if (!entry->path || !get_count(json, "bytes", &entry->nbytes) ||
        !get_count(json, "index", &entry->index) ||
        !get_hex(json, "sha256", entry->sha256.bytes, sizeof entry->sha256.bytes))
        return bad_line(reader, "an entry needs a path, bytes, sha256 and index", error);
    get_count(json, "level", &entry->zlib_level);
    if (get_count(json, "items", &entry->count))
        entry->kind = ENTRY_ARCHIVE;
    else if (get_count(json, "lines", &entry->count))
        entry->kind = ENTRY_LINES;
    else if (get_count(json, "gathered", &entry->count))
        entry->kind = ENTRY_GATHERED;
    Error cause;
    bool safe = entry->into ? path_check_inside(entry->path, NOWHERE, &cause) &&
                                  path_check_output(entry->into, NOWHERE, &cause)
                            : path_check_output(entry->path, NOWHERE, &cause);
    if (entry->into && !reader->header.shard.count)
        return bad_line(reader, "only a shard's part can have \"into\"", error);
    return safe || bad_line(reader, cause.text, error);
}

void manifest_close(ManifestReader *reader) {
    if (reader->file)
        fclose(reader->file);
    free(reader->line);
    json_decref(reader->json);
    *reader = (ManifestReader){0};
}

/* A link or a pipe counts as no manifest. One that cannot be read just now must not be taken for none. */
static bool open_own(ManifestReader *reader, const Folder *folder, int parent, const char *name,
                     const char *shown, Error *error) {
    int file = open_plain_file(parent, name);
    bool unreadable = file < 0 && errno != ENOENT && errno != ELOOP && errno != EINVAL;
    bool ok = manifest_open(reader, file, folder->path, shown, error);
    if (unreadable)
        error->kind = ERROR_SYSTEM;
    return ok;
}

bool manifest_open_last(ManifestReader *reader, const Folder *folder, bool *retired, Error *error) {
    bool opened = open_own(reader, folder, folder->root, MANIFEST_NAME, MANIFEST_NAME, error);
    *retired = !reader->file && error->kind == ERROR_INPUT;
    if (!*retired)
        return opened;
    return open_own(reader, folder, folder->state, RETIRED_NAME, STATE_FOLDER_NAME "/" RETIRED_NAME, error);
}

/* Reads beside the stream, which stays where it is. */
static bool check_part_end(const ManifestReader *reader, Error *error) {
    enum { HEX_AT = sizeof PART_END_OPENING - 1, HEX_LENGTH = 2 * sizeof(Digest) };
    char block[1 << 14];
    const off_t end_nbytes = HEX_AT + HEX_LENGTH + sizeof PART_END_CLOSING - 1;
    int file = fileno(reader->file);
    struct stat status;
    ssize_t got = fstat(file, &status) == 0 ? 1 : -1;
    off_t at = 0;
    Hasher hasher;
    hasher_start(&hasher);
    for (; got > 0 && at < status.st_size - end_nbytes; at += MAX(got, 0)) {
        got = pread(file, block, MIN(sizeof block, (size_t)(status.st_size - end_nbytes - at)), at);
        hasher_add(&hasher, block, (size_t)MAX(got, 0));
    }
    if (got < 0 || (got = pread(file, block, (size_t)end_nbytes, at)) < 0)
        return fail_system(error, "cannot read %s", reader->name);
    block[HEX_AT + HEX_LENGTH] = 0;
    Digest found = hasher_finish(&hasher);
    Digest stored;
    bool ends = got == end_nbytes && has_prefix(block, PART_END_OPENING) &&
                parse_hex(block + HEX_AT, stored.bytes, sizeof stored.bytes);
    bool intact = ends && digest_equal(&stored, &found);
    return intact || (!ends && !reader->header.has_end) ||
           fail(error, ERROR_INPUT, "%s is damaged", reader->name);
}

bool manifest_open_part(ManifestReader *reader, const Folder *folder, Shard shard, Error *error) {
    return open_own(reader, folder, folder->state, part_name(shard).text,
                    tagged_name(STATE_FOLDER_NAME "/" PART_PREFIX, shard).text, error) &&
           check_part_end(reader, error);
}

bool manifest_open_previous(ManifestReader *reader, const Folder *folder, bool *retired, Error *error) {
    *retired = false;
    if (!folder->shard.count)
        return manifest_open_last(reader, folder, retired, error);
    if (manifest_open_part(reader, folder, folder->shard, error))
        return true;
    manifest_close(reader);
    return error->kind == ERROR_INPUT && manifest_open_last(reader, folder, retired, error);
}

bool manifest_open_in(ManifestReader *reader, const char *folder, Error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MANIFEST_NAME, folder);
    bool ok =
        manifest_open(reader, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), folder, MANIFEST_NAME, error);
    snprintf(path, sizeof path, "%s/" STATE_FOLDER_NAME, folder);
    if (!ok && !reader->file && access(path, F_OK) == 0)
        error_append(error, "; finish the run, or after --shard, render merge");
    return ok;
}
