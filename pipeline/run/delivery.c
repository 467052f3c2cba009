/* From a batch's pieces to one file: on disk, in an archive, or on standard output. */
#include "pipeline/item/labels.h"
#include "pipeline/item/launch.h"
#include "pipeline/item/object_labels.h"
#include "pipeline/output/gathered.h"
#include "pipeline/output/tar.h"
#include "pipeline/renderer/one_file.h"
#include "pipeline/run/gathering.h"

static bool goes_in_order(const Worker *worker, uint32_t sink) {
    const Sink *spec = &worker->run->job->sinks[sink];
    return (worker->claim.archive && !spec->gathers) || spec->to_stdout;
}

static void drop(Delivery *delivery) {
    out_file_drop(&delivery->file);
    spool_clear(&delivery->spool);
}

static void settle(Pending *pending, uint32_t sink) {
    pending->needs[sink].wanted = false;
    pending->rows[sink] = (Rows){0, 0};
}

static void fail_delivery(Worker *worker, Delivery *delivery, Pending *pending, uint32_t sink,
                          const Error *error) {
    settle(pending, sink);
    drop(delivery);
    run_fail(worker->run, error, 1);
    if (goes_in_order(worker, sink))
        worker->ordered_broken = true;
}

/* Other files' bytes are made on the host, where nothing would bound them. */
static bool is_made_of_pieces(const Sink *sink, FileFormat file) {
    return sink->role == SINK_IMAGE && !format_spec(file.kind)->put_frame &&
           !(file_is_compressed(file) && file.zlib_level);
}

/* `lent` is NULL for a file that must not wait. An entry of a gathered file is compressed only once it is in
 * that. */
static bool open_destination(Worker *worker, Delivery *delivery, const Output *output, uint32_t sink,
                             const ByteRange *lent, Error *error) {
    Run *run = worker->run;
    FileFormat file = output->file;
    Writer out = out_file_writer(&delivery->file);
    delivery->waits = false;
    delivery->spool.folder = run->folder;
    buffer_clear(&delivery->cells);
    buffer_clear(&delivery->entry);
    if (run->job->sinks[sink].gathers) {
        file.gzip = false;
        out = writer_to_buffer(&delivery->entry);
    } else if (goes_in_order(worker, sink)) {
        out = spool_writer(&delivery->spool);
    } else if (lent && is_made_of_pieces(&run->job->sinks[sink], file)) {
        delivery->waits = true;
        out = waiting_file_start(worker, *lent);
    } else if (!out_file_start(&delivery->file, run->folder, output->path, error)) {
        return false;
    }
    return container_start(&delivery->container, file, out, run->pool, error);
}

static bool is_frame(const Delivery *delivery) {
    return format_spec(delivery->container.file.kind)->put_frame != NULL;
}

static bool begin(Worker *worker, Delivery *delivery, const Item *item, uint32_t place, const ByteRange *lent,
                  Error *error) {
    Run *run = worker->run;
    const Sink *sink = &run->job->sinks[place];
    const Output *output = &item->outputs[place];
    const SceneOp *input = &item->scene.ops[sink->input];
    if (!open_destination(worker, delivery, output, place, lent, error))
        return false;
    if (sink->role == SINK_IMAGE)
        return is_frame(delivery) ||
               container_put_header(&delivery->container, input->format, &output->raster, error);
    if (sink->role == SINK_TABLE) {
        Launch launch = launch_fit(input->launch, mark_work(&item->scene, input->first_mark, input->format));
        delivery->table =
            dump_table_start(output->file.kind == FILE_CSV, (DumpField)sink->field, input->format, launch);
        return true;
    }
    if (sink->mask) {
        regions_start(&delivery->regions, item, place);
        return true;
    }
    return labels_write_item(container_plain_writer(&delivery->container), &delivery->text, item, sink,
                             error);
}

