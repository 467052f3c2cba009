#include "pipeline/base/json_memory.h"
#include "pipeline/cli/describe.h"
#include "pipeline/cli/loaded_job.h"
#include "pipeline/inspect/folder_diff.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    const char *a, *b;
    bool json;
    uint64_t count;
    Buffer text;
} Report;

static bool pixels_differ(const ImageDiff *diff) {
    return !same_shape(diff) || diff->pixel_count;
}

static bool is_stream(const ImageDiff *diff) {
    return diff->image_counts[0] > 1 || diff->image_counts[1] > 1;
}

static void put_pixels_text(Buffer *out, const ImageDiff *diff) {
    if (diff->image_counts[0] != diff->image_counts[1])
        buffer_printf(out, "%s against %s; in those that both have, ",
                      count_text(diff->image_counts[0], "image").text,
                      count_text(diff->image_counts[1], "").text);
    if (is_stream(diff) && (!diff->same_size || diff->pixel_count))
        buffer_printf(out, "from image %" PRIu64 " on, ", diff->first_image);
    if (!same_format(diff->a, diff->b)) {
        buffer_puts(out, diff->same_size ? "" : "the sizes differ: ");
        describe_format(out, diff->a);
        buffer_puts(out, " against ");
        describe_format(out, diff->b);
        if (!diff->same_size)
            return;
        buffer_puts(out, "; ");
    }
    if (!diff->pixel_count) {
        buffer_puts(out, "the pixels are the same");
        return;
    }
    buffer_printf(out, "%" PRIu64 " of %" PRIu64 " pixels differ; the first is %d,%d: ", diff->pixel_count,
                  diff->total_count, diff->first_x, diff->first_y);
    describe_color(out, diff->first_a, diff->a);
    buffer_puts(out, " -> ");
    describe_color(out, diff->first_b, diff->b);
    buffer_printf(out, "; the largest difference is %d of %d", diff->largest, diff->maxval);
}

static void put_pixels_json(Buffer *out, const ImageDiff *diff) {
    buffer_printf(out, "\"sizes\": [[%d, %d], [%d, %d]]", diff->a.width, diff->a.height, diff->b.width,
                  diff->b.height);
    if (diff->same_size)
        buffer_printf(out, ", \"pixels\": %" PRIu64 ", \"largest\": %d, \"maxval\": %d", diff->pixel_count,
                      diff->largest, diff->maxval);
    if (is_stream(diff))
        buffer_printf(out, ", \"images\": [%" PRIu64 ", %" PRIu64 "]", diff->image_counts[0],
                      diff->image_counts[1]);
    if (is_stream(diff) && (!diff->same_size || diff->pixel_count))
        buffer_printf(out, ", \"first_image\": %" PRIu64, diff->first_image);
    if (diff->same_size && diff->pixel_count)
        buffer_printf(out, ", \"first\": [%d, %d]", diff->first_x, diff->first_y);
}

/* With 15 digits where those read back as the value, so that 0.1 stays 0.1. */
static char *dump_param(const json_t *value) {
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_t *read_back = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    bool exact = json_equal(value, read_back);
    json_decref(read_back);
    if (exact)
        return text;
    free(text);
    return json_dumps(value, JSON_ENCODE_ANY);
}

static void put_param(Buffer *out, const json_t *value, bool json) {
    char *text = value ? dump_param(value) : NULL;
    const char *absent = json ? "null" : "none";
    buffer_puts(out, text ? text : absent);
    free(text);
}

static void put_changed_param(Report *report, const char *name, const json_t *a, const json_t *b,
                              size_t *count) {
    Buffer *out = &report->text;
    if (json_equal(a, b))
        return;
    buffer_puts(out, (*count)++ ? ", " : "");
    if (report->json)
        buffer_put_json_string(out, name);
    else
        buffer_printf(out, "%s%s", *count == 1 ? "\n  params: " : "", name);
    buffer_puts(out, report->json ? ": [" : " ");
    put_param(out, a, report->json);
    buffer_puts(out, report->json ? ", " : " -> ");
    put_param(out, b, report->json);
    buffer_puts(out, report->json ? "]" : "");
}

