#include "pipeline/output/tidy.h"

#include <fcntl.h>
#include <unistd.h>

/* The tags of one prefix that are kept: those with this count of shards, where 0 stands for "all". */
typedef struct {
    const char *prefix;
    uint64_t shard_count;
} Kept;

static void clear_work_folder(int work) {
    remove_named(work, TEMP_PREFIX);
    remove_named(work, STAGED_PREFIX);
    remove_named(work, JOURNAL_PREFIX);
}

static void remove_unless_kept(void *context, int parent, const char *name) {
    const Kept *kept = context;
    Shard shard;
    if (!parse_tag(name + strlen(kept->prefix), &shard) || shard.count == kept->shard_count)
        return;
    int work = open_subfolder(parent, name);
    clear_work_folder(work);
    unlinkat(parent, name, work < 0 ? 0 : AT_REMOVEDIR);
    close_quietly(&work);
}

static void remove_other_splits(const Folder *folder, const char *prefix, uint64_t shard_count) {
    for_each_name(folder->state, prefix, remove_unless_kept, &(Kept){prefix, shard_count});
}

void drop_other_parts(const Folder *folder) {
    remove_other_splits(folder, PART_PREFIX, folder->shard.count);
}

/* Only for a holder of the whole lock. */
static void tidy_whole_folder(const Folder *folder, uint64_t shard_count) {
    static const char *const PREFIXES[] = {PART_PREFIX, LINES_PART_PREFIX, STAMPS_PREFIX, WORK_PREFIX};
    unlinkat(folder->state, RETIRED_NAME, 0);
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        remove_other_splits(folder, PREFIXES[i], shard_count);
}

/* A shard leaves other splits' stamps and journals, from which its fellows will learn what is done. */
void tidy_after_run(const Folder *folder) {
    if (folder->shard.count)
        drop_other_parts(folder);
    else
        tidy_whole_folder(folder, 0);
    clear_work_folder(folder->work);
}

void tidy_after_merge(const Folder *folder, uint64_t shard_count) {
    tidy_whole_folder(folder, shard_count);
}
