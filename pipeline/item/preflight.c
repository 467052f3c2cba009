#include "pipeline/item/preflight.h"

#include "pipeline/item/member_names.h"
#include "pipeline/item/path_clashes.h"
#include "pipeline/item/shared_paths.h"

#include <stdlib.h>

enum {
    MAX_SAMPLE_TRIES = 1000,
    MAX_CHECKED_ITEMS = 20000,
    MAX_TRIED_MARKS = 20 * 1000 * 1000,
    MAX_CHECK_FAULTS = 20,
};

static bool try_item(Item *item, const Job *job, uint64_t index, uint64_t *marks, Error *error) {
    bool ok = item_load(item, job, index, error) && item_prepare(item, NULL, error);
    *marks += BUFFER_COUNT(&item->scene.marks, Mark) + job->op_count;
    return ok;
}

static uint64_t spread_index(const Job *job, uint64_t turn, uint64_t turn_count) {
    return turn_count > 1 ? (job->item_count - 1) * turn / (turn_count - 1) : 0;
}

static void report_faults(Item *item, const Job *job, uint64_t index, const Error *last,
                          const Reporter *reporter) {
    Error error = *last;
    if (error.kind != ERROR_INPUT) {
        report_error(reporter, &error);
    } else if (!item_load(item, job, index, &error)) {
        item_blame(item, &error);
        report_error(reporter, &error);
    } else if (item_prepare(item, reporter, &error)) {
        report_error(reporter, last);
    }
}

bool preflight(const Job *job, const Selection *selection, Item *sample, const Reporter *reporter) {
    Error error;
    Error case_clash;
    bool paths_ok = check_shared_paths(job, &error) && check_paths(job, &case_clash, &error) &&
                    check_member_names(job, reporter, &error);
    if (!paths_ok)
        report_error(reporter, &error);
    else if (case_clash.kind != ERROR_NONE)
        report(reporter, SEVERITY_WARNING, case_clash.at,
               "%s, so they are one file on exFAT, macOS and Windows", case_clash.text);
    uint64_t first = selection->item_count ? selection_item(selection, 0) : 0;
    uint64_t marks = 0;
    uint64_t turn_count = job->item_count > 1 ? MIN(job->item_count, MAX_SAMPLE_TRIES) : 0;
    sample->scene.seeks_slips = true;
    sample->scene.taping = TAPING_NOTED;
    bool found = try_item(sample, job, first, &marks, &error);
    for (uint64_t turn = 0;
         !found && error.kind == ERROR_INPUT && turn < turn_count && marks < MAX_TRIED_MARKS; turn++)
        found = try_item(sample, job, spread_index(job, turn, turn_count), &marks, &error);
    if (!found)
        report_faults(sample, job, first, &error, reporter);
    for (uint32_t op = 0; found && op < job->op_count; op++)
        if (sample->scene.ops[op].warning)
            report(reporter, SEVERITY_WARNING, job->ops[op].at, "%s", sample->scene.ops[op].warning);
    input_cache_report(job->inputs, reporter);
    return found && paths_ok;
}

void warn_of_encoder_cliff(const Item *item, atomic_bool *warned, const Reporter *reporter) {
    for (uint32_t sink = 0; item->job->rules->encoder < 2 && sink < item->job->sink_count; sink++) {
        const Output *output = &item->outputs[sink];
        if (item->job->sinks[sink].role != SINK_IMAGE || !raster_rows_are_out_of_reach(&output->raster) ||
            item_sink_format(item, sink).height == 1 || atomic_exchange(warned, true))
            continue;
        report(reporter, SEVERITY_WARNING, item->job->sinks[sink].path.at,
               "the rows of %s may take over 32 KiB, so encoder 1 cannot match the row above and the file "
               "can be "
               "many times too large; %s",
               output->path,
               output->raster.kind == RASTER_PNG ? "version: 2 has no such limit"
                                                 : "a .png under version: 2 has no such limit");
    }
}

/* A sink's last frame. */
typedef struct {
    uint64_t path_key;
    Buffer header;
} LastFrame;

static bool check_frames(const Item *item, LastFrame *frames, Error *error) {
    bool ok = true;
    for (uint32_t sink = 0; ok && sink < item->job->sink_count; sink++) {
        const Output *output = &item->outputs[sink];
        const FormatSpec *spec = format_spec(output->file.kind);
        if (!spec->put_frame)
            continue;
        LastFrame frame = {text_key(output->path)};
        spec->put_header(output->file, item_sink_format(item, sink), &output->raster, &frame.header);
        ok = (!frame.header.failed || fail_memory(error)) &&
             (frame.path_key != frames[sink].path_key ||
              check_frame_header(&frames[sink].header, frame.header.bytes, frame.header.size, output->path,
                                 error));
        buffer_free(&frames[sink].header);
        frames[sink] = frame;
        error->at = item->job->sinks[sink].path.at;
    }
    return ok;
}

bool check_items(const Job *job, const Reporter *reporter, uint64_t *tried) {
    Item item = {0};
    Position reported[MAX_CHECK_FAULTS];
    size_t fault_count = 0;
    atomic_bool warned = false;
    uint64_t marks = 0;
    uint64_t turn_count = MIN(job->item_count, MAX_CHECKED_ITEMS);
    LastFrame *frames = calloc(job->sink_count + 1, sizeof *frames);
    if (!frames) {
        Error error;
        (void)fail_memory(&error);
        report_error(reporter, &error);
        return false;
    }
    for (*tried = 0; *tried < turn_count && marks < MAX_TRIED_MARKS && fault_count < MAX_CHECK_FAULTS;
         ++*tried) {
        Error error;
        if (try_item(&item, job, spread_index(job, *tried, turn_count), &marks, &error) &&
            check_frames(&item, frames, &error)) {
            warn_of_encoder_cliff(&item, &warned, reporter);
            continue;
        }
        size_t same = 0;
        while (same < fault_count &&
               (reported[same].line != error.at.line || reported[same].column != error.at.column))
            same++;
        if (same < fault_count)
            continue;
        reported[fault_count++] = error.at;
        item_blame(&item, &error);
        report_error(reporter, &error);
    }
    for (uint32_t sink = 0; sink < job->sink_count; sink++)
        buffer_free(&frames[sink].header);
    free(frames);
    item_free(&item);
    input_cache_report(job->inputs, reporter);
    return fault_count == 0;
}
