#include "pipeline/inspect/look_diff.h"

#include "pipeline/base/text.h"
#include "pipeline/inspect/listing.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAIRS_AT_ONCE = 256 };

typedef struct {
    const Listed *sides[2]; /* one may be NULL */
} Pair;

typedef struct {
    FileDiff diff;
    bool differs;
    Error error;
} Outcome;

typedef struct {
    Listing sides[2];
    DiffRules rules;
    Buffer pairs;
    size_t first_pair; /* of the round */
    Outcome *outcomes;
} Look;

/* 0 for a file that is no image. */
static size_t stem_length(const char *path) {
    FileFormat file = {0};
    Error ignored;
    const char *dot = strrchr(path, '.');
    if (file_format_from_path(path, NOWHERE, &file, &ignored) && format_spec(file.kind)->is_picture)
        dot = file.gzip ? memrchr(path, '.', (size_t)(dot - path)) : dot;
    else if (!dot || !(same_word(dot, ".jpg") || same_word(dot, ".jpeg")))
        return 0;
    return (size_t)(dot - path) + 1;
}

static int compare_stems(const Listed *a, const Listed *b) {
    size_t a_length = stem_length(a->path) ? stem_length(a->path) : strlen(a->path) + 1;
    size_t b_length = stem_length(b->path) ? stem_length(b->path) : strlen(b->path) + 1;
    int order = memcmp(a->path, b->path, MIN(a_length, b_length));
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_files(const void *a, const void *b) {
    int order = compare_stems(a, b);
    return order ? order : strcmp(((const Listed *)a)->path, ((const Listed *)b)->path);
}

/* A manifest that was copied along with the set no longer has the names of converted files. */
static bool list_side(Listing *side, Error *error) {
    if (!listing_open(side, error))
        return false;
    bool all_present = true;
    for (size_t i = 0; i < BUFFER_COUNT(&side->files, Listed); i++)
        all_present = all_present && BUFFER_ITEMS(&side->files, Listed)[i].present;
    if (!(all_present || listing_walk(side, error)) || !listing_open_archives(side, error))
        return false;
    qsort(side->files.bytes, BUFFER_COUNT(&side->files, Listed), sizeof(Listed), compare_files);
    return true;
}

/* Among files with one stem, each goes with its namesake, or else with the other side's first. */
static void pair_stem(Look *look, const Listed *const *first, const Listed *const *end) {
    for (const Listed *a = first[0], *b = first[1]; a < end[0] || b < end[1];) {
        int order = a < end[0] && b < end[1] ? strcmp(a->path, b->path) : (b < end[1]) - (a < end[0]);
        Pair pair = {{first[0] < end[0] ? first[0] : NULL, first[1] < end[1] ? first[1] : NULL}};
        if (order <= 0)
            pair.sides[0] = a++;
        if (order >= 0)
            pair.sides[1] = b++;
        const Pair *pairs = BUFFER_ITEMS(&look->pairs, Pair);
        bool is_new = true;
        for (size_t i = BUFFER_COUNT(&look->pairs, Pair);
             is_new && i-- > 0 && pairs[i].sides[0] && pairs[i].sides[0] >= first[0];)
            is_new = memcmp(&pairs[i], &pair, sizeof pair) != 0;
        if (is_new)
            buffer_append(&look->pairs, &pair, sizeof pair);
    }
}

/* Returns how many files are left out, as no images and on one side only. */
static uint64_t pair_files(Look *look) {
    const Listed *first[2];
    const Listed *last[2];
    uint64_t left_out = 0;
    for (int side = 0; side < 2; side++) {
        first[side] = BUFFER_ITEMS(&look->sides[side].files, Listed);
        last[side] = first[side] + BUFFER_COUNT(&look->sides[side].files, Listed);
    }
    while (first[0] < last[0] || first[1] < last[1]) {
        bool a_leads = first[1] == last[1] || (first[0] < last[0] && compare_stems(first[0], first[1]) <= 0);
        const Listed *lead = first[!a_leads];
        const Listed *end[2] = {first[0], first[1]};
        for (int side = 0; side < 2; side++)
            while (end[side] < last[side] && compare_stems(end[side], lead) == 0)
                end[side]++;
        if (stem_length(lead->path) || (first[0] < end[0] && first[1] < end[1]))
            pair_stem(look, first, end);
        else
            left_out++;
        memcpy(first, end, sizeof first);
    }
    return left_out;
}

static bool compare_images(const Look *look, Pair pair, DiffMap *map, ImageDiff *diff, Error *error) {
    PictureReader *readers[2] = {0};
    char names[2][PATH_MAX];
    for (int side = 0; side < 2 && (!side || readers[0]); side++) {
        const Listed *file = pair.sides[side];
        snprintf(names[side], sizeof names[side], "%s/%s", look->sides[side].folder, file->path);
        int descriptor = listing_open_file(&look->sides[side], file, error);
        if (descriptor >= 0)
            readers[side] = picture_open_file(descriptor, file->archive ? file->nbytes : TO_END_OF_FILE,
                                              names[side], error);
    }
    return diff_pictures(readers[0], readers[1], look->rules, map, diff, error);
}

static void compare_pair(void *context, size_t turn) {
    const Look *look = context;
    Pair pair = BUFFER_ITEMS(&look->pairs, Pair)[look->first_pair + turn];
    const Listed *a = pair.sides[0];
    const Listed *b = pair.sides[1];
    Outcome *outcome = &look->outcomes[turn];
    FileDiff *diff = &outcome->diff;
    *diff =
        (FileDiff){pair.sides[!a]->path, a != NULL, b != NULL, a ? a->params : NULL, b ? b->params : NULL};
    outcome->differs = true;
    outcome->error.kind = ERROR_NONE;
    if (!a || !b)
        return;
    Digest digests[2];
    if (stem_length(a->path)) {
        diff->has_pixels = compare_images(look, pair, NULL, &diff->pixels, &outcome->error);
        outcome->differs = !diff->has_pixels || !diff_passes(&diff->pixels, look->rules);
    } else if (listing_digest(&look->sides[0], a, &digests[0], &outcome->error) &&
               listing_digest(&look->sides[1], b, &digests[1], &outcome->error)) {
        outcome->differs = !digest_equal(&digests[0], &digests[1]);
    }
}

/* Returns the pair of lowest PSNR, or one with no sides. */
static Pair compare_pairs(Look *look, const FolderComparison *comparison, FolderTotals *totals) {
    Pair worst = {0};
    totals->file_count = BUFFER_COUNT(&look->pairs, Pair);
    for (; look->first_pair < totals->file_count; look->first_pair += PAIRS_AT_ONCE) {
        size_t count = MIN(totals->file_count - look->first_pair, (size_t)PAIRS_AT_ONCE);
        pool_for(comparison->pool, count, compare_pair, look);
        for (size_t i = 0; i < count; i++) {
            const Outcome *outcome = &look->outcomes[i];
            const ImageDiff *pixels = &outcome->diff.pixels;
            if (outcome->error.kind != ERROR_NONE) {
                report_error(comparison->reporter, &outcome->error);
                totals->unreadable_count++;
            }
            if (outcome->differs)
                comparison->note(comparison->context, &outcome->diff);
            if (outcome->diff.has_pixels && pixels->same_size &&
                (!worst.sides[0] || diff_psnr(pixels) < totals->lowest_psnr)) {
                worst = BUFFER_ITEMS(&look->pairs, Pair)[look->first_pair + i];
                totals->lowest_psnr = diff_psnr(pixels);
                snprintf(totals->lowest_path, sizeof totals->lowest_path, "%s", outcome->diff.path);
            }
        }
    }
    return worst;
}

bool diff_folders_by_look(const FolderComparison *comparison, DiffRules rules, DiffMap *map,
                          FolderTotals *totals, Error *error) {
    Look look = {{{comparison->a, -1}, {comparison->b, -1}},
                 rules,
                 .outcomes = malloc(PAIRS_AT_ONCE * sizeof(Outcome))};
    bool ok = list_side(&look.sides[0], error) && list_side(&look.sides[1], error);
    uint64_t left_out = ok ? pair_files(&look) : 0;
    ok = ok && ((look.outcomes && !look.pairs.failed) || fail_memory(error)) &&
         (look.pairs.size || fail(error, ERROR_INPUT, "neither folder holds a netpbm, PNG or JPEG image"));
    if (ok && left_out)
        report(comparison->reporter, SEVERITY_NOTE, NOWHERE,
               "files that only one folder has, and that are no image that diff reads, are left out: %ju",
               (uintmax_t)left_out);
    Pair worst = ok ? compare_pairs(&look, comparison, totals) : (Pair){0};
    ImageDiff diff;
    ok = ok && (!map || !worst.sides[0] || compare_images(&look, worst, map, &diff, error));
    listing_free(&look.sides[0]);
    listing_free(&look.sides[1]);
    buffer_free(&look.pairs);
    free(look.outcomes);
    return ok;
}
