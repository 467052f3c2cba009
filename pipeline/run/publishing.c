/* A worker's finished files, on their way to the ledger. Those that are still whole in memory wait until
 * there are enough to hash side by side. */
#include "pipeline/run/state.h"

/* Below this, the hash is little of what a file costs. */
enum { LEAST_WAITING_NBYTES = 16 * 1024 };

static uint64_t claim_first_slot(const Worker *worker) {
    return gathered_count(worker->run) + worker->claim.first * worker->run->job->sink_count;
}

/* The claim's records may yet go to the journal together, so they need this one, unless an earlier claim made
 * it. */
static bool publish(Worker *worker, OutFile *file, Filing filing, Error *error) {
    filing.record.count = 1;
    if (!result_publish(worker->run, &worker->parent, file, filing.replaces, filing.slot, &filing.record,
                        error))
        return false;
    if (filing.slot >= claim_first_slot(worker))
        worker->records[filing.slot - claim_first_slot(worker)] = filing.record;
    return true;
}

void publish_waiting(Worker *worker) {
    OutFile *files[HASH_LANES];
    for (size_t i = 0; i < worker->waiting_count; i++)
        files[i] = &worker->waiting[i].file;
    out_files_hash(files, worker->waiting_count);
    for (size_t i = 0; i < worker->waiting_count; i++) {
        Error error;
        if (!publish(worker, files[i], worker->waiting[i].filing, &error))
            run_fail(worker->run, &error, 1);
        out_file_drop(files[i]);
    }
    worker->waiting_count = 0;
}

bool publish_soon(Worker *worker, OutFile *file, const Pending *pending, uint32_t sink, Error *error) {
    uint64_t place = (pending->ordinal - worker->claim.first) * worker->run->job->sink_count + sink;
    Filing filing = {worker->records[place], claim_first_slot(worker) + place, pending->needs[sink].replaces};
    if (!out_file_is_held(file) || file->nbytes < LEAST_WAITING_NBYTES)
        return publish(worker, file, filing, error);
    WaitingFile *waiting = &worker->waiting[worker->waiting_count];
    buffer_clear(&waiting->path);
    buffer_puts(&waiting->path, file->path);
    const char *path = buffer_text(&waiting->path);
    if (waiting->path.failed)
        return fail_memory(error);
    OutFile spare = waiting->file;
    waiting->file = *file;
    waiting->file.path = path;
    waiting->filing = filing;
    *file = spare;
    if (++worker->waiting_count == HASH_LANES)
        publish_waiting(worker);
    return true;
}

void publishing_free(Worker *worker) {
    for (size_t i = 0; i < HASH_LANES; i++) {
        out_file_free(&worker->waiting[i].file);
        buffer_free(&worker->waiting[i].path);
    }
}
