/* How a shape record lies in memory. */
#pragma once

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
    uint16_t zero; /* in place of padding, so that records compare as bytes */
} RecordHead;

static inline bool is_list(FieldType type) {
    return type == FIELD_NUMBERS || type == FIELD_MATRIX || type == FIELD_POINTS || type == FIELD_COLORS;
}

/* The type of one value, or of one entry of a list, with all that is stored alike as one; 0 bytes for text.
 */
static inline FieldType entry_type(FieldType type, size_t *nbytes) {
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
