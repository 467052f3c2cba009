#include "pipeline/inspect/listing.h"

#include "pipeline/base/json_memory.h"
#include "pipeline/output/manifest_reader.h"
#include "pipeline/output/tar.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

static void add_file(Listing *listing, Listed file) {
    const char *params = file.params;
    file.path = arena_text(&listing->arena, file.path, strlen(file.path));
    file.params = params ? arena_text(&listing->arena, params, strlen(params)) : NULL;
    buffer_append(&listing->files, &file, sizeof file);
    listing->files.failed = listing->files.failed || !file.path || (params && !file.params);
}

static bool check_memory(Listing *listing, Error *error) {
    return (!listing->files.failed && buffer_extend(&listing->files, 0)) || fail_memory(error);
}

typedef struct {
    Listing *listing;
    Buffer prefix;
    Error *error;
    bool ok;
} Walk;

static void visit(void *context, int parent, const char *name);

static void walk_folder(Walk *walk, int folder) {
    if (!for_each_name(folder, "", visit, walk) && walk->ok)
        walk->ok = fail_system(walk->error, "cannot read the folder %s/%s", walk->listing->folder,
                               buffer_text(&walk->prefix));
}

static void visit(void *context, int parent, const char *name) {
    Walk *walk = context;
    if (!walk->ok || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
        strcmp(name, STATE_FOLDER_NAME) == 0 || strcmp(name, SUMS_NAME) == 0 ||
        (!walk->prefix.size && strcmp(name, MANIFEST_NAME) == 0))
        return;
    size_t length = walk->prefix.size;
    buffer_puts(&walk->prefix, name);
    int child = open_subfolder(parent, name);
    if (child < 0) {
        add_file(walk->listing, (Listed){buffer_text(&walk->prefix), .present = true});
    } else {
        buffer_putc(&walk->prefix, '/');
        walk_folder(walk, child);
    }
    close_quietly(&child);
    walk->prefix.size = length;
}

bool listing_walk(Listing *listing, Error *error) {
    Walk walk = {listing, .error = error, .ok = true};
    buffer_clear(&listing->files);
    walk_folder(&walk, listing->root);
    listing->files.failed = listing->files.failed || walk.prefix.failed;
    buffer_free(&walk.prefix);
    return walk.ok && check_memory(listing, error);
}

static bool list_from_manifest(Listing *listing, Error *error) {
    ManifestReader reader;
    ManifestEntry entry;
    bool ok = manifest_open_in(&reader, listing->folder, error);
    while (ok && manifest_next(&reader, &entry, error)) {
        char *params = json_dumps(json_object_get(reader.json, "params"), JSON_COMPACT);
        bool absent =
            faccessat(listing->root, entry.path, F_OK, 0) != 0 && (errno == ENOENT || errno == ENOTDIR);
        add_file(listing, (Listed){entry.path, params, entry.sha256, !absent});
        free(params);
    }
    manifest_close(&reader);
    listing->files.failed = listing->files.failed || json_memory_failed();
    return ok && error->kind == ERROR_NONE && check_memory(listing, error);
}

bool listing_open(Listing *listing, Error *error) {
    listing->root = open(listing->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing->root < 0)
        return fail_system(error, "cannot read the folder %s", listing->folder);
    return faccessat(listing->root, MANIFEST_NAME, F_OK, 0) == 0 ? list_from_manifest(listing, error)
                                                                 : listing_walk(listing, error);
}

int listing_open_file(const Listing *listing, const Listed *file, Error *error) {
    const char *path = file->archive ? file->archive : file->path;
    struct stat status;
    int descriptor = openat(listing->root, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &status) != 0 ||
        (file->archive && lseek(descriptor, (off_t)file->offset, SEEK_SET) < 0))
        error_set_system(error, "cannot read %s/%s", listing->folder, path);
    else if (!S_ISREG(status.st_mode))
        error_set(error, ERROR_INPUT, NOWHERE, "cannot compare %s/%s: it is not a plain file",
                  listing->folder, path);
    else
        return descriptor;
    close_quietly(&descriptor);
    return -1;
}

bool listing_digest(const Listing *listing, const Listed *file, Digest *digest, Error *error) {
    uint8_t block[1 << 16];
    int descriptor = listing_open_file(listing, file, error);
    if (descriptor < 0)
        return false;
    Hasher hasher;
    hasher_start(&hasher);
    ssize_t got;
    for (uint64_t left = file->archive ? file->nbytes : UINT64_MAX;
         (got = read_fully(descriptor, block, MIN(left, sizeof block))) > 0; left -= (uint64_t)got)
        hasher_add(&hasher, block, (size_t)got);
    *digest = hasher_finish(&hasher);
    close_quietly(&descriptor);
    return got == 0 || fail_system(error, "cannot read %s/%s", listing->folder, file->path);
}

static bool add_members(Listing *listing, const Listed *archive, Error *error) {
    int file = listing_open_file(listing, archive, error);
    if (file < 0)
        return false;
    TarMember member = {0};
    while (tar_next_member(file, &member))
        if (!member.path[0] || member.path[strlen(member.path) - 1] != '/')
            add_file(listing,
                     (Listed){member.path + (has_prefix(member.path, "./") ? 2 : 0), .present = true,
                              .archive = archive->path, .offset = member.offset, .nbytes = member.nbytes});
    bool whole = tar_ends_after(file, &member);
    close_quietly(&file);
    return whole || fail(error, ERROR_INPUT, "cannot read %s/%s to its end", listing->folder, archive->path);
}

bool listing_open_archives(Listing *listing, Error *error) {
    Buffer files = listing->files;
    listing->files = (Buffer){0};
    bool ok = true;
    for (size_t i = 0; ok && i < BUFFER_COUNT(&files, Listed); i++) {
        const Listed *file = BUFFER_ITEMS(&files, Listed) + i;
        const char *dot = strrchr(file->path, '.');
        if (dot && same_word(dot, ".tar"))
            ok = add_members(listing, file, error);
        else
            buffer_append(&listing->files, file, sizeof *file);
    }
    buffer_free(&files);
    return ok && check_memory(listing, error);
}

void listing_free(Listing *listing) {
    close_quietly(&listing->root);
    buffer_free(&listing->files);
    arena_free(&listing->arena);
}