static void put_changed_params(Report *report, const FileDiff *diff) {
    if (!diff->a_params || !diff->b_params)
        return;
    json_t *a = json_loads(diff->a_params, 0, NULL);
    json_t *b = json_loads(diff->b_params, 0, NULL);
    size_t count = 0;
    for (void *at = json_object_iter(a); at; at = json_object_iter_next(a, at))
        put_changed_param(report, json_object_iter_key(at), json_object_iter_value(at),
                          json_object_get(b, json_object_iter_key(at)), &count);
    for (void *at = json_object_iter(b); at; at = json_object_iter_next(b, at))
        if (!json_object_get(a, json_object_iter_key(at)))
            put_changed_param(report, json_object_iter_key(at), NULL, json_object_iter_value(at), &count);
    json_decref(a);
    json_decref(b);
    report->text.failed |= json_memory_failed();
}

static const char *presence(const FileDiff *diff) {
    static const char *const NAMES[] = {"missing", "only in a", "only in b", "changed"};
    return NAMES[diff->in_a + 2 * diff->in_b];
}

static void put_members(Report *report, const ArchiveDiff *archive) {
    Buffer *out = &report->text;
    if (report->json) {
        buffer_printf(out, ", \"members\": %" PRIu64 ", \"first_member\": ", archive->changed_count);
        buffer_put_json_string(out, archive->first.path);
        return;
    }
    buffer_printf(out, "\n  %s of %s differ%s; the first is ", count_text(archive->changed_count, "").text,
                  count_text(archive->member_count, "member").text, archive->changed_count == 1 ? "s" : "");
    put_printable(out, archive->first.path, strlen(archive->first.path));
}

static void note_file(void *context, const FileDiff *diff) {
    Report *report = context;
    Buffer *out = &report->text;
    if (report->json) {
        buffer_puts(out, report->count ? ", {\"path\": " : "{\"path\": ");
        buffer_put_json_string(out, diff->path);
        buffer_printf(out, ", \"status\": \"%s\", \"params\": {", presence(diff));
    } else {
        if (diff->in_a != diff->in_b)
            buffer_printf(out, "only in %s: ", diff->in_a ? report->a : report->b);
        else
            buffer_printf(out, "%s: ", presence(diff));
        put_printable(out, diff->path, strlen(diff->path));
    }
    put_changed_params(report, diff);
    buffer_puts(out, report->json ? "}" : "");
    if (diff->archive.changed_count)
        put_members(report, &diff->archive);
    if (diff->has_pixels) {
        buffer_puts(out, report->json ? ", " : "\n  ");
        (report->json ? put_pixels_json : put_pixels_text)(out, &diff->pixels);
    }
    buffer_putc(out, report->json ? '}' : '\n');
    report->count++;
}

static int compare_folders(Command *command, Report *report) {
    int status = EXIT_DONE;
    Pool *pool = command_pool(command, &status);
    uint64_t file_count = 0;
    Error error;
    buffer_puts(&report->text, report->json ? "{\"differences\": [" : "");
    if (pool &&
        !diff_folders(report->a, report->b, pool, note_file, report, &file_count, &command->reporter, &error))
        status = command_fail(command, &error);
    pool_destroy(pool);
    if (report->json)
        buffer_printf(&report->text, "], \"files\": %" PRIu64, file_count);
    else if (!status && !command->messages.quiet)
        buffer_printf(&report->text, "%s of %s differ%s\n", count_text(report->count, "").text,
                      count_text(file_count, "file").text, report->count == 1 ? "s" : "");
    return !status && report->count ? EXIT_FAILED : status;
}

static int compare_images(Command *command, Report *report) {
    ImageDiff diff;
    Error error;
    if (!diff_images(report->a, report->b, &diff, &error))
        return command_fail(command, &error);
    buffer_puts(&report->text, report->json ? "{" : "");
    if (report->json || pixels_differ(&diff) || !command->messages.quiet) {
        (report->json ? put_pixels_json : put_pixels_text)(&report->text, &diff);
        buffer_puts(&report->text, report->json ? "" : "\n");
    }
    return pixels_differ(&diff) ? EXIT_FAILED : EXIT_DONE;
}

int diff_command(Command *command) {
    Report report = {command->operands[0], command->operands[1], command->flags[FLAG_JSON] != NULL};
    bool is_folder[2];
    for (int side = 0; side < 2; side++) {
        struct stat status;
        if (stat(command->operands[side], &status) != 0)
            return usage_error(command, "there is no file or folder %s", command->operands[side]);
        is_folder[side] = S_ISDIR(status.st_mode);
    }
    if (is_folder[0] != is_folder[1])
        return usage_error(command, "diff compares two images or two folders, not one of each");
    int status = (is_folder[0] ? compare_folders : compare_images)(command, &report);
    if (report.json)
        end_json_result(command, &report.text, status);
    return command_print(command, &report.text, status);
}
