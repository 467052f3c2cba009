#include "pipeline/cli/monitor.h"
#include "pipeline/inspect/verify.h"
#include "pipeline/plan/estimate.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const char *path, *how;
} Difference;

typedef struct {
    pthread_mutex_t lock;
    Arena paths;
    Buffer list; /* of Difference */
} Differences;

static void note_difference(void *context, const char *path, const char *how) {
    Differences *differences = context;
    pthread_mutex_lock(&differences->lock);
    Difference difference = {arena_text(&differences->paths, path, strlen(path)), how};
    if (difference.path)
        buffer_append(&differences->list, &difference, sizeof difference);
    else
        differences->list.failed = true;
    pthread_mutex_unlock(&differences->lock);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const Difference *)a)->path, ((const Difference *)b)->path);
}

/* Sorted, since a run's threads find them in any order. */
static void put_differences(Buffer *out, Buffer *list, bool json) {
    Difference *items = BUFFER_ITEMS(list, Difference);
    size_t count = BUFFER_COUNT(list, Difference);
    if (count)
        qsort(items, count, sizeof *items, compare_paths);
    for (size_t i = 0; i < count; i++) {
        if (json) {
            buffer_puts(out, i ? ", {\"path\": " : "{\"path\": ");
            buffer_put_json_string(out, items[i].path);
            buffer_printf(out, ", \"status\": \"%s\"}", items[i].how);
        } else {
            buffer_printf(out, "%s: ", items[i].how);
            put_printable(out, items[i].path, strlen(items[i].path));
            buffer_putc(out, '\n');
        }
    }
    out->failed = out->failed || list->failed;
}

static int verify_files(Command *command, Differences *differences, uint64_t *file_count) {
    for (FlagKind flag = FLAG_SET; flag <= FLAG_NO_FUSE; flag++)
        if (command->flags[flag] && flag != FLAG_THREADS && flag != FLAG_KEEP_GOING)
            return usage_error(command, "--%s needs --job", FLAGS[flag].name);
    int status = EXIT_DONE;
    Pool *pool = command_pool(command, &status);
    Error error;
    if (pool && !verify_folder(command->operands[0], pool, note_difference, differences, file_count,
                               &command->reporter, &error)) {
        command_fail(command, &error);
        status = EXIT_FAILED;
    }
    pool_destroy(pool);
    return status;
}

static int verify_job(Command *command, Differences *differences, uint64_t *file_count) {
    LoadedJob loaded;
    RunStatus run = {0};
    int status = loaded_job_open(&loaded, command, command->flags[FLAG_JOB]);
    loaded.options.out = command->operands[0];
    loaded.options.compares = true;
    loaded.options.note_difference = note_difference;
    loaded.options.difference_context = differences;
    if (!status)
        status = run_monitored(command, &loaded, &run);
    if (differences->list.size && estimate_item(&loaded.sample).uses_zlib)
        report(&command->reporter, SEVERITY_NOTE, NOWHERE,
               "a sink that asks for a zlib level has other bytes under another zlib; 'render diff' compares "
               "pixels");
    *file_count = run.written;
    loaded_job_free(&loaded, command);
    return status;
}

int verify_command(Command *command) {
    const char *folder = command->operands[0];
    bool renders = command->flags[FLAG_JOB] != NULL;
    bool json = command->flags[FLAG_JSON] != NULL;
    Differences differences = {.lock = PTHREAD_MUTEX_INITIALIZER};
    uint64_t file_count = 0;
    int status = EXIT_USAGE;
    if (require_folder(command, folder))
        status = (renders ? verify_job : verify_files)(command, &differences, &file_count);
    size_t count = BUFFER_COUNT(&differences.list, Difference);
    bool finished = status == EXIT_DONE && !differences.list.failed;
    if (finished && count)
        status = EXIT_FAILED;
    Buffer text = {0};
    buffer_puts(&text, json ? "{\"differences\": [" : "");
    put_differences(&text, &differences.list, json);
    if (json) {
        buffer_printf(&text, "], \"files\": %" PRIu64, file_count);
        end_json_result(command, &text, status);
    }
    status = command_print(command, &text, status);
    if (finished)
        messages_say(&command->messages, "%s: %s %s, %s", folder, count_text(file_count, "file").text,
                     renders ? "rendered again" : "checked",
                     count ? count_text(count, "difference").text : "all as the manifest says");
    buffer_free(&differences.list);
    arena_free(&differences.paths);
    return status;
}
