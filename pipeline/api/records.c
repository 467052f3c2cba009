/* Items' labels and params as lines of JSON, and their objects' boxes. Objects are measured in a mask, which
 * the renderer makes and hands over as runs. */
#include "pipeline/api/handles.h"
#include "pipeline/item/labels.h"
#include "pipeline/item/object_labels.h"

/* Params take a microsecond, and are not worth waking a thread for. */
enum { ITEMS_PER_PART = 16, PARAMS_PER_PART = 1024, NO_SINK = -1 };

typedef struct {
    int64_t sink; /* NO_SINK for the params */
    bool makes_boxes;
    size_t part_size;
    Buffer *parts;
} Records;

typedef struct {
    RenderTask *task;
    const Records *records;
    Scratch *scratch;
    size_t first;      /* among the task's indices */
    size_t done_count; /* a batch comes again after a GPU error */
    Buffer *out;
} Part;

static void put_boxes(Buffer *out, const Regions *regions, double min_visible, size_t place) {
    for (uint32_t i = 0; i < region_count(regions); i++) {
        const Region *region = region_at(regions, i);
        Box box = region->box;
        RenderBox record = {place,
                            i + 1,
                            region->class_number,
                            box.left,
                            box.top,
                            box.right - box.left,
                            box.bottom - box.top};
        if (region_shows(region, min_visible))
            buffer_append(out, &record, sizeof record);
    }
}

/* Its class would be that of padding. */
static void warn_of_unknown_class(RenderTask *task, const Regions *regions) {
    const Classes *classes = &task->job->job.classes;
    for (uint32_t i = 0; classes->count && i < region_count(regions); i++) {
        const Region *region = region_at(regions, i);
        Error error;
        if (region->class_number >= 0 || atomic_exchange(&task->job->warned_of_class, true))
            continue;
        classes_fail(classes, region->label, NOWHERE, &error);
        report(&task->reporter, SEVERITY_WARNING, NOWHERE, "an object gets the class -1, as %s", error.text);
    }
}

static bool put_objects(Part *part, const Item *item, Error *error) {
    uint32_t sink = (uint32_t)part->records->sink;
    Regions *regions = &part->scratch->regions;
    if (!regions_finish(regions, item, sink, error)) {
        item_blame(item, error);
        return false;
    }
    if (part->records->makes_boxes) {
        warn_of_unknown_class(part->task, regions);
        put_boxes(part->out, regions, item->outputs[sink].min_visible, part->first + part->done_count);
    } else {
        objects_put_json(part->out, item, sink, regions);
    }
    part->done_count++;
    return true;
}

static bool receive(void *context, Rendered *rendered, Error *error) {
    Part *part = context;
    uint32_t sink = (uint32_t)part->records->sink;
    Regions *regions = &part->scratch->regions;
    for (size_t i = 0; i < rendered->count; i++) {
        const Slice *slice = &rendered->slices[i];
        int64_t piece_count =
            ceil_div(slice->rows[sink].bottom - slice->rows[sink].top, slice->item->outputs[sink].chunk_rows);
        bool is_new = rendered->first + i == part->done_count;
        if (!rendered->band)
            regions_start(regions, slice->item, sink);
        for (; piece_count--; rendered->turn++)
            if (!rendered_read(rendered, writer_to_buffer(&regions->piece), error) ||
                !regions_take_piece(regions, error))
                return false;
        if (is_new && rendered->ends_items && !put_objects(part, slice->item, error))
            return false;
    }
    return true;
}

static bool measure_objects(RenderTask *task, Part *part, size_t count, Error *error) {
    Scratch *scratch = part->scratch;
    uint32_t sink = (uint32_t)part->records->sink;
    uint32_t sink_count = task->job->job.sink_count;
    for (size_t i = 0; i < count; i++) {
        Item *item = &scratch->items[i];
        Rows *rows = memset(scratch->rows + i * sink_count, 0, sink_count * sizeof(Rows));
        if (!task_prepare(task, item, task->indices[part->first + i], false, error))
            return false;
        rows[sink].bottom = item_sink_format(item, sink).height;
        scratch->slices[i] = (Slice){item, rows};
    }
    return renderer_run(task->context->renderer,
                        &(Request){scratch->slices, count, receive, part, &task->progress.cancelled}, error);
}

