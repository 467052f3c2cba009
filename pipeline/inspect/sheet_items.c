#include "pipeline/inspect/sheet_items.h"

#include "pipeline/output/manifest_reader.h"
#include "pipeline/output/tar.h"

#include <fcntl.h>
#include <fnmatch.h>

typedef struct {
    const SinkList *list;
    bool for_labels;
    Arena *arena;
    SampledImage *next, *end; /* they are in the manifest's order */
    Arena item_arena;
    SetFile *files; /* of the current item, by sink; those that it lacks have no name */
    size_t next_sink;
    uint64_t index;
    bool out_of_memory;
} Finder;

static SetFile kept(Finder *finder, SetFile file) {
    file.file = arena_text(finder->arena, file.file, strlen(file.file));
    file.name = arena_text(finder->arena, file.name, strlen(file.name));
    finder->out_of_memory |= !file.file || !file.name;
    return file;
}

static void describe(Finder *finder, SampledImage *image, const ListedSink *own) {
    image->is_mask = own->kind == LISTED_MASK;
    image->index = finder->index;
    image->op = own->image;
    for (size_t i = 0; finder->for_labels && i < finder->list->count; i++) {
        const ListedSink *sink = &finder->list->sinks[i];
        SetFile file = finder->files[i];
        if (!file.name || sink->image != own->image)
            continue;
        if (sink->kind == LISTED_IMAGE && image->is_mask && is_picture_path(file.name)) {
            image->picture = kept(finder, file);
            image->is_mask = false;
        } else if (sink->kind == LISTED_MASK && !image->mask.name && is_picture_path(file.name)) {
            image->mask = kept(finder, file);
        } else if (sink->kind > MAX(LISTED_MASK, image->labels_kind)) {
            image->labels = kept(finder, file);
            image->labels_kind = sink->kind;
        }
    }
}

static void finish_item(Finder *finder) {
    for (size_t i = 0; i < finder->list->count; i++) {
        const SetFile *file = &finder->files[i];
        while (file->name && finder->next < finder->end && finder->next->picture.offset == file->offset &&
               strcmp(finder->next->picture.file, file->file) == 0)
            describe(finder, finder->next++, &finder->list->sinks[i]);
    }
    memset(finder->files, 0, finder->list->count * sizeof(SetFile));
    finder->next_sink = 0;
    arena_reset(&finder->item_arena);
}

/* An item's files come in the order of its sinks, though some may be missing. */
static size_t find_sink(const Finder *finder, const char *name) {
    size_t sink = finder->next_sink;
    while (sink < finder->list->count &&
           (finder->list->sinks[sink].gathers || fnmatch(finder->list->sinks[sink].pattern, name, 0) != 0))
        sink++;
    return sink;
}

static void add_file(Finder *finder, SetFile file) {
    size_t sink = find_sink(finder, file.name);
    if (sink == finder->list->count)
        return;
    file.file = arena_text(&finder->item_arena, file.file, strlen(file.file));
    file.name = arena_text(&finder->item_arena, file.name, strlen(file.name));
    if (file.file && file.name)
        finder->files[sink] = file;
    else
        finder->out_of_memory = true;
    finder->next_sink = sink + 1;
}

static void add_archive(Finder *finder, int root, const ManifestEntry *entry) {
    int file = open_plain_file(root, entry->path);
    for (TarMember member = {0}; file >= 0 && tar_next_member(file, &member);) {
        if (find_sink(finder, member.path) == finder->list->count) {
            finish_item(finder);
            finder->index++;
        }
        add_file(finder, (SetFile){entry->path, member.path, member.offset, member.nbytes});
    }
    close_quietly(&file);
    finish_item(finder);
}

static void add_gathered(Finder *finder, const ManifestEntry *entry, Buffer *gathered) {
    const char *path = entry->path;
    for (const ListedSink *sink = finder->list->sinks; sink < finder->list->sinks + finder->list->count;
         sink++) {
        if (!sink->gathers || fnmatch(sink->pattern, path, 0) != 0)
            continue;
        if (sink->kind > LISTED_MASK)
            buffer_append(gathered, &(GatheredLabels){kept(finder, (SetFile){path, path}).file, sink},
                          sizeof(GatheredLabels));
        for (; finder->next < finder->end && strcmp(finder->next->picture.file, path) == 0; finder->next++) {
            finder->next->index = entry->index + finder->next->picture.frame;
            finder->next->op = sink->image;
        }
    }
}

static void walk_manifest(Finder *finder, ManifestReader *reader, const char *folder, Buffer *gathered,
                          Error *error) {
    int root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (ManifestEntry entry; manifest_next(reader, &entry, error);) {
        if (entry.kind != ENTRY_FILE || entry.index != finder->index)
            finish_item(finder);
        finder->index = entry.index;
        if (entry.kind == ENTRY_FILE)
            add_file(finder, (SetFile){entry.path, entry.path, 0, entry.nbytes});
        else if (entry.kind != ENTRY_ARCHIVE)
            add_gathered(finder, &entry, gathered);
        else if (finder->next < finder->end && strcmp(finder->next->picture.file, entry.path) == 0)
            add_archive(finder, root, &entry);
    }
    finish_item(finder);
    close_quietly(&root);
}

static void drop_repeats(Buffer *images) {
    SampledImage *list = BUFFER_ITEMS(images, SampledImage);
    size_t count = 1;
    for (size_t i = 1; i < BUFFER_COUNT(images, SampledImage); i++)
        if (strcmp(list[i].picture.name, list[count - 1].picture.name) != 0)
            list[count++] = list[i];
    images->size = count * sizeof *list;
}

bool identify_images(const char *folder, bool for_labels, Arena *arena, Buffer *images, SinkList *sinks,
                     Buffer *gathered, Error *error) {
    ManifestReader reader;
    bool ok = manifest_open_in(&reader, folder, error);
    *sinks = ok ? sink_list_read(folder, &reader.header.job, arena) : (SinkList){0};
    SampledImage *first = BUFFER_ITEMS(images, SampledImage);
    Finder finder = {sinks,
                     for_labels,
                     arena,
                     first,
                     first + BUFFER_COUNT(images, SampledImage),
                     .files = ARENA_NEW(arena, SetFile, sinks->count)};
    if (sinks->count && finder.files) {
        walk_manifest(&finder, &reader, folder, gathered, error);
        ok = error->kind == ERROR_NONE;
    }
    manifest_close(&reader);
    arena_free(&finder.item_arena);
    if (!ok)
        return false;
    if (finder.out_of_memory || sinks->out_of_memory || !finder.files || gathered->failed)
        return fail_memory(error);
    if (for_labels)
        drop_repeats(images);
    return !for_labels || sinks->count ||
           fail(error, ERROR_INPUT,
                "%s has no labels of objects and no masks that render knows of; run its job again, with a "
                "sink such "
                "as "
                "{path: labels.jsonl, labels: objects}",
                folder);
}