static bool take_piece(Delivery *delivery, SinkRole role, const Rendered *rendered, Error *error) {
    Container *container = &delivery->container;
    if (role == SINK_IMAGE)
        return is_frame(delivery) ? rendered_read(rendered, writer_to_buffer(&delivery->cells), error)
                                  : rendered_put(rendered, container, error);
    if (role == SINK_LABELS)
        return rendered_read(rendered, writer_to_buffer(&delivery->regions.piece), error) &&
               regions_take_piece(&delivery->regions, error);
    buffer_clear(&delivery->cells);
    if (!rendered_read(rendered, writer_to_buffer(&delivery->cells), error))
        return false;
    dump_table_put(&delivery->table, BUFFER_ITEMS(&delivery->cells, DumpCell),
                   BUFFER_COUNT(&delivery->cells, DumpCell), &delivery->text);
    return writer_put_buffer(container_plain_writer(container), &delivery->text, error);
}

static void put_frame_header(const Item *item, uint32_t sink, Buffer *out) {
    const Output *output = &item->outputs[sink];
    format_spec(output->file.kind)
        ->put_header(output->file, item_sink_format(item, sink), &output->raster, out);
}

/* On standard output only the first frame has the header, and the sample's stands for it. */
static bool finish_frame(const Run *run, Delivery *delivery, const Pending *pending, uint32_t sink,
                         Error *error) {
    Buffer *frame = &delivery->entry;
    Format format = item_sink_format(&pending->item, sink);
    Surface image = surface_make(delivery->cells.bytes, format, 0, format.height);
    bool gathers = run->job->sinks[sink].gathers;
    put_frame_header(&pending->item, sink, frame);
    if (!gathers) {
        put_frame_header(run->sample, sink, &delivery->text);
        bool agrees =
            (!(frame->failed || delivery->text.failed) || fail_memory(error)) &&
            check_frame_header(&delivery->text, frame->bytes, frame->size, "standard output", error);
        buffer_clear(&delivery->text);
        if (!agrees)
            return false;
        if (pending->ordinal)
            buffer_clear(frame);
    }
    format_spec(delivery->container.file.kind)->put_frame(delivery->container.file, &image, frame);
    return gathers || writer_put_buffer(container_plain_writer(&delivery->container), frame, error);
}

static bool finish(Worker *worker, Delivery *delivery, const Pending *pending, uint32_t sink, Error *error) {
    Run *run = worker->run;
    if (run->job->sinks[sink].mask &&
        !(objects_put(&delivery->text, &pending->item, sink, &delivery->regions, error) &&
          writer_put_buffer(container_plain_writer(&delivery->container), &delivery->text, error)))
        return false;
    if ((is_frame(delivery) && !finish_frame(run, delivery, pending, sink, error)) ||
        !container_finish(&delivery->container, error))
        return false;
    if (run->job->sinks[sink].gathers)
        return gathering_add(run, &pending->item, sink, &delivery->entry, &worker->entries, error);
    Writer ordered = spool_writer(&worker->ordered);
    uint64_t nbytes = spool_nbytes(&delivery->spool);
    if (worker->claim.archive)
        return tar_begin_member(ordered, pending->item.outputs[sink].path, nbytes, error) &&
               spool_drain(&delivery->spool, ordered, error) && tar_end_member(ordered, nbytes, error);
    if (run->job->sinks[sink].to_stdout) {
        bool ok = spool_drain(&delivery->spool, ordered, error);
        worker->stdout_file_count += ok;
        return ok;
    }
    if (delivery->waits)
        waiting_file_finish(worker, pending, sink);
    return delivery->waits || publish_now(worker, &delivery->file, pending, sink, error);
}

/* For others, to be hashed with. A copy is made only if enough like it would fit. */
static bool may_wait(const Worker *worker, const Item *item, uint32_t sink, const Rendered *rendered) {
    if (rendered->band_count > 1 || !rendered->backend)
        return false;
    if (rendered_lent(rendered).nbytes)
        return rendered->count >= LEAST_HASH_LANES && hash_lanes_pay();
    size_t most_nbytes = renderer_sizing(worker->run->renderer)->held_nbytes / LEAST_HASH_LANES;
    if (!most_nbytes)
        return false;
    Rendered ahead = *rendered;
    size_t nbytes = 0;
    for (int32_t left = item_chunk_count(item, sink); left > 0; left--, ahead.turn++)
        nbytes += rendered_piece(&ahead).nbytes;
    return nbytes < most_nbytes;
}

/* Takes one file's pieces. A GPU error is returned, so that the file can be tried again; any other fails only
 * the file. */
