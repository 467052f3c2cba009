#include "pipeline/item/labels.h"

#include "pipeline/item/shape_record.h"

enum { PART_NBYTES = 256 * 1024 };

void labels_put_params(Buffer *out, const Job *job, const Value *values) {
    buffer_putc(out, '{');
    const char *separator = "";
    for (uint32_t slot = FIRST_NAMED_SLOT; slot < job->first_let; slot++) {
        if (value_is_sealed(values[slot]))
            continue;
        buffer_puts(out, separator);
        separator = ", ";
        buffer_put_json_string(out, job->names[slot]);
        buffer_puts(out, ": ");
        value_put_json(out, values[slot]);
    }
    buffer_putc(out, '}');
}

/* With a writer, `out` is passed on to it as it fills. */
static bool put_item(Buffer *out, const Job *job, const Sink *sink, const Value *values, const Scene *scene,
                     const Writer *writer, Error *error) {
    buffer_puts(out, "{\"index\": ");
    buffer_put_number(out, values[SLOT_INDEX]);
    buffer_puts(out, ", \"params\": ");
    labels_put_params(out, job, values);
    buffer_puts(out, ", \"shapes\": [");
    bool is_first = true;
    for (uint32_t i = 0; i < sink->shapes.count; i++) {
        const SceneOp *op = &scene->ops[sink->shapes.items[i]];
        for (size_t at = op->labels_start; at < op->labels_end; is_first = false) {
            buffer_append(out, ", ", is_first ? 0 : 2);
            at += shape_records_put_json(out, scene->labels.bytes + at, scene->labels.bytes + op->labels_end,
                                         op->format.layout);
            if (writer && out->size > PART_NBYTES && !writer_put_buffer(*writer, out, error))
                return false;
        }
    }
    buffer_puts(out, "]}\n");
    return !writer || writer_put_buffer(*writer, out, error);
}

void labels_put_item(Buffer *out, const Job *job, const Sink *sink, const Value *values, const Scene *scene) {
    put_item(out, job, sink, values, scene, NULL, NULL);
}

bool labels_write_item(Writer out, Buffer *room, const Item *item, const Sink *sink, Error *error) {
    return put_item(room, item->job, sink, item->values, &item->scene, &out, error);
}
