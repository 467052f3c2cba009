#include "pipeline/output/leftovers.h"

#include "pipeline/output/manifest_reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { MAX_NAMED_LEFTOVERS = 8 };

/* By a digest, so that no list replaces another. */
static ShortName list_name(const Digest *digest, Shard shard) {
    char prefix[32];
    snprintf(prefix, sizeof prefix, LEFTOVERS_PREFIX "%016" PRIx64 "-", digest_key(digest));
    return tagged_name(prefix, shard);
}

void leftovers_add(Leftovers *leftovers, const ManifestEntry *entry) {
    Error ignored;
    ManifestEntry file = {.path = entry->path, .nbytes = entry->nbytes, .sha256 = entry->sha256};
    if (!leftovers->count)
        leftovers->failed = !manifest_writer_start(&leftovers->writer, leftovers->folder,
                                                   &(ManifestHeader){.shard = {0, 1}}, &ignored);
    leftovers->failed = leftovers->failed || !manifest_writer_add(&leftovers->writer, &file, NULL, &ignored);
    if (leftovers->count++ < MAX_NAMED_LEFTOVERS)
        error_append(&leftovers->names, "%s%.100s", leftovers->count > 1 ? ", " : "", entry->path);
}

void leftovers_store(Leftovers *leftovers) {
    OutFile *list = &leftovers->writer.manifest;
    Error ignored;
    if (leftovers->count && !leftovers->failed && manifest_writer_close(&leftovers->writer, &ignored))
        out_file_move(list, leftovers->folder->state, list_name(&list->digest, (Shard){0}).text, &ignored);
}

void leftovers_report(const Leftovers *leftovers, const Reporter *reporter) {
    if (leftovers->count)
        report(
            reporter, SEVERITY_WARNING, NOWHERE,
            "%" PRIu64
            " file%s that the job no longer makes left the manifest, and stay%s on disk until --prune: %s%s",
            leftovers->count, leftovers->count > 1 ? "s" : "", leftovers->count > 1 ? "" : "s",
            leftovers->names.text, leftovers->count > MAX_NAMED_LEFTOVERS ? ", ..." : "");
}

void leftovers_free(Leftovers *leftovers) {
    manifest_writer_free(&leftovers->writer);
}

typedef struct {
    const Folder *folder;
    const Digest *job;
} Keeping;

static void keep_part(void *context, int parent, const char *name) {
    const Keeping *keeping = context;
    Shard own = keeping->folder->shard;
    Shard shard;
    if (!parse_tag(name + strlen(PART_PREFIX), &shard) ||
        (shard.count == own.count && shard.number != own.number))
        return;
    ManifestReader reader;
    Error ignored;
    if (manifest_open_part(&reader, keeping->folder, shard, &ignored) &&
        !digest_equal(&reader.header.job, keeping->job))
        linkat(parent, name, parent, list_name(&reader.header.job, shard).text, 0);
    manifest_close(&reader);
}

void leftovers_keep_parts(const Folder *folder, const Digest *job) {
    for_each_name(folder->state, PART_PREFIX, keep_part, &(Keeping){folder, job});
}
