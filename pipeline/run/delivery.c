/* From a batch's pieces to one file: on disk, in an archive, or on standard output. */
#include "pipeline/item/labels.h"
#include "pipeline/item/launch.h"
#include "pipeline/output/tar.h"
#include "pipeline/run/state.h"

static bool goes_in_order(const Worker *worker, uint32_t sink) {
    return worker->claim.archive || worker->run->job->sinks[sink].to_stdout;
}

void delivery_drop(Delivery *delivery) {
    out_file_drop(&delivery->file);
    spool_clear(&delivery->spool);
}

static void fail_delivery(Worker *worker, Delivery *delivery, uint32_t sink, const Error *error) {
    delivery->failed = true;
    delivery_drop(delivery);
    run_fail(worker->run, error, 1);
    if (goes_in_order(worker, sink))
        worker->ordered_broken = true;
}

static bool begin(Worker *worker, Delivery *delivery, const Item *item, uint32_t place, Error *error) {
    Run *run = worker->run;
    const Sink *sink = &run->job->sinks[place];
    const Output *output = &item->outputs[place];
    const SceneOp *input = &item->scene.ops[sink->input];
    bool in_order = goes_in_order(worker, place);
    delivery->spool.folder = run->folder;
    if ((!in_order && !out_file_start(&delivery->file, run->folder, output->path, error)) ||
        !container_start(&delivery->container, output->file,
                         in_order ? spool_writer(&delivery->spool) : out_file_writer(&delivery->file),
                         run->pool, error))
        return false;
    if (sink->role == SINK_IMAGE)
        return container_put_header(&delivery->container, input->format, &output->raster, error);
    if (sink->role == SINK_TABLE) {
        Launch launch = launch_fit(input->launch, mark_work(&item->scene, input->first_mark, input->format));
        delivery->table =
            dump_table_start(output->file.kind == FILE_CSV, (DumpField)sink->field, input->format, launch);
        return true;
    }
    labels_put_item(&delivery->text, run->job, sink, item->values, &item->scene);
    return writer_put_buffer(container_plain_writer(&delivery->container), &delivery->text, error);
}

void delivery_begin(Worker *worker, Delivery *delivery, Pending *pending, uint32_t sink) {
    Error error;
    delivery->failed = false;
    if (!begin(worker, delivery, &pending->item, sink, &error))
        fail_delivery(worker, delivery, sink, &error);
}

static bool write_deflated(void *container, const void *bytes, size_t nbytes, Error *error) {
    return container_put_deflated(container, bytes, nbytes, error);
}

static bool take_piece(Delivery *delivery, SinkRole role, Lease *lease, const Batch *batch,
                       const Piece *pieces, uint32_t turn, Error *error) {
    Container *container = &delivery->container;
    const Backend *backend = lease->stage->backend;
    uint32_t chunk = batch->chunk_order[turn];
    if (batch->chunks[chunk].raster.deflates)
        return container_begin_piece(container, pieces[chunk], error) &&
               backend->read(lease->lane, batch, turn, (Writer){write_deflated, container}, error) &&
               container_end_piece(container, error);
    if (role == SINK_IMAGE)
        return backend->read(lease->lane, batch, turn, container_plain_writer(container), error);
    buffer_clear(&delivery->cells);
    if (!backend->read(lease->lane, batch, turn, writer_to_buffer(&delivery->cells), error))
        return false;
    dump_table_put(&delivery->table, BUFFER_ITEMS(&delivery->cells, DumpCell),
                   BUFFER_COUNT(&delivery->cells, DumpCell), &delivery->text);
    return writer_put_buffer(container_plain_writer(container), &delivery->text, error);
}

bool delivery_take(Worker *worker, Delivery *delivery, const Pending *pending, uint32_t sink, Rows rows,
                   Lease *lease, const Batch *batch, const Piece *pieces, uint32_t *turn, Error *error) {
    for (int32_t top = rows.top; top < rows.bottom; top += pending->item.outputs[sink].chunk_rows, ++*turn) {
        if (delivery->failed ||
            take_piece(delivery, worker->run->job->sinks[sink].role, lease, batch, pieces, *turn, error))
            continue;
        if (is_device_error(error))
            return false;
        fail_delivery(worker, delivery, sink, error);
    }
    return true;
}

static bool finish(Worker *worker, Delivery *delivery, const Pending *pending, uint32_t sink, Error *error) {
    Run *run = worker->run;
    if (!container_finish(&delivery->container, error))
        return false;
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
    uint32_t sink_count = run->job->sink_count;
    Record *record = &worker->records[(pending->ordinal - worker->claim.first) * sink_count + sink];
    record->count = 1;
    if (result_publish(run, &worker->parent, &delivery->file, pending->needs[sink].replaces,
                       run->lines_file_count + pending->ordinal * sink_count + sink, record, error))
        return true;
    record->count = 0;
    return false;
}

void delivery_finish(Worker *worker, Delivery *delivery, Pending *pending, uint32_t sink) {
    Error error;
    pending->needs[sink].wanted = false;
    /* A later file must not close up the gap that a failed one left. */
    if (goes_in_order(worker, sink) && worker->ordered_broken)
        delivery_drop(delivery);
    else if (!delivery->failed && !finish(worker, delivery, pending, sink, &error))
        fail_delivery(worker, delivery, sink, &error);
}

void delivery_free(Delivery *delivery) {
    container_free(&delivery->container);
    out_file_free(&delivery->file);
    spool_free(&delivery->spool);
    buffer_free(&delivery->cells);
    buffer_free(&delivery->text);
}
