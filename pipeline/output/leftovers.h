/* Files that a run wrote and the manifest no longer lists. They are remembered in lists in the state folder,
 * which have the form of a shard's manifest, so that --prune can delete them later. Losing a list loses only
 * that, so no failure to keep one stops a run. */
#pragma once

#include "pipeline/output/manifest_writer.h"

/* Zeroed at first, but for `folder`. */
typedef struct {
    Folder *folder;
    ManifestWriter writer;
    uint64_t count;
    bool failed;
    Error names; /* of the first few */
} Leftovers;

void leftovers_add(Leftovers *leftovers, const ManifestEntry *entry);
/* Before the manifest that listed them goes. */
void leftovers_store(Leftovers *leftovers);
void leftovers_report(const Leftovers *leftovers, const Reporter *reporter);
void leftovers_free(Leftovers *leftovers);

/* Remembers the files of another job's unmerged shards, whose manifests this run will remove. */
void leftovers_keep_parts(const Folder *folder, const Digest *job);
