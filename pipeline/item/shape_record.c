#include "pipeline/item/shape_record_form.h"

static void pack_text(Buffer *records, Value value) {
    value_put_json(records, value);
    buffer_putc(records, '\0');
}

static void pack_field(Buffer *records, FieldType type, const FieldValue *field) {
    size_t nbytes = 0;
    if (entry_type(type, &nbytes) == FIELD_LABEL) {
        pack_text(records, field->number);
    } else if (is_list(type)) {
        buffer_append(records, &field->count, sizeof field->count);
        buffer_append(records, field->numbers, field->count * nbytes);
    } else {
        buffer_append(records, field, nbytes);
    }
}

void shape_record_add(Buffer *records, const Op *op, const FieldValue *fields, const Style *style,
                      bool antialias) {
    const FieldSpec *specs = op->spec->fields;
    int picture_field = style->picture < MAX_OP_INPUTS ? COMMON_SOURCE : COMMON_IMAGE;
    RecordHead head = {op,
                       style->opacity,
                       style->color,
                       0,
                       antialias,
                       style->has_label,
                       style->has_transform,
                       (uint8_t)(style->picture == NO_PICTURE ? COMMON_COLOR : picture_field)};
    for (unsigned i = 0; specs[i].name; i++)
        head.given |= (uint16_t)((unsigned)fields[i].given << i);
    buffer_append(records, &head, sizeof head);
    for (size_t i = 0; specs[i].name; i++)
        if (fields[i].given)
            pack_field(records, specs[i].type, &fields[i]);
    if (head.paint != COMMON_COLOR)
        pack_text(records, value_of_word(style->picture_name));
    if (head.has_label)
        pack_text(records, style->label);
    if (head.has_transform)
        buffer_append(records, &style->transform, sizeof style->transform);
}

/* Adding zero takes the sign off -0. */
static void set_numbers(uint8_t *first, size_t record_nbytes, const double *numbers, size_t count) {
    for (size_t i = 1; numbers && i < count; i++)
        memcpy(first + i * record_nbytes, &(double){numbers[i] + 0.0}, sizeof(double));
}

void shape_records_add_run(Buffer *records, const Op *op, const FieldValue *fields, const Style *style,
                           bool antialias, const ShapeRun *run) {
    size_t start = records->size;
    shape_record_add(records, op, fields, style, antialias);
    size_t each = records->size - start;
    size_t count = run->count;
    if (records->failed || !buffer_extend(records, (count - 1) * each))
        return;
    uint8_t *first = records->bytes + start;
    for (size_t done = 1; done < count; done *= 2)
        memcpy(first + done * each, first, MIN(done, count - done) * each);
    set_numbers(first + offsetof(RecordHead, opacity), each, run->opacities, count);
    for (size_t i = 1; run->samples[0] && i < count; i++) {
        Color color =
            color_make((int32_t)run->samples[0][i], (int32_t)run->samples[1][i], (int32_t)run->samples[2][i]);
        memcpy(first + i * each + offsetof(RecordHead, color), &color, sizeof color);
    }
    uint8_t *value = first + sizeof(RecordHead);
    for (size_t i = 0, nbytes = 0; op->spec->fields[i].name; i++) {
        if (!fields[i].given)
            continue;
        if (entry_type(op->spec->fields[i].type, &nbytes) == FIELD_POINT)
            set_numbers(value + sizeof(double), each, run->fields[i].y, count);
        set_numbers(value, each, run->fields[i].x, count);
        value += nbytes;
    }
}
