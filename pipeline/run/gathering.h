/* The files that gather items: .jsonl, COCO, .y4m. A sink has one for each value of the outer axes in its
 * path.
 *
 * Before the items, gathered_files_find learns which files are wanted. Workers then make the entries along
 * with the items' own files, and hand them in, a claim or an archive at a time. They are written in the order
 * of the items, and a file is published once its last item has passed. A shard writes a file that reaches
 * beyond it as a part, for `merge` to join. */
#pragma once

#include "pipeline/run/state.h"

/* gathered_files.c */
/* Sets `run->gathered`, and notes the files that are intact. */
bool gathered_files_find(Run *run, Error *error);
/* Whether this pass over the items writes the file. */
bool gathered_is_wanted(const Run *run, const GatheredFile *file);
/* What an item adds to its file's `recipe_sum`. A sum lets threads and shards add theirs in any order. */
uint64_t gathered_item_term(const GatheredFile *file, const Item *item);
Record gathered_record(const Run *run, const GatheredFile *file, uint64_t entry_count);
/* Frames do not say whose they are, so a video cannot be spliced. This recipe, which matches no run's, marks
 * one that holds just what --only named. */
uint64_t excerpt_recipe(const Record *record);
void gathered_describe(const Run *run, const GatheredFile *file, ManifestEntry *entry);

/* gathering.c: one pass over the items. */
/* Leaves `run->gathering` NULL if the pass writes no such file. */
bool gathering_start(Run *run, Error *error);
bool gathering_wants(const Run *run, uint32_t sink, uint64_t index);
/* Adds an entry to those that a worker will hand in, and empties `entry`. */
bool gathering_add(Run *run, const Item *item, uint32_t sink, Buffer *entry, Spool *entries, Error *error);
/* Each ticket from 0 up must come once. `end` is the place in the selection after these items. */
void gathering_hand_in(Run *run, uint64_t ticket, Spool *entries, uint64_t end);
void gathering_end(Run *run);
