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
