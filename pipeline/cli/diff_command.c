#include "pipeline/cli/diff_report.h"
#include "pipeline/cli/loaded_job.h"
#include "pipeline/inspect/look_diff.h"

#include <stdlib.h>
#include <sys/stat.h>

/* With --min-psnr alone, any number of pixels may differ. */
static bool read_rules(Command *command, DiffRules *rules) {
    const char *const *flags = command->flags;
    const char *psnr = flags[FLAG_MIN_PSNR];
    uint64_t tolerance = 0;
    char *end = NULL;
    *rules = (DiffRules){.max_pixels = psnr && !flags[FLAG_TOLERANCE] ? UINT64_MAX : 0,
                         .min_psnr = psnr ? strtod(psnr, &end) : 0,
                         .ignores_hidden =
                             flags[FLAG_PIXELS] || flags[FLAG_TOLERANCE] || flags[FLAG_MAX_PIXELS] || psnr};
    if (psnr && (!is_digit(*psnr) || *end)) {
        usage_error(command, "--min-psnr needs a number of decibels, as 40 or 37.5, not '%s'", psnr);
        return false;
    }
    bool ok = flag_whole(command, FLAG_TOLERANCE, 0, MAX_MAXVAL, &tolerance) &&
              flag_whole(command, FLAG_MAX_PIXELS, 0, INT64_MAX, &rules->max_pixels);
    rules->tolerance = (int32_t)tolerance;
    return ok;
}

static int compare_folders(Command *command, DiffReport *report, DiffRules rules, DiffMap *map, Pool *pool) {
    FolderComparison comparison = {report->a, report->b, pool, diff_report_file, report, &command->reporter};
    FolderTotals totals = {0};
    Error error;
    buffer_puts(&report->text, report->json ? "{\"differences\": [" : "");
    bool ok = rules.ignores_hidden || map ? diff_folders_by_look(&comparison, rules, map, &totals, &error)
                                          : diff_folders(&comparison, &totals, &error);
    if (report->json || (ok && !command->messages.quiet))
        diff_report_totals(report, &totals);
    if (!ok)
        return command_fail(command, &error);
    if (totals.unreadable_count)
        return job_fault_status(command);
    return report->count ? EXIT_FAILED : EXIT_DONE;
}

static int compare_images(Command *command, DiffReport *report, DiffRules rules, DiffMap *map) {
    ImageDiff diff;
    Error error;
    if (!diff_images(report->a, report->b, rules, map, &diff, &error))
        return command_fail(command, &error);
    bool passes = diff_passes(&diff, rules);
    buffer_puts(&report->text, report->json ? "{" : "");
    if (report->json || !passes || !command->messages.quiet) {
        diff_report_pixels(report, &diff);
        buffer_puts(&report->text, report->json ? "" : "\n");
    }
    return passes ? EXIT_DONE : EXIT_FAILED;
}

static int save_map(Command *command, const DiffMap *map, int status) {
    const char *path = command->flags[FLAG_MAP];
    Error error;
    if (command->messages.first_error.kind != ERROR_NONE)
        return status;
    if (!map->png.size)
        report(&command->reporter, SEVERITY_NOTE, NOWHERE,
               "%s is not written, as no two images have one size", path);
    else if (!save_file(path, &map->png, &error))
        return command_fail(command, &error);
    return status;
}

/* Returns 0, with whether they are folders. */
static int check_operands(Command *command, bool *are_folders) {
    const char *map = command->flags[FLAG_MAP];
    struct stat out;
    bool has_out = map && stat(map, &out) == 0;
    if (map && !(strrchr(map, '.') && same_word(strrchr(map, '.'), ".png")))
        return usage_error(command, "the map is a PNG, so --out needs a name that ends in .png, not '%s'",
                           map);
    for (int side = 0; side < 2; side++) {
        struct stat status;
        if (stat(command->operands[side], &status) != 0)
            return usage_error(command, "there is no file or folder %s", command->operands[side]);
        if (has_out && out.st_dev == status.st_dev && out.st_ino == status.st_ino)
            return usage_error(command, "--out would replace %s, which is being compared", map);
        if (side && *are_folders != S_ISDIR(status.st_mode))
            return usage_error(command, "diff compares two images or two folders, not one of each");
        *are_folders = S_ISDIR(status.st_mode);
    }
    return EXIT_DONE;
}

int diff_command(Command *command) {
    DiffRules rules;
    bool are_folders = false;
    int status = read_rules(command, &rules) ? check_operands(command, &are_folders) : EXIT_USAGE;
    Pool *pool = status ? NULL : command_pool(command, &status);
    if (!pool)
        return status;
    DiffReport report = {command->operands[0], command->operands[1], command->flags[FLAG_JSON] != NULL,
                         rules.tolerance};
    DiffMap map = {.pool = pool};
    DiffMap *wanted_map = command->flags[FLAG_MAP] ? &map : NULL;
    status = are_folders ? compare_folders(command, &report, rules, wanted_map, pool)
                         : compare_images(command, &report, rules, wanted_map);
    if (wanted_map)
        status = save_map(command, &map, status);
    diff_map_free(&map);
    pool_destroy(pool);
    if (report.json)
        end_json_result(command, &report.text, status);
    return command_print(command, &report.text, status);
}
