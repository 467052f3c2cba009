/* How the parts of a run report failures and progress. */
#include "pipeline/run/state.h"

bool run_is_stopping(const Run *run) {
    return run->stopping || run->status->cancelled;
}

void run_fail(Run *run, const Error *error, uint64_t file_count) {
    if (error->kind == ERROR_CANCELLED)
        return;
    run->status->failed += file_count;
    bool was_stopping = run->options->keep_going && !is_device_error(error)
                            ? run->stopping
                            : atomic_exchange(&run->stopping, true);
    if (!was_stopping)
        report_error(run->options->reporter, error);
}

void run_abort(Run *run, const Error *error) {
    run_fail(run, error, 1);
    run->stopping = true;
}

void add_progress(Run *run, Pending *items, size_t count, uint32_t reached) {
    uint64_t gained = 0;
    for (Pending *item = items; item < items + count; item++) {
        gained += MAX(item->progress, reached) - item->progress;
        item->progress = MAX(item->progress, reached);
    }
    run->status->progress += gained;
}