static bool put_record(RenderTask *task, const Sink *sink, Item *item, uint64_t index, Buffer *out,
                       Error *error) {
    const Job *job = &task->job->job;
    if (sink) {
        bool ok = task_prepare(task, item, index, true, error);
        if (ok)
            labels_put_item(out, job, sink, item->values, &item->scene);
        return ok;
    }
    if (!item_load(item, job, index, error)) {
        item_blame(item, error);
        return false;
    }
    labels_put_params(out, job, item->values);
    buffer_putc(out, '\n');
    return true;
}

static void make_part(void *context, size_t turn) {
    RenderTask *task = context;
    const Records *records = task->arguments;
    const Sink *sink = records->sink == NO_SINK ? NULL : &task->job->job.sinks[records->sink];
    Error error;
    Part part = {task,
                 records,
                 context_scratch(task->context, &error),
                 turn * records->part_size,
                 0,
                 &records->parts[turn]};
    size_t count = MIN(records->part_size, task->count - part.first);
    bool ok = part.scratch != NULL;
    bool measures = sink && sink->mask;
    if (ok && measures)
        ok = measure_objects(task, &part, count, &error);
    for (size_t i = 0; ok && !measures && i < count && !task->progress.cancelled; i++)
        ok = put_record(task, sink, part.scratch->items, task->indices[part.first + i], part.out, &error);
    for (size_t i = 0; part.scratch && i < (measures ? count : 1); i++)
        item_release_inputs(&part.scratch->items[i]);
    if (!ok)
        task_stop(task, &error);
}

static bool make_all(RenderTask *task, Error *error) {
    Records *records = task->arguments;
    size_t share = task->count / (size_t)pool_thread_count(task->context->pool) + 1;
    size_t most = MIN(renderer_sizing(task->context->renderer)->batch_size, ITEMS_PER_PART);
    records->part_size = records->sink == NO_SINK ? PARAMS_PER_PART : MIN(share, most);
    size_t part_count = (task->count + records->part_size - 1) / records->part_size;
    records->parts = ARENA_NEW(&task->arena, Buffer, part_count + 1);
    if (!records->parts)
        return fail_memory(error);
    pool_for(task->context->pool, part_count, make_part, task);
    for (Buffer *part = records->parts; part < records->parts + part_count; part++) {
        buffer_append(&task->result, part->bytes, part->size);
        task->result.failed |= part->failed;
        buffer_free(part);
    }
    return true;
}

/* `missing` says what the job lacks, if it does. */
static RenderTask *start(RenderJob *job, const uint64_t *indices, size_t count, int device, Records records,
                         const char *missing) {
    RenderTask *task = task_create(job, sizeof records);
    Error error;
    if (!task)
        return NULL;
    *(Records *)task->arguments = records;
    bool renders = records.sink != NO_SINK && job->job.sinks[records.sink].mask;
    bool ok = (!missing || fail(&error, ERROR_INPUT, "the job has %s", missing)) &&
              task_set_indices(task, indices, count, &error);
    return ok ? task_start(task, renders ? device : RENDER_HOST, FOR_RECORDS, make_all)
              : task_fail(task, &error);
}

RenderTask *render_records(RenderJob *job, const uint64_t *indices, size_t count, int device, size_t record) {
    Records records = {record < job->record_count ? (int64_t)job->record_sinks[record] : NO_SINK};
    return start(job, indices, count, device, records,
                 record > job->record_count ? "no record of that number" : NULL);
}

static int64_t find_objects(const RenderJob *job) {
    for (uint32_t sink = 0; sink < job->job.sink_count; sink++)
        if (job->job.sinks[sink].role == SINK_LABELS && job->job.sinks[sink].mask)
            return sink;
    return NO_SINK;
}

bool render_has_boxes(const RenderJob *job) {
    return find_objects(job) != NO_SINK;
}

RenderTask *render_boxes(RenderJob *job, const uint64_t *indices, size_t count, int device) {
    return start(job, indices, count, device, (Records){find_objects(job), true},
                 render_has_boxes(job) ? NULL : "no sink of objects");
}
