/* A worker's finished files, on their way to the ledger. Some wait to be hashed side by side: those whose
 * bytes a back end lends, for the rest of their batch, and copies of others, for the rest of their claim. */
#include "pipeline/run/state.h"

bool publish_now(Worker *worker, OutFile *file, const Pending *pending, uint32_t sink, Error *error) {
    Run *run = worker->run;
    uint64_t place = (pending->ordinal - worker->claim.first) * run->job->sink_count + sink;
    uint64_t slot = gathered_count(run) + worker->claim.first * run->job->sink_count + place;
    Record record = worker->records[place];
    record.count = 1;
    if (!result_publish(run, &worker->parent, file, pending->needs[sink].replaces, slot, &record, error))
        return false;
    worker->records[place] = record;
    return true;
}

Writer waiting_file_start(Worker *worker, ByteRange lent) {
    WaitingFile *waiting = &worker->waiting[worker->waiting_count];
    Writer listing = part_list_start(&waiting->bytes, lent);
    waiting->copy_start = worker->copies.size;
    return lent.nbytes ? listing : writer_to_buffer(&worker->copies);
}

void waiting_file_finish(Worker *worker, const Pending *pending, uint32_t sink) {
    WaitingFile *waiting = &worker->waiting[worker->waiting_count++];
    waiting->pending = pending;
    waiting->sink = sink;
    waiting->copy_nbytes = worker->copies.size - waiting->copy_start;
    if (worker->waiting_count == MAX_WAITING_FILES ||
        worker->copies.size > renderer_sizing(worker->run->renderer)->held_nbytes)
        publish_waiting(worker);
}

static void publish_hashed(Worker *worker, const WaitingFile *waiting, Parts parts, const Hasher *hasher) {
    OutFile file = {0};
    Error error;
    bool started = out_file_start(&file, worker->run->folder,
                                  waiting->pending->item.outputs[waiting->sink].path, &error);
    if (started)
        out_file_set_whole(&file, parts, hasher);
    if (!started || !publish_now(worker, &file, waiting->pending, waiting->sink, &error))
        run_fail(worker->run, &error, 1);
    out_file_free(&file);
}

void publish_waiting(Worker *worker) {
    Hasher hashers[MAX_WAITING_FILES];
    Parts parts[MAX_WAITING_FILES];
    struct iovec copies[MAX_WAITING_FILES];
    HashInput inputs[MAX_WAITING_FILES];
    size_t count = worker->waiting_count;
    for (size_t i = 0; i < count; i++) {
        hasher_start(&hashers[i]);
        WaitingFile *waiting = &worker->waiting[i];
        parts[i] = part_list_finish(&waiting->bytes);
        if (waiting->copy_nbytes) {
            copies[i] = (struct iovec){worker->copies.bytes + waiting->copy_start, waiting->copy_nbytes};
            parts[i] = (Parts){&copies[i], 1};
        }
        inputs[i] = (HashInput){&hashers[i], parts[i], 0};
    }
    hashers_add(inputs, count);
    for (size_t i = 0; i < count; i++)
        publish_hashed(worker, &worker->waiting[i], parts[i], &hashers[i]);
    worker->waiting_count = 0;
    buffer_clear(&worker->copies);
}

void publishing_free(Worker *worker) {
    buffer_free(&worker->copies);
    for (size_t i = 0; i < MAX_WAITING_FILES; i++)
        part_list_free(&worker->waiting[i].bytes);
}
