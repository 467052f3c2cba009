#include "pipeline/inspect/folder_diff.h"

#include "pipeline/inspect/listing.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    Listing listing;
    bool any_present;
    atomic_bool failed;
    Error error; /* set by the thread that set `failed` */
} Side;

static void hash_listed(void *context, size_t turn) {
    Side *side = context;
    Listed *file = BUFFER_ITEMS(&side->listing.files, Listed) + turn;
    Error error;
    if (file->present && !side->failed && !listing_digest(&side->listing, file, &file->sha256, &error) &&
        !atomic_exchange(&side->failed, true))
        side->error = error;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const Listed *)a)->path, ((const Listed *)b)->path);
}

static bool list_side(Side *side, Pool *pool, Error *error) {
    if (!listing_open(&side->listing, error))
        return false;
    Listed *files = BUFFER_ITEMS(&side->listing.files, Listed);
    size_t count = BUFFER_COUNT(&side->listing.files, Listed);
    qsort(files, count, sizeof *files, compare_paths);
    for (size_t i = 0; i < count; i++)
        side->any_present = side->any_present || files[i].present;
    pool_for(pool, count, hash_listed, side);
    if (side->failed)
        *error = side->error;
    return !side->failed;
}

static bool counts(const Side *side, const Listed *file) {
    return file && (file->present || !side->any_present);
}

/* A file that is no image, or a damaged one, just has no pixels to tell of. */
static bool look_inside(const Side *sides, const Listed *a_file, const Listed *b_file, FileDiff *diff,
                        Error *error) {
    error->kind = ERROR_NONE;
    if (!a_file->present || !b_file->present)
        return true;
    int a = listing_open_file(&sides[0].listing, a_file, error);
    int b = listing_open_file(&sides[1].listing, b_file, error);
    if (a >= 0 && b >= 0)
        diff->has_pixels = diff_archives(a, b, &diff->archive, &diff->pixels, error);
    if (a >= 0 && b >= 0 && !diff->archive.member_count) {
        PictureReader *first = picture_open_file(a, TO_END_OF_FILE, diff->path, error);
        if (first)
            diff->has_pixels = diff_pictures(first, picture_open_file(b, TO_END_OF_FILE, diff->path, error),
                                             (DiffRules){0}, NULL, &diff->pixels, error);
        else
            close_quietly(&b);
    } else {
        close_quietly(&a);
        close_quietly(&b);
    }
    return error->kind != ERROR_SYSTEM;
}

static bool compare_file(const FolderComparison *comparison, const Side *sides, const char *path,
                         const Listed *a, const Listed *b, Error *error) {
    FileDiff diff = {path, counts(&sides[0], a), counts(&sides[1], b)};
    if (diff.in_a && diff.in_b) {
        if (digest_equal(&a->sha256, &b->sha256))
            return true;
        diff.a_params = a->params;
        diff.b_params = b->params;
        if (!look_inside(sides, a, b, &diff, error))
            return false;
    }
    comparison->note(comparison->context, &diff);
    return true;
}

bool diff_folders(const FolderComparison *comparison, FolderTotals *totals, Error *error) {
    Side sides[2] = {{{comparison->a, -1}}, {{comparison->b, -1}}};
    bool ok = list_side(&sides[0], comparison->pool, error) && list_side(&sides[1], comparison->pool, error);
    size_t a_count = ok ? BUFFER_COUNT(&sides[0].listing.files, Listed) : 0;
    size_t b_count = ok ? BUFFER_COUNT(&sides[1].listing.files, Listed) : 0;
    for (size_t i = 0, j = 0; ok && (i < a_count || j < b_count); totals->file_count++) {
        const Listed *a_files = BUFFER_ITEMS(&sides[0].listing.files, Listed);
        const Listed *b_files = BUFFER_ITEMS(&sides[1].listing.files, Listed);
        int order = i < a_count && j < b_count ? compare_paths(&a_files[i], &b_files[j])
                                               : (j < b_count) - (i < a_count);
        const char *path = order <= 0 ? a_files[i].path : b_files[j].path;
        const Listed *a_file = order <= 0 ? &a_files[i++] : NULL;
        ok = compare_file(comparison, sides, path, a_file, order >= 0 ? &b_files[j++] : NULL, error);
    }
    for (Side *side = sides; side < sides + 2; side++) {
        if (ok && side->listing.files.size && !side->any_present)
            report(comparison->reporter, SEVERITY_NOTE, NOWHERE,
                   "%s holds none of its files, so its manifest stands for them", side->listing.folder);
        listing_free(&side->listing);
    }
    return ok;
}