static bool deliver(Worker *worker, Pending *pending, uint32_t sink, Rows rows, Rendered *rendered,
                    Error *error) {
    Delivery *delivery = &worker->deliveries[rendered->band_count > 1 ? sink : 0];
    const bool *wanted = &pending->needs[sink].wanted;
    ByteRange lent = rendered_lent(rendered);
    if (*wanted && !rendered->band &&
        !begin(worker, delivery, &pending->item, sink,
               may_wait(worker, &pending->item, sink, rendered) ? &lent : NULL, error))
        fail_delivery(worker, delivery, pending, sink, error);
    for (int32_t top = rows.top; rendered->backend && top < rows.bottom;
         top += pending->item.outputs[sink].chunk_rows, rendered->turn++) {
        if (!*wanted || take_piece(delivery, worker->run->job->sinks[sink].role, rendered, error))
            continue;
        if (is_device_error(error))
            return false;
        fail_delivery(worker, delivery, pending, sink, error);
    }
    if (!*wanted || !rendered->ends_items)
        return true;
    /* A later file must not close up the gap that a failed one left. */
    if (goes_in_order(worker, sink) && worker->ordered_broken)
        drop(delivery);
    else if (!finish(worker, delivery, pending, sink, error))
        fail_delivery(worker, delivery, pending, sink, error);
    settle(pending, sink);
    return true;
}

static void drop_unfinished(Worker *worker) {
    for (uint32_t sink = 0; worker->mid_item && sink < worker->run->job->sink_count; sink++)
        drop(&worker->deliveries[sink]);
    worker->mid_item = false;
}

static bool receive(void *context, Rendered *rendered, Error *error) {
    Worker *worker = context;
    Run *run = worker->run;
    double start = trace_now(run->options->trace);
    if (!rendered->band)
        drop_unfinished(worker);
    worker->mid_item = true;
    bool ok = true;
    for (size_t i = 0; ok && i < rendered->count; i++) {
        Pending *pending = &worker->pending[rendered->first + i];
        if (i + 1 < rendered->count)
            item_fetch(&pending[1].item);
        for (uint32_t sink = 0; ok && sink < run->job->sink_count; sink++)
            ok = deliver(worker, pending, sink, rendered->slices[i].rows[sink], rendered, error);
    }
    if (rendered_lent(rendered).nbytes)
        publish_waiting(worker);
    if (!ok)
        return false;
    uint64_t bands_done = rendered->ends_items ? rendered->band_count : rendered->band + 1;
    add_progress(run, worker->pending + rendered->first, rendered->count,
                 (uint32_t)(PROGRESS_PER_ITEM * bands_done / rendered->band_count));
    worker->mid_item = !rendered->ends_items;
    trace_span(run->options->trace, "copy, hash and write", start);
    return true;
}

bool deliver_pending(Worker *worker, size_t count, Error *error) {
    Run *run = worker->run;
    bool any_rows = false;
    for (size_t i = 0; i < count; i++) {
        Pending *pending = &worker->pending[i];
        for (uint32_t sink = 0; sink < run->job->sink_count; sink++) {
            pending->rows[sink] =
                pending->needs[sink].wanted ? item_sink_rows(&pending->item, sink) : (Rows){0, 0};
            any_rows = any_rows || pending->rows[sink].bottom;
        }
        worker->slices[i] = (Slice){&pending->item, pending->rows};
    }
    Request request = {worker->slices,
                       count,
                       receive,
                       worker,
                       &run->status->cancelled,
                       renderer_sizing(run->renderer)->batch_size};
    /* Labels of shapes need no back end. */
    Rendered nothing = {worker->slices, .count = count, .band_count = 1, .ends_items = true};
    bool ok = any_rows ? renderer_run(run->renderer, &request, error) : receive(worker, &nothing, error);
    drop_unfinished(worker);
    publish_waiting(worker);
    for (size_t i = 0; i < count; i++)
        item_release_inputs(&worker->pending[i].item);
    return ok;
}

void delivery_free(Delivery *delivery) {
    container_free(&delivery->container);
    out_file_free(&delivery->file);
    spool_free(&delivery->spool);
    regions_free(&delivery->regions);
    buffer_free(&delivery->cells);
    buffer_free(&delivery->text);
    buffer_free(&delivery->entry);
}
