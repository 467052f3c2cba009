#include "pipeline/item/labels.h"

static void put_numbers(Buffer *out, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        buffer_append(out, i ? ", " : "[", i ? 2 : 1);
        buffer_put_number(out, numbers[i]);
    }
    buffer_putc(out, ']');
}

static void put_point(Buffer *out, Point point) {
    put_numbers(out, (const double[]){point.x, point.y}, 2);
}

static void put_color(Buffer *out, Color color, Format format) {
    if (format.layout.type == IMAGE_RGB)
        put_numbers(out, (const double[]){color.r, color.g, color.b}, 3);
    else
        buffer_put_whole(out, color.r, 0, ' ');
}

static void put_list(Buffer *out, FieldType type, const FieldValue *field, Format format) {
    for (uint32_t i = 0; i < field->count; i++) {
        buffer_puts(out, i ? ", " : "[");
        if (type == FIELD_POINTS)
            put_point(out, field->points[i]);
        else if (type == FIELD_COLORS)
            put_color(out, field->colors[i], format);
        else
            buffer_put_number(out, field->numbers[i]);
    }
    buffer_putc(out, ']');
}

static void put_field(Buffer *out, const FieldSpec *spec, const FieldValue *field, Format format) {
    if (!field->given)
        return;
    buffer_puts(out, ", \"");
    buffer_puts(out, spec->name);
    buffer_puts(out, "\": ");
    switch (spec->type) {
    case FIELD_WHOLE:
    case FIELD_NUMBER:
    case FIELD_TEMPLATE:
    case FIELD_LABEL:
        value_put_json(out, field->number);
        break;
    case FIELD_BOOLEAN:
        buffer_puts(out, field->choice ? "true" : "false");
        break;
    case FIELD_CHOICE:
        buffer_put_json_string(out, spec->choices[field->choice]);
        break;
    case FIELD_COLOR:
        put_color(out, field->color, format);
        break;
    case FIELD_NUMBERS:
    case FIELD_POINTS:
    case FIELD_COLORS:
        put_list(out, spec->type, field, format);
        break;
    default:
        put_point(out, field->point);
    }
}

void labels_put_shape(Buffer *out, const Op *op, const FieldValue *fields, const FieldValue *common,
                      Format format) {
    buffer_puts(out, ", {\"op\": \"");
    buffer_puts(out, op->spec->name);
    buffer_puts(out, "\", \"id\": ");
    if (op->id)
        buffer_put_json_string(out, op->id);
    else
        buffer_puts(out, "null");
    for (size_t i = 0; op->spec->fields[i].name; i++)
        put_field(out, &op->spec->fields[i], &fields[i], format);
    for (int field = COMMON_COLOR; field <= COMMON_LABEL; field++)
        put_field(out, &COMMON_FIELDS[field], &common[field], format);
    buffer_putc(out, '}');
}

void labels_put_params(Buffer *out, const Job *job, const Value *values) {
    buffer_putc(out, '{');
    for (uint32_t slot = FIRST_NAMED_SLOT; slot < job->first_let; slot++) {
        buffer_puts(out, slot > FIRST_NAMED_SLOT ? ", " : "");
        buffer_put_json_string(out, job->names[slot]);
        buffer_puts(out, ": ");
        value_put_json(out, values[slot]);
    }
    buffer_putc(out, '}');
}

void labels_put_item(Buffer *out, const Job *job, const Sink *sink, const Value *values, const Scene *scene) {
    buffer_puts(out, "{\"index\": ");
    buffer_put_number(out, values[SLOT_INDEX]);
    buffer_puts(out, ", \"params\": ");
    labels_put_params(out, job, values);
    buffer_puts(out, ", \"shapes\": [");
    size_t first_comma = strlen(", ");
    for (uint32_t i = 0; i < sink->shapes.count; i++) {
        const SceneOp *op = &scene->ops[sink->shapes.items[i]];
        if (op->labels_start == op->labels_end)
            continue;
        buffer_append(out, scene->labels.bytes + op->labels_start + first_comma,
                      op->labels_end - op->labels_start - first_comma);
        first_comma = 0;
    }
    buffer_puts(out, "]}\n");
}
