#include "pipeline/inspect/folder_diff.h"

#include "pipeline/base/json_memory.h"
#include "pipeline/output/manifest_reader.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *path, *params;
    Digest sha256;
    bool present;
} Listed;

typedef struct {
    const char *folder;
    int root;
    Arena arena;
    Buffer files;  /* of Listed */
    Buffer prefix; /* while walking */
    atomic_bool any_present;
} Listing;

static void add_file(Listing *listing, const char *path, const char *params, Digest sha256) {
    Listed file = {arena_text(&listing->arena, path, strlen(path)),
                   params ? arena_text(&listing->arena, params, strlen(params)) : NULL, sha256, false};
    buffer_append(&listing->files, &file, sizeof file);
    listing->files.failed = listing->files.failed || !file.path || (params && !file.params);
}

static void walk(void *context, int parent, const char *name) {
    Listing *listing = context;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, STATE_FOLDER_NAME) == 0 ||
        strcmp(name, SUMS_NAME) == 0)
        return;
    size_t length = listing->prefix.size;
    buffer_puts(&listing->prefix, name);
    int child = open_subfolder(parent, name);
    if (child < 0)
        add_file(listing, buffer_text(&listing->prefix), NULL, (Digest){{0}});
    buffer_putc(&listing->prefix, '/');
    for_each_name(child, "", walk, listing);
    close_quietly(&child);
    listing->prefix.size = length;
}

static bool list_from_manifest(Listing *listing, Error *error) {
    ManifestReader reader;
    ManifestEntry entry;
    bool ok = manifest_open_in(&reader, listing->folder, error);
    while (ok && manifest_next(&reader, &entry, error)) {
        char *params = json_dumps(json_object_get(reader.json, "params"), JSON_COMPACT);
        add_file(listing, entry.path, params, entry.sha256);
        free(params);
    }
    manifest_close(&reader);
    return ok && error->kind == ERROR_NONE;
}

static void hash_listed(void *context, size_t turn) {
    Listing *listing = context;
    Listed *listed = BUFFER_ITEMS(&listing->files, Listed) + turn;
    int file = open_plain_file(listing->root, listed->path);
    uint64_t nbytes = 0;
    listed->present = file >= 0 && digest_file(file, &listed->sha256, &nbytes);
    if (listed->present)
        listing->any_present = true;
    close_quietly(&file);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const Listed *)a)->path, ((const Listed *)b)->path);
}

static bool list_folder(Listing *listing, Pool *pool, Error *error) {
    listing->root = open(listing->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing->root < 0)
        return fail_system(error, "cannot read the folder %s", listing->folder);
    if (faccessat(listing->root, MANIFEST_NAME, F_OK, 0) != 0)
        for_each_name(listing->root, "", walk, listing);
    else if (!list_from_manifest(listing, error))
        return false;
    if (listing->files.failed || listing->prefix.failed || json_memory_failed() ||
        !buffer_extend(&listing->files, 0))
        return fail_memory(error);
    qsort(listing->files.bytes, BUFFER_COUNT(&listing->files, Listed), sizeof(Listed), compare_paths);
    pool_for(pool, BUFFER_COUNT(&listing->files, Listed), hash_listed, listing);
    return true;
}

static bool counts(const Listing *listing, const Listed *file) {
    return file && (file->present || !listing->any_present);
}

/* A file that is no image, or a damaged one, just has no pixels to tell of. */
static bool look_inside(const Listing *sides, FileDiff *diff, Error *error) {
    int a = open_plain_file(sides[0].root, diff->path);
    int b = open_plain_file(sides[1].root, diff->path);
    error->kind = ERROR_NONE;
    if (a >= 0 && b >= 0)
        diff->has_pixels = diff_archives(a, b, &diff->archive, &diff->pixels, error);
    if (a >= 0 && b >= 0 && !diff->archive.member_count) {
        PictureReader *first = picture_open_file(a, TO_END_OF_FILE, diff->path, error);
        if (first)
            diff->has_pixels = diff_pictures(first, picture_open_file(b, TO_END_OF_FILE, diff->path, error),
                                             &diff->pixels, error);
        else
            close_quietly(&b);
    } else {
        close_quietly(&a);
        close_quietly(&b);
    }
    return error->kind != ERROR_SYSTEM;
}

static bool compare_file(const Listing *sides, const char *path, const Listed *a, const Listed *b,
                         FileDiffNote *note, void *context, Error *error) {
    FileDiff diff = {path, counts(&sides[0], a), counts(&sides[1], b)};
    if (diff.in_a && diff.in_b) {
        if (digest_equal(&a->sha256, &b->sha256))
            return true;
        diff.a_params = a->params;
        diff.b_params = b->params;
        if (!look_inside(sides, &diff, error))
            return false;
    }
    note(context, &diff);
    return true;
}

bool diff_folders(const char *a, const char *b, Pool *pool, FileDiffNote *note, void *context,
                  uint64_t *file_count, const Reporter *reporter, Error *error) {
    Listing sides[2] = {{.folder = a, .root = -1}, {.folder = b, .root = -1}};
    bool ok = list_folder(&sides[0], pool, error) && list_folder(&sides[1], pool, error);
    size_t a_count = ok ? BUFFER_COUNT(&sides[0].files, Listed) : 0;
    size_t b_count = ok ? BUFFER_COUNT(&sides[1].files, Listed) : 0;
    for (size_t i = 0, j = 0; ok && (i < a_count || j < b_count); ++*file_count) {
        const Listed *a_files = BUFFER_ITEMS(&sides[0].files, Listed);
        const Listed *b_files = BUFFER_ITEMS(&sides[1].files, Listed);
        int order = i < a_count && j < b_count ? compare_paths(&a_files[i], &b_files[j])
                                               : (j < b_count) - (i < a_count);
        const char *path = order <= 0 ? a_files[i].path : b_files[j].path;
        const Listed *a_file = order <= 0 ? &a_files[i++] : NULL;
        ok = compare_file(sides, path, a_file, order >= 0 ? &b_files[j++] : NULL, note, context, error);
    }
    for (int side = 0; side < 2; side++) {
        if (ok && sides[side].files.size && !sides[side].any_present)
            report(reporter, SEVERITY_NOTE, NOWHERE,
                   "%s holds none of its files, so its manifest stands for them", sides[side].folder);
        close_quietly(&sides[side].root);
        arena_free(&sides[side].arena);
        buffer_free(&sides[side].files);
        buffer_free(&sides[side].prefix);
    }
    return ok;
}
