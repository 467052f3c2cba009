#include "pipeline/cli/diff_report.h"

#include "pipeline/base/json_memory.h"
#include "pipeline/cli/describe.h"
#include "pipeline/cli/messages.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static bool is_stream(const ImageDiff *diff) {
    return diff->image_counts[0] > 1 || diff->image_counts[1] > 1;
}

static void put_pixels_text(Buffer *out, const ImageDiff *diff, int32_t tolerance) {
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
    if (!diff->largest) {
        buffer_puts(out, "the pixels are the same");
        return;
    }
    buffer_printf(out, "%" PRIu64 " of %" PRIu64 " pixels differ", diff->pixel_count, diff->total_count);
    if (tolerance)
        buffer_printf(out, " by more than %d", tolerance);
    if (diff->pixel_count) {
        buffer_printf(out, "; the first is %d,%d: ", diff->first_x, diff->first_y);
        describe_color(out, diff->first_a, diff->a);
        buffer_puts(out, " -> ");
        describe_color(out, diff->first_b, diff->b);
    }
    buffer_printf(out, "; the largest difference is %d of %d; %sPSNR %.2f dB", diff->largest, diff->maxval,
                  is_stream(diff) ? "the lowest " : "", diff_psnr(diff));
}

static void put_psnr_json(Buffer *out, double psnr) {
    buffer_printf(out, ", \"psnr\": %.4f", psnr);
}

static void put_pixels_json(Buffer *out, const ImageDiff *diff) {
    buffer_printf(out, "\"sizes\": [[%d, %d], [%d, %d]]", diff->a.width, diff->a.height, diff->b.width,
                  diff->b.height);
    if (diff->same_size)
        buffer_printf(out, ", \"pixels\": %" PRIu64 ", \"largest\": %d, \"maxval\": %d", diff->pixel_count,
                      diff->largest, diff->maxval);
    if (diff->same_size && diff->largest)
        put_psnr_json(out, diff_psnr(diff));
    if (is_stream(diff))
        buffer_printf(out, ", \"images\": [%" PRIu64 ", %" PRIu64 "]", diff->image_counts[0],
                      diff->image_counts[1]);
    if (is_stream(diff) && (!diff->same_size || diff->pixel_count))
        buffer_printf(out, ", \"first_image\": %" PRIu64, diff->first_image);
    if (diff->same_size && diff->pixel_count)
        buffer_printf(out, ", \"first\": [%d, %d]", diff->first_x, diff->first_y);
}

void diff_report_pixels(DiffReport *report, const ImageDiff *diff) {
    if (report->json)
        put_pixels_json(&report->text, diff);
    else
        put_pixels_text(&report->text, diff, report->tolerance);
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

static void put_changed_param(DiffReport *report, const char *name, const json_t *a, const json_t *b,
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

static void put_changed_params(DiffReport *report, const FileDiff *diff) {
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

static void put_members(DiffReport *report, const ArchiveDiff *archive) {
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

void diff_report_file(void *context, const FileDiff *diff) {
    DiffReport *report = context;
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
        diff_report_pixels(report, &diff->pixels);
    }
    buffer_putc(out, report->json ? '}' : '\n');
    report->count++;
}

void diff_report_totals(DiffReport *report, const FolderTotals *totals) {
    Buffer *out = &report->text;
    bool has_psnr = *totals->lowest_path && !isinf(totals->lowest_psnr);
    if (report->json) {
        buffer_printf(out, "], \"files\": %" PRIu64, totals->file_count);
        if (has_psnr)
            put_psnr_json(out, totals->lowest_psnr);
        return;
    }
    buffer_printf(out, "%s of %s differ%s", count_text(report->count, "").text,
                  count_text(totals->file_count, "file").text, report->count == 1 ? "s" : "");
    if (has_psnr) {
        buffer_printf(out, "; the lowest PSNR is %.2f dB, in ", totals->lowest_psnr);
        put_printable(out, totals->lowest_path, strlen(totals->lowest_path));
    }
    buffer_putc(out, '\n');
}
