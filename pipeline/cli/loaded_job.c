#include "pipeline/cli/loaded_job.h"

#include "pipeline/item/preflight.h"

#include <stdlib.h>

enum { MAX_STREAMS = 256 };

static bool flag_memory(Command *command, size_t *memory) {
    static const char UNITS[] = "kmgt";
    const char *text = command->flags[FLAG_MEMORY];
    if (!text)
        return true;
    char *end = NULL;
    double amount = strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(UNITS, *end | 0x20) : NULL;
    if (unit)
        amount *= (double)(UINT64_C(1) << 10 * (unit - UNITS + 1));
    end += unit != NULL;
    bool ok = is_digit(*text) && (!*end || same_word(end, "b") || same_word(end, "ib")) && amount >= 65536 &&
              amount < 0x1p60;
    if (ok)
        *memory = (size_t)amount;
    else
        usage_error(command, "--memory needs a size of at least 64K, as 512M or 2G, not '%s'", text);
    return ok;
}

static bool read_options(Command *command, RunOptions *options) {
    const char *const *flags = command->flags;
    uint64_t device = 0;
    uint64_t threads = 0;
    uint64_t streams = 0;
    int backend = BACKEND_AUTO;
    size_t memory = 0;
    Shard shard = {0};
    Error error;
    if (!flag_whole(command, FLAG_DEVICE, 0, MAX_DEVICE, &device) ||
        !flag_whole(command, FLAG_THREADS, 1, MAX_THREADS, &threads) ||
        !flag_whole(command, FLAG_STREAMS, 1, MAX_STREAMS, &streams) || !flag_memory(command, &memory) ||
        !flag_choice(command, FLAG_BACKEND, (const char *const[]){"auto", "cpu", "cuda", NULL}, &backend))
        return false;
    if (flags[FLAG_SHARD] && !parse_shard(flags[FLAG_SHARD], &shard, &error)) {
        command_fail(command, &error);
        return false;
    }
    *options = (RunOptions){.shard = shard,
                            .renderer = {(BackendChoice)backend, (int)device, (int)threads, (int)streams,
                                         memory, flags[FLAG_NO_FUSE] != NULL},
                            .force = flags[FLAG_FORCE] != NULL,
                            .keep_going = flags[FLAG_KEEP_GOING] != NULL,
                            .prunes = flags[FLAG_PRUNE] != NULL,
                            .reporter = &command->reporter};
    return true;
}

int job_fault_status(const Command *command) {
    return command->messages.had_system_error ? EXIT_FAILED : EXIT_USAGE;
}

int loaded_job_open(LoadedJob *loaded, Command *command, const char *path) {
    *loaded = (LoadedJob){0};
    Error error;
    if (!read_options(command, &loaded->options))
        return EXIT_USAGE;
    command->messages.source = &loaded->source;
    if (!source_read(&loaded->source, path, &error))
        return command_fail(command, &error);
    bool ok = job_load(&loaded->job, &loaded->source, command->overrides, command->override_count,
                       &command->reporter);
    if (ok && !selection_make(&loaded->selection, &loaded->job, command->flags[FLAG_ONLY],
                              loaded->options.shard, &error))
        return command_fail(command, &error);
    if (!ok || !preflight(&loaded->job, &loaded->selection, &loaded->sample, &command->reporter))
        return job_fault_status(command);
    loaded->options.out = command->flags[FLAG_OUT] ? command->flags[FLAG_OUT] : loaded->job.out;
    return EXIT_DONE;
}

void loaded_job_free(LoadedJob *loaded, Command *command) {
    command->messages.source = NULL;
    item_free(&loaded->sample);
    selection_free(&loaded->selection);
    job_free(&loaded->job);
    source_free(&loaded->source);
}

Pool *command_pool(Command *command, int *status) {
    uint64_t threads = (uint64_t)usable_core_count();
    *status = EXIT_USAGE;
    if (!flag_whole(command, FLAG_THREADS, 1, MAX_THREADS, &threads))
        return NULL;
    Pool *pool = pool_create((int)threads);
    *status =
        pool ? EXIT_DONE : command_fail(command, &(Error){.kind = ERROR_SYSTEM, .text = "out of memory"});
    return pool;
}
