#include "pipeline/base/text.h"
#include "pipeline/cli/loaded_job.h"
#include "pipeline/inspect/sheet.h"

#include <limits.h>
#include <stdio.h>

#define SHEET_NAME "sheet.png"
enum { USUAL_SHEET_IMAGES = 24 };

int sheet_command(Command *command) {
    const char *folder = command->operands[0];
    const char *out = command->flags[FLAG_SHEET];
    uint64_t wanted = USUAL_SHEET_IMAGES;
    if (out && strcmp(out, "-") != 0 && !(strrchr(out, '.') && same_word(strrchr(out, '.'), ".png")))
        return usage_error(command, "the sheet is a PNG, so --out needs a name that ends in .png, not '%s'",
                           out);
    if (!flag_whole(command, FLAG_COUNT, 1, MAX_SHEET_IMAGES, &wanted) || !require_folder(command, folder))
        return EXIT_USAGE;
    int status = EXIT_DONE;
    Pool *pool = command_pool(command, &status);
    if (!pool)
        return status;
    char usual_path[PATH_MAX];
    snprintf(usual_path, sizeof usual_path, "%s%s" SHEET_NAME, folder,
             *folder && folder[strlen(folder) - 1] == '/' ? "" : "/");
    const char *path = out ? out : usual_path;
    bool piped = strcmp(path, "-") == 0;
    SheetOptions options = {folder,
                            wanted,
                            out ? NULL : SHEET_NAME,
                            command->flags[FLAG_LABELS] != NULL,
                            pool,
                            &command->reporter};
    Buffer png = {0};
    size_t count = 0;
    Error error;
    if (!write_sheet(&options, writer_to_buffer(&png), &count, &error) ||
        (!piped && !save_file(path, &png, &error)))
        status = command_fail(command, &error);
    else if (piped)
        status = command_print(command, &png, status);
    else
        messages_say(&command->messages, "%s: %s", path, count_text(count, "image").text);
    buffer_free(&png);
    pool_destroy(pool);
    return status;
}
