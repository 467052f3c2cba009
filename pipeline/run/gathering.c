/* Writes the entries that workers hand in, in the order of their items. */
#include "pipeline/run/gathering.h"

#include "pipeline/output/gathered.h"

#include <stdlib.h>

/* A worker leaves a few entries to whoever writes the earlier ones. With more, it waits and writes them
 * itself. */
#define MAX_LEFT_NBYTES MIB(1)
#define MAX_ALL_LEFT_NBYTES MIB(16)
enum { LEFT_WEIGHT = 16384 }; /* counted for each, to keep their list short */

/* Before each entry in a spool. */
typedef struct {
    uint32_t sink, index;
    uint64_t term, nbytes;
} EntryHead;

/* A sink's files, of which one is written at a time. */
typedef struct {
    Buffer files; /* of GatheredFile *: the wanted ones, in order */
    size_t current;
    bool is_started, has_failed;
    uint32_t first_index;
    uint64_t new_count; /* of its entries, those that this run made */
    GatherWriter writer;
    GatherReader old;
} Series;

typedef struct Left {
    struct Left *next;
    uint64_t ticket, end;
    Spool entries;
} Left;

struct Gathering {
    pthread_mutex_t lock;
    pthread_cond_t moved;
    uint64_t next_ticket;
    Left *left; /* by ticket */
    size_t left_nbytes;
    /* For the holder of the next ticket. */
    ParentCache parent;
    Buffer scratch;
    Series series[]; /* by sink */
};

static GatheredFile *series_file(const Series *series, size_t place) {
    return place < BUFFER_COUNT(&series->files, GatheredFile *)
               ? BUFFER_ITEMS(&series->files, GatheredFile *)[place]
               : NULL;
}

