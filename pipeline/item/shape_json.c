/* A shape record as JSON. A set may have a billion, so most of the text goes through a bare cursor. */
#include "pipeline/base/number_text.h"
#include "pipeline/item/shape_record_form.h"

/* For a key with one entry, or for a transform. Keys and choices are our own short words. */
enum { ROOM_NBYTES = 512 };

typedef struct {
    const uint8_t *at;
    Buffer *out;
    Layout layout;
    char *spare; /* is written to once the buffer has failed */
} Unpacking;

KERNEL_FN char *open_room(const Unpacking *record) {
    char *room = buffer_extend(record->out, ROOM_NBYTES);
    return room ? room : record->spare;
}

KERNEL_FN void close_room(const Unpacking *record, const char *end) {
    if (!record->out->failed)
        record->out->size = (size_t)((const uint8_t *)end - record->out->bytes);
}

KERNEL_FN void take(Unpacking *record, void *value, size_t nbytes) {
    memcpy(value, record->at, nbytes);
    record->at += nbytes;
}

KERNEL_FN char *put_literal(char *to, const char *text) {
    size_t length = strlen(text);
    return (char *)memcpy(to, text, length + 1) + length;
}

KERNEL_FN char *put_word(char *to, const char *word) {
    while (*word)
        *to++ = *word++;
    return to;
}

KERNEL_FN char *put_key(char *to, const char *name) {
    return put_literal(put_word(put_literal(to, ", \""), name), "\": ");
}

KERNEL_FN char *put_numbers(char *to, const double *numbers, size_t count) {
    *to++ = '[';
    for (size_t i = 0; i < count; i++)
        to = put_literal(put_number_text(to, numbers[i]), ", ");
    to[-2] = ']';
    return to - 1;
}

KERNEL_FN char *put_sample(char *to, int32_t sample) {
    return (uint32_t)sample < SMALL_NUMBER_END ? put_small_number_text(to, (uint32_t)sample)
                                               : to + number_text(sample, to);
}

KERNEL_FN char *put_color(char *to, Color color, Layout layout) {
    bool solid = color.a >= layout.maxval;
    if (layout.type != IMAGE_RGB && solid)
        return put_sample(to, color.r);
    to = put_sample(put_literal(to, "["), color.r);
    if (layout.type == IMAGE_RGB)
        to = put_sample(put_literal(put_sample(put_literal(to, ", "), color.g), ", "), color.b);
    return put_literal(solid ? to : put_sample(put_literal(to, ", "), color.a), "]");
}

/* Users' text may be of any length. */
static char *put_text(Unpacking *record, const char *to) {
    size_t length = strlen((const char *)record->at);
    close_room(record, to);
    buffer_append(record->out, record->at, length);
    record->at += length + 1;
    return open_room(record);
}

KERNEL_FN char *put_entry(char *to, Unpacking *record, const FieldSpec *spec) {
    size_t nbytes = 0;
    FieldValue value;
    switch (entry_type(spec->type, &nbytes)) {
    case FIELD_NUMBER:
        take(record, &value.number, sizeof value.number);
        return put_number_text(to, value.number);
    case FIELD_POINT:
        take(record, &value.point, sizeof value.point);
        return put_numbers(to, (const double[]){value.point.x, value.point.y}, 2);
    case FIELD_COLOR:
        take(record, &value.color, sizeof value.color);
        return put_color(to, value.color, record->layout);
    case FIELD_BOOLEAN:
        take(record, &value.choice, sizeof value.choice);
        return put_word(to, value.choice ? "true" : "false");
    case FIELD_CHOICE:
        take(record, &value.choice, sizeof value.choice);
        return put_literal(put_word(put_literal(to, "\""), spec->choices[value.choice]), "\"");
    default:
        return put_text(record, to);
    }
}

KERNEL_FN void put_field(Unpacking *record, const FieldSpec *spec) {
    char *to = put_key(open_room(record), spec->name);
    uint32_t count = 1;
    bool has_brackets = is_list(spec->type);
    if (has_brackets) {
        take(record, &count, sizeof count);
        *to++ = '[';
    }
    for (uint32_t i = 0; i < count; i++) {
        if (i) {
            close_room(record, to);
            to = put_literal(open_room(record), ", ");
        }
        to = put_entry(to, record, spec);
    }
    close_room(record, has_brackets ? put_literal(to, "]") : to);
}

static void put_transform(Unpacking *record) {
    Transform transform;
    take(record, &transform, sizeof transform);
    char *to = put_key(open_room(record), "transform");
    for (int row = 0; row < (transform_is_affine(&transform) ? 2 : 3); row++) {
        const double *m = transform.m[row];
        to = put_numbers(put_word(to, row ? ", " : "{\"matrix\": ["),
                         (const double[]){m[0] + 0.0, m[1] + 0.0, m[2] + 0.0}, 3);
    }
    close_room(record, put_literal(to, "]}"));
}

size_t shape_record_put_json(Buffer *out, const uint8_t *bytes, Layout layout) {
    char spare[ROOM_NBYTES];
    Unpacking record = {bytes, out, layout, spare};
    RecordHead head;
    take(&record, &head, sizeof head);
    const OpSpec *spec = head.op->spec;
    char *to = put_word(put_literal(open_room(&record), "{\"op\": \""), spec->name);
    close_room(&record, put_literal(to, "\", \"id\": "));
    if (head.op->id)
        buffer_put_json_string(out, head.op->id);
    else
        buffer_puts(out, "null");
    for (uint32_t given = head.given; given; given &= given - 1)
        put_field(&record, &spec->fields[lowest_bit(given)]);
    to = put_key(open_room(&record), COMMON_FIELDS[head.paint].name);
    to = head.paint == COMMON_COLOR ? put_color(to, head.color, layout) : put_text(&record, to);
    to = put_literal(put_number_text(put_literal(to, ", \"opacity\": "), head.opacity), ", \"antialias\": ");
    to = head.antialias ? put_literal(to, "true") : put_literal(to, "false");
    close_room(&record,
               head.has_label ? put_text(&record, put_key(to, COMMON_FIELDS[COMMON_LABEL].name)) : to);
    if (head.has_transform)
        put_transform(&record);
    buffer_putc(out, '}');
    return (size_t)(record.at - bytes);
}
