/* From an expression's value to a field's, by the field's type. */
#pragma once

#include "pipeline/expr/compiler.h"
#include "pipeline/expr/eval.h"
#include "pipeline/job/common_fields.h"

enum {
    SINK_ASCII,
    SINK_LAYOUT,
    SINK_COMPRESSION,
    SINK_FIELD,
    SINK_LABEL_FORM,
    SINK_MIN_VISIBLE,
    SINK_IMAGES,
    SINK_IDLE,
    SINK_FIELD_COUNT
};
enum { SINK_FIELD_INSTANCES = 3, SINK_FIELD_OBJECTS, SINK_FIELD_CLASSES }; /* the rest are DumpFields */

extern const FieldSpec SINK_FIELDS[SINK_FIELD_COUNT + 1];

size_t field_count(const FieldSpec *fields);
const char *usual_spelling(const char *key);
/* NULL for a key that has none. */
const char *british_spelling(const char *key);

/* Colours depend on `format`; lists go in `arena`. Errors point at `field->at`. */
bool field_from_value(const FieldSpec *spec, Value value, Format format, Arena *arena, FieldValue *field,
                      Error *error);
/* The place of a word among a field's choices, or -1. */
int field_find_choice(const FieldSpec *spec, const char *word);
/* The same for every spelling of a valid value. */
void field_hash(const FieldSpec *spec, Value value, Hasher *hasher);