bool gathering_start(Run *run, Error *error) {
    GatheredFile *files = BUFFER_ITEMS(&run->gathered, GatheredFile);
    for (size_t i = 0; i < gathered_count(run); i++) {
        GatheredFile *file = &files[i];
        if (!gathered_is_wanted(run, file))
            continue;
        if (!run->gathering) {
            run->gathering = calloc(1, sizeof(Gathering) + run->job->sink_count * sizeof(Series));
            if (!run->gathering)
                return fail_memory(error);
            *run->gathering = (Gathering){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
        }
        if (!writer_put(writer_to_buffer(&run->gathering->series[file->sink].files), &file,
                        sizeof(GatheredFile *), error))
            return false;
    }
    return true;
}

static const GatheredFile *wanted_file(const Run *run, uint32_t sink, uint64_t index) {
    const Series *series = &run->gathering->series[sink];
    size_t low = 0;
    for (size_t high = BUFFER_COUNT(&series->files, GatheredFile *); high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(series_file(series, middle)->items.first <= index ? &low : &high) = middle;
    }
    const GatheredFile *file = series_file(series, low);
    return file && index >= file->items.first && index < file->items.end ? file : NULL;
}

bool gathering_wants(const Run *run, uint32_t sink, uint64_t index) {
    return run->gathering && wanted_file(run, sink, index);
}

bool gathering_add(Run *run, const Item *item, uint32_t sink, Buffer *entry, Spool *entries, Error *error) {
    const GatheredFile *file = wanted_file(run, sink, item->index);
    EntryHead head = {sink, item->index, file ? gathered_item_term(file, item) : 0, entry->size};
    if (entry->failed)
        return fail_memory(error);
    if (writer_put(spool_writer(entries), &head, sizeof head, error) &&
        writer_put_buffer(spool_writer(entries), entry, error))
        return true;
    /* Half an entry would put all later ones out of step. */
    spool_clear(entries);
    run_abort(run, error);
    return false;
}

static bool start_file(Run *run, Series *series, const GatheredFile *file, Error *error) {
    if (series->is_started)
        return true;
    series->is_started = true;
    FileFormat format = file->format;
    format.gzip = format.gzip && !file->into;
    const char *name = NULL;
    int parent = file->task == GATHER_SPLICED
                     ? open_parent(run->folder, &run->gathering->parent, file->path, true, &name, error)
                     : -1;
    return (file->task != GATHER_SPLICED ||
            (parent >= 0 &&
             gather_reader_open(&series->old, parent, name, file->path, format.kind, error))) &&
           gather_writer_start(&series->writer, run->folder, file->path, format,
                               run->job->sinks[file->sink].opening, run->pool, error);
}

static bool keep_old_before(const Run *run, Series *series, const GatheredFile *file, uint64_t index,
                            Error *error) {
    GatherReader *old = &series->old;
    while (file->task == GATHER_SPLICED && old->index < index) {
        bool stays = old->index >= file->items.first && !selection_has_item(run->selection, old->index);
        if ((stays && !gather_writer_put(&series->writer, old->entry.bytes, old->entry.size, error)) ||
            !gather_reader_next(old, error))
            return false;
    }
    return true;
}

/* Under --keep-going a file is published without its failed items. */
static bool finish_file(Run *run, Series *series, GatheredFile *file, Error *error) {
    uint64_t selected_count = selection_count_in(run->selection, file->items);
    if (run_is_stopping(run) && (series->new_count < selected_count || !selected_count))
        return true;
    if (!start_file(run, series, file, error) ||
        !keep_old_before(run, series, file, file->items.end, error) ||
        !gather_writer_finish(&series->writer, error))
        return false;
    file->is_partial = series->new_count < file->items.end - file->items.first;
    Record record = gathered_record(run, file, series->writer.entry_count);
    /* Frames do not say whose they are, so the manifest tells where --only began. */
    bool has_frames = format_spec(file->format.kind)->gather_style == GATHER_FRAMES;
    if (has_frames && series->new_count)
        record.index = series->first_index;
    if (has_frames && selected_count < file->items.end - file->items.first)
        record.recipe = excerpt_recipe(&record);
    uint64_t slot = (uint64_t)(file - BUFFER_ITEMS(&run->gathered, GatheredFile));
    return result_publish(run, &run->gathering->parent, &series->writer.file, file->replaces, slot, &record,
                          error);
}

static void finish_files_before(Run *run, Series *series, uint64_t index) {
    for (GatheredFile *file; (file = series_file(series, series->current)) && file->items.end <= index;
         series->current++) {
        Error error;
        if (!series->has_failed && !finish_file(run, series, file, &error))
            run_fail(run, &error, 1);
        out_file_drop(&series->writer.file);
        gather_reader_close(&series->old);
        series->is_started = series->has_failed = false;
        series->new_count = 0;
    }
}

static void write_entry(Run *run, EntryHead head, const uint8_t *entry) {
    Series *series = &run->gathering->series[head.sink];
    finish_files_before(run, series, head.index);
    GatheredFile *file = series_file(series, series->current);
    Error error;
    if (!file || series->has_failed)
        return;
    series->has_failed = !start_file(run, series, file, &error) ||
                         !keep_old_before(run, series, file, head.index, &error) ||
                         !gather_writer_put(&series->writer, entry, head.nbytes, &error);
    if (series->has_failed)
        run_fail(run, &error, 1);
    if (!series->new_count++)
        series->first_index = head.index;
    file->recipe_sum += head.term;
}

static void write_entries(Run *run, Spool *entries, uint64_t end) {
    Buffer *scratch = &run->gathering->scratch;
    Error error;
    for (uint64_t at = 0; at < spool_nbytes(entries) && !run->status->cancelled;) {
        EntryHead head;
        const uint8_t *bytes = spool_read(entries, at, sizeof head, scratch, &error);
        if (bytes)
            memcpy(&head, bytes, sizeof head);
        bytes = bytes ? spool_read(entries, at + sizeof head, head.nbytes, scratch, &error) : NULL;
        if (!bytes) {
            run_abort(run, &error);
            break;
        }
        write_entry(run, head, bytes);
        at += sizeof head + head.nbytes;
    }
    uint64_t next_index = end < run->selection->item_count ? selection_item(run->selection, end) : UINT64_MAX;
    for (uint32_t sink = 0; sink < run->job->sink_count; sink++)
        finish_files_before(run, &run->gathering->series[sink], next_index);
}

/* With the lock. */
static bool leave(Gathering *gathering, uint64_t ticket, Spool *entries, uint64_t end) {
    bool is_small = spool_nbytes(entries) <= MAX_LEFT_NBYTES && gathering->left_nbytes <= MAX_ALL_LEFT_NBYTES;
    Left *left = is_small ? malloc(sizeof *left) : NULL;
    if (!left)
        return false;
    Left **link = &gathering->left;
    while (*link && (*link)->ticket < ticket)
        link = &(*link)->next;
    *left = (Left){*link, ticket, end, *entries};
    *link = left;
    *entries = (Spool){.folder = entries->folder};
    gathering->left_nbytes += left->entries.held.capacity + LEFT_WEIGHT;
    return true;
}

static void free_first_left(Gathering *gathering) {
    Left *left = gathering->left;
    gathering->left = left->next;
    gathering->left_nbytes -= left->entries.held.capacity + LEFT_WEIGHT;
    spool_free(&left->entries);
    free(left);
}

void gathering_hand_in(Run *run, uint64_t ticket, Spool *entries, uint64_t end) {
    Gathering *gathering = run->gathering;
    pthread_mutex_lock(&gathering->lock);
    bool is_left = ticket != gathering->next_ticket && leave(gathering, ticket, entries, end);
    while (!is_left && ticket != gathering->next_ticket)
        pthread_cond_wait(&gathering->moved, &gathering->lock);
    for (Left *left = NULL; !is_left;) {
        pthread_mutex_unlock(&gathering->lock);
        write_entries(run, left ? &left->entries : entries, left ? left->end : end);
        pthread_mutex_lock(&gathering->lock);
        if (left)
            free_first_left(gathering);
        left = gathering->left;
        gathering->next_ticket++;
        if (!left || left->ticket != gathering->next_ticket)
            break;
    }
    if (!is_left)
        pthread_cond_broadcast(&gathering->moved);
    pthread_mutex_unlock(&gathering->lock);
    spool_clear(entries);
}

void gathering_end(Run *run) {
    Gathering *gathering = run->gathering;
    if (!gathering)
        return;
    for (Series *series = gathering->series; series < gathering->series + run->job->sink_count; series++) {
        finish_files_before(run, series, UINT64_MAX);
        gather_writer_free(&series->writer);
        buffer_free(&series->files);
    }
    while (gathering->left)
        free_first_left(gathering);
    parent_cache_free(&gathering->parent);
    buffer_free(&gathering->scratch);
    free(gathering);
    run->gathering = NULL;
}
