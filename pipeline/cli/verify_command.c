#include "pipeline/cli/monitor.h"
#include "pipeline/inspect/verify.h"
#include "pipeline/plan/estimate.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct {
    pthread_mutex_t lock;
    bool json;
    uint64_t count;
    Buffer text;
} Differences;

static void note_difference(void *context, const char *path, const char *how) {
    Differences *differences = context;
    Buffer *text = &differences->text;
    pthread_mutex_lock(&differences->lock);
    if (differences->json) {
        buffer_puts(text, differences->count ? ", {\"path\": " : "{\"path\": ");
        buffer_put_json_string(text, path);
        buffer_printf(text, ", \"status\": \"%s\"}", how);
    } else {
        buffer_printf(text, "%s: %s\n", how, path);
    }
    differences->count++;
    pthread_mutex_unlock(&differences->lock);
}

static int verify_files(Command *command, Differences *differences, uint64_t *file_count) {
    for (FlagKind flag = FLAG_SET; flag <= FLAG_ONLY; flag++)
        if (command->flags[flag])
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
    if (differences->count && estimate_item(&loaded.sample).uses_zlib)
        report(&command->reporter, SEVERITY_NOTE, NOWHERE,
               "a sink that asks for a zlib level has other bytes under another zlib; 'render diff' compares "
               "pixels");
    *file_count = run.written;
    loaded_job_free(&loaded, command);
    return status;
}

int verify_command(Command *command) {
    const char *folder = command->operands[0];
    Differences differences = {.lock = PTHREAD_MUTEX_INITIALIZER, .json = command->flags[FLAG_JSON] != NULL};
    uint64_t file_count = 0;
    int status = EXIT_DONE;
    buffer_puts(&differences.text, differences.json ? "{\"differences\": [" : "");
    if (access(folder, F_OK) != 0)
        status = usage_error(command, "there is no folder %s", folder);
    else
        status = (command->flags[FLAG_JOB] ? verify_job : verify_files)(command, &differences, &file_count);
    bool finished = status == EXIT_DONE;
    if (finished && differences.count)
        status = EXIT_FAILED;
    if (differences.json) {
        buffer_printf(&differences.text, "], \"files\": %" PRIu64, file_count);
        end_json_result(command, &differences.text, status);
    }
    status = command_print(command, &differences.text, status);
    if (finished)
        messages_say(&command->messages, "%s: %s checked, %s", folder, count_text(file_count, "file").text,
                     differences.count ? count_text(differences.count, "difference").text
                                       : "all as the manifest says");
    return status;
}
