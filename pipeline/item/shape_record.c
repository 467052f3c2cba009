#include "pipeline/item/shape_record.h"

/* The values of the given fields follow, unaligned: a list after its count, text as JSON with a NUL. Then
 * come the picture's name, the label and the transform, where there are any. */
typedef struct {
    const Op *op;
    double opacity;
    Color color;
    uint16_t given; /* a bit for each of the op's own fields */
    bool antialias, has_label, has_transform;
    uint8_t paint; /* COMMON_COLOR, COMMON_IMAGE or COMMON_SOURCE */
} RecordHead;

typedef struct {
    const uint8_t *at;
    Buffer *out;
    Layout layout;
} Unpacking;

static bool is_list(FieldType type) {
    return type == FIELD_NUMBERS || type == FIELD_MATRIX || type == FIELD_POINTS || type == FIELD_COLORS;
}

/* The type of one value, or of one entry of a list, with all that is stored alike as one; 0 bytes for text.
 */
static FieldType entry_type(FieldType type, size_t *nbytes) {
    switch (type) {
    case FIELD_WHOLE:
    case FIELD_NUMBER:
    case FIELD_NUMBERS:
    case FIELD_MATRIX:
        *nbytes = sizeof(double);
        return FIELD_NUMBER;
    case FIELD_BOOLEAN:
    case FIELD_CHOICE:
        *nbytes = sizeof(int);
        return type;
    case FIELD_COLOR:
    case FIELD_COLORS:
        *nbytes = sizeof(Color);
        return FIELD_COLOR;
    case FIELD_TEMPLATE:
    case FIELD_LABEL:
        *nbytes = 0;
        return FIELD_LABEL;
    default:
        *nbytes = sizeof(Point);
        return FIELD_POINT;
    }
}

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

static void take(Unpacking *record, void *value, size_t nbytes) {
    memcpy(value, record->at, nbytes);
    record->at += nbytes;
}

static void put_key(Buffer *out, const char *name) {
    buffer_puts(out, ", \"");
    buffer_puts(out, name);
    buffer_puts(out, "\": ");
}

static void put_numbers(Buffer *out, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        buffer_append(out, i ? ", " : "[", i ? 2 : 1);
        buffer_put_number(out, numbers[i]);
    }
    buffer_putc(out, ']');
}

static void put_color(Buffer *out, Color color, Layout layout) {
    bool solid = color.a >= layout.maxval;
    if (layout.type == IMAGE_RGB)
        put_numbers(out, (const double[]){color.r, color.g, color.b, color.a}, solid ? 3 : 4);
    else if (solid)
        buffer_put_whole(out, color.r, 0, ' ');
    else
        put_numbers(out, (const double[]){color.r, color.a}, 2);
}

static void put_text(Unpacking *record) {
    size_t length = strlen((const char *)record->at);
    buffer_append(record->out, record->at, length);
    record->at += length + 1;
}

static void put_entry(Unpacking *record, const FieldSpec *spec) {
    size_t nbytes = 0;
    FieldType type = entry_type(spec->type, &nbytes);
    FieldValue value;
    take(record, &value, nbytes);
    if (type == FIELD_NUMBER)
        buffer_put_number(record->out, value.number);
    else if (type == FIELD_POINT)
        put_numbers(record->out, (const double[]){value.point.x, value.point.y}, 2);
    else if (type == FIELD_COLOR)
        put_color(record->out, value.color, record->layout);
    else if (type == FIELD_BOOLEAN)
        buffer_puts(record->out, value.choice ? "true" : "false");
    else if (type == FIELD_CHOICE)
        buffer_put_json_string(record->out, spec->choices[value.choice]);
    else
        put_text(record);
}

static void put_field(Unpacking *record, const FieldSpec *spec) {
    put_key(record->out, spec->name);
    if (!is_list(spec->type)) {
        put_entry(record, spec);
        return;
    }
    uint32_t count = 0;
    take(record, &count, sizeof count);
    for (uint32_t i = 0; i < count; i++) {
        buffer_puts(record->out, i ? ", " : "[");
        put_entry(record, spec);
    }
    buffer_putc(record->out, ']');
}

static void put_transform(Unpacking *record) {
    Transform transform;
    take(record, &transform, sizeof transform);
    put_key(record->out, "transform");
    for (int row = 0; row < (transform_is_affine(&transform) ? 2 : 3); row++) {
        const double *m = transform.m[row];
        buffer_puts(record->out, row ? ", " : "{\"matrix\": [");
        put_numbers(record->out, (const double[]){m[0] + 0.0, m[1] + 0.0, m[2] + 0.0}, 3);
    }
    buffer_puts(record->out, "]}");
}

size_t shape_record_put_json(Buffer *out, const uint8_t *bytes, Layout layout) {
    Unpacking record = {bytes, out, layout};
    RecordHead head;
    take(&record, &head, sizeof head);
    const OpSpec *spec = head.op->spec;
    buffer_puts(out, "{\"op\": \"");
    buffer_puts(out, spec->name);
    buffer_puts(out, "\", \"id\": ");
    if (head.op->id)
        buffer_put_json_string(out, head.op->id);
    else
        buffer_puts(out, "null");
    for (size_t i = 0; spec->fields[i].name; i++)
        if (head.given >> i & 1)
            put_field(&record, &spec->fields[i]);
    put_key(out, COMMON_FIELDS[head.paint].name);
    if (head.paint == COMMON_COLOR)
        put_color(out, head.color, layout);
    else
        put_text(&record);
    buffer_puts(out, ", \"opacity\": ");
    buffer_put_number(out, head.opacity);
    buffer_puts(out, head.antialias ? ", \"antialias\": true" : ", \"antialias\": false");
    if (head.has_label)
        put_field(&record, &COMMON_FIELDS[COMMON_LABEL]);
    if (head.has_transform)
        put_transform(&record);
    buffer_putc(out, '}');
    return (size_t)(record.at - bytes);
}
