#include "pipeline/inspect/sheet_sample.h"

#include "pipeline/output/manifest_reader.h"
#include "pipeline/output/tar.h"

#include <fcntl.h>
#include <limits.h>

typedef struct {
    const char *folder, *avoid;
    int root;
    Arena *arena;
    Buffer *images;
    /* An image file weighs 1, and an archive or a video as much as its items. */
    uint64_t total_weight, weight_passed, wanted, picked;
    uint64_t first_index, item_weight; /* of the first item with image files */
} Sampler;

bool is_picture_path(const char *path) {
    FileFormat file = {0};
    Error ignored;
    return file_format_from_path(path, NOWHERE, &file, &ignored) && format_spec(file.kind)->is_picture;
}

static bool add_image(Sampler *sampler, const char *file, const char *name, uint64_t offset, Error *error) {
    SetFile image = {arena_text(sampler->arena, file, strlen(file)),
                     arena_text(sampler->arena, name, strlen(name)), offset};
    buffer_append(sampler->images, &(SampledImage){image}, sizeof(SampledImage));
    return (image.file && image.name && !sampler->images->failed) || fail_memory(error);
}

/* Even steps can fall on the same sink of every item, so where no two picks share an item, the sinks take
 * turns. */
static uint64_t next_pick(const Sampler *sampler) {
    if (sampler->picked == sampler->wanted)
        return UINT64_MAX;
    uint64_t last = sampler->total_weight - 1;
    uint64_t step_count = MAX(sampler->wanted - 1, 1);
    uint64_t place = sampler->picked * last / step_count;
    uint64_t period = sampler->item_weight;
    if (!period || last / step_count < period)
        return place;
    return MIN(place - place % period + sampler->picked % period, last);
}

static bool pick_from_archive(Sampler *sampler, const ManifestEntry *entry, Error *error) {
    int file = open_plain_file(sampler->root, entry->path);
    if (file < 0)
        return fail_system(error, "cannot read %s/%s", sampler->folder, entry->path);
    uint64_t image_count = 0;
    TarMember member = {0};
    while (tar_next_member(file, &member))
        image_count += is_picture_path(member.path);
    bool ok = true;
    member = (TarMember){0};
    for (uint64_t seen = 0; ok && next_pick(sampler) < sampler->weight_passed + entry->count;
         sampler->picked++) {
        uint64_t place = (next_pick(sampler) - sampler->weight_passed) * image_count / entry->count +
                         sampler->picked % MAX(image_count / entry->count, 1);
        while (seen <= place && tar_next_member(file, &member))
            seen += is_picture_path(member.path);
        ok = seen <= place || add_image(sampler, entry->path, member.path, member.offset, error);
    }
    close_quietly(&file);
    return ok;
}

static bool pick_from_video(Sampler *sampler, const ManifestEntry *entry, Error *error) {
    for (; next_pick(sampler) < sampler->weight_passed + entry->count; sampler->picked++) {
        uint64_t frame = next_pick(sampler) - sampler->weight_passed;
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%s #%ju", entry->path, (uintmax_t)frame);
        if (!add_image(sampler, entry->path, name, 0, error))
            return false;
        BUFFER_ITEMS(sampler->images, SampledImage)
        [BUFFER_COUNT(sampler->images, SampledImage) - 1].picture.frame = frame;
    }
    return true;
}

static bool pick_from(Sampler *sampler, const ManifestEntry *entry, Error *error) {
    if (entry->kind != ENTRY_FILE)
        return (entry->kind == ENTRY_ARCHIVE ? pick_from_archive : pick_from_video)(sampler, entry, error);
    sampler->picked++;
    return add_image(sampler, entry->path, entry->path, 0, error);
}

static void weigh_image_file(Sampler *sampler, const ManifestEntry *entry) {
    if (!sampler->item_weight)
        sampler->first_index = entry->index;
    sampler->item_weight += entry->index == sampler->first_index;
}

/* The first pass, with nothing wanted, only weighs. */
static bool pass_over_manifest(Sampler *sampler, Error *error) {
    ManifestReader reader;
    ManifestEntry entry;
    bool ok = manifest_open_in(&reader, sampler->folder, error);
    sampler->weight_passed = 0;
    while (ok && manifest_next(&reader, &entry, error)) {
        uint64_t weight = entry.kind == ENTRY_ARCHIVE || is_picture_path(entry.path);
        weight *= entry.kind == ENTRY_FILE ? 1 : MIN(entry.count, MAX_ITEMS);
        if (!sampler->wanted && weight && entry.kind == ENTRY_FILE)
            weigh_image_file(sampler, &entry);
        if (sampler->avoid && strcmp(entry.path, sampler->avoid) == 0) {
            ok = fail(error, ERROR_INPUT, "the set has its own %s; name the sheet with --out", entry.path);
        } else if (next_pick(sampler) < sampler->weight_passed + weight) {
            ok = pick_from(sampler, &entry, error);
        }
        sampler->weight_passed += weight;
    }
    manifest_close(&reader);
    return ok && error->kind == ERROR_NONE;
}

bool sample_images(const char *folder, uint64_t wanted, const char *avoid, Arena *arena, Buffer *images,
                   Error *error) {
    Sampler sampler = {folder, avoid, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), arena, images};
    bool ok = pass_over_manifest(&sampler, error);
    sampler.total_weight = sampler.weight_passed;
    sampler.wanted = MIN(wanted, sampler.total_weight);
    ok = ok && pass_over_manifest(&sampler, error);
    close_quietly(&sampler.root);
    return ok && (images->size || fail(error, ERROR_SYSTEM, "the manifest of %s lists no image", folder));
}
