/* A shape record as JSON. A set may have a billion, so most of the text goes through a bare cursor. */
#include "pipeline/base/number_text.h"
#include "pipeline/item/shape_record_form.h"
#include "pipeline/item/shape_stencil.h"

/* For a key with one entry, or for a transform. Keys and choices are our own short words. */
enum { ROOM_NBYTES = 512 };

typedef struct {
    const uint8_t *at;
    Buffer *out;
    Layout layout;
    char *spare; /* is written to once the buffer has failed */
    Stencil *stencil;
    bool makes_holes; /* for the numbers at hand */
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

/* Any other number is part of the stencil, so it only fits records that have the same. */
KERNEL_FN char *put_stored(char *to, const Unpacking *record, const uint8_t *stored, size_t nbytes) {
    Stencil *stencil = record->stencil;
    char *end = put_stored_number(to, stored, nbytes);
    if (record->makes_holes && stencil->hole_count < MAX_STENCIL_HOLES && !record->out->failed) {
        const char *text = (const char *)record->out->bytes + stencil->text_start;
        stencil->holes[stencil->hole_count++] =
            (StencilHole){(uint32_t)(stored - stencil->record), (uint32_t)nbytes, (uint32_t)(to - text),
                          (uint32_t)(end - text)};
    }
    return end;
}

KERNEL_FN char *put_color(char *to, const Unpacking *record, const uint8_t *stored) {
    Color color;
    memcpy(&color, stored, sizeof color);
    bool solid = color.a >= record->layout.maxval;
    bool is_rgb = record->layout.type == IMAGE_RGB;
    if (!is_rgb && solid)
        return put_stored(to, record, stored, 3 * sizeof color.r);
    to = put_stored(put_literal(to, "["), record, stored, (is_rgb ? 1 : 3) * sizeof color.r);
    for (size_t channel = 1; is_rgb && channel < 3; channel++)
        to = put_stored(put_literal(to, ", "), record, stored + channel * sizeof color.r, sizeof color.r);
    return put_literal(solid ? to : put_sample_text(put_literal(to, ", "), color.a), "]");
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
    FieldType type = entry_type(spec->type, &nbytes);
    const uint8_t *stored = record->at;
    record->at += nbytes;
    int choice = 0;
    switch (type) {
    case FIELD_NUMBER:
        return put_stored(to, record, stored, sizeof(double));
    case FIELD_POINT:
        to = put_stored(put_literal(to, "["), record, stored, sizeof(double));
        return put_literal(put_stored(put_literal(to, ", "), record, stored + sizeof(double), sizeof(double)),
                           "]");
    case FIELD_COLOR:
        return put_color(to, record, stored);
    case FIELD_BOOLEAN:
        memcpy(&choice, stored, sizeof choice);
        return put_word(to, choice ? "true" : "false");
    case FIELD_CHOICE:
        memcpy(&choice, stored, sizeof choice);
        return put_literal(put_word(put_literal(to, "\""), spec->choices[choice]), "\"");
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
        to = put_word(to, row ? "], [" : "{\"matrix\": [[");
        for (int column = 0; column < 3; column++)
            to = put_number_text(put_word(to, column ? ", " : ""), transform.m[row][column] + 0.0);
    }
    close_room(record, put_literal(to, "]]}"));
}

static bool may_vary(Setting setting) {
    return setting.expr && setting.expr->kind != EXPR_CONSTANT;
}

size_t shape_records_put_json(Buffer *out, const uint8_t *bytes, const uint8_t *end, Layout layout) {
    char spare[ROOM_NBYTES];
    Stencil stencil;
    stencil.record = bytes;
    stencil.text_start = out->size;
    stencil.hole_count = 0;
    Unpacking record = {bytes, out, layout, spare, &stencil};
    RecordHead head;
    take(&record, &head, sizeof head);
    const OpSpec *spec = head.op->spec;
    char *to = put_word(put_literal(open_room(&record), "{\"op\": \""), spec->name);
    close_room(&record, put_literal(to, "\", \"id\": "));
    if (head.op->id)
        buffer_put_json_string(out, head.op->id);
    else
        buffer_puts(out, "null");
    for (uint32_t given = head.given; given; given &= given - 1) {
        record.makes_holes = may_vary(head.op->fields[lowest_bit(given)]);
        put_field(&record, &spec->fields[lowest_bit(given)]);
    }
    to = put_key(open_room(&record), COMMON_FIELDS[head.paint].name);
    record.makes_holes = true;
    to = head.paint == COMMON_COLOR ? put_color(to, &record, bytes + offsetof(RecordHead, color))
                                    : put_text(&record, to);
    record.makes_holes = head.opacity != 1;
    to = put_stored(put_literal(to, ", \"opacity\": "), &record, bytes + offsetof(RecordHead, opacity),
                    sizeof(double));
    to = put_literal(to, ", \"antialias\": ");
    to = head.antialias ? put_literal(to, "true") : put_literal(to, "false");
    close_room(&record,
               head.has_label ? put_text(&record, put_key(to, COMMON_FIELDS[COMMON_LABEL].name)) : to);
    if (head.has_transform)
        put_transform(&record);
    buffer_putc(out, '}');
    stencil.record_nbytes = (size_t)(record.at - bytes);
    return stencil.record_nbytes + stencil_put_followers(&stencil, end, out);
}
