/* From an expression's value to a field's, by the field's type. */
#pragma once

#include "ops/core/op.h"
#include "pipeline/expr/compiler.h"
#include "pipeline/expr/eval.h"

/* Fields that many ops share, in three runs: those of a new image, of a shape, and of `launch`. */
enum {
    COMMON_SIZE,
    COMMON_TYPE,
    COMMON_MAXVAL,
    COMMON_REPEAT,
    COMMON_COLOR,
    COMMON_OPACITY,
    COMMON_ANTIALIAS,
    COMMON_LABEL,
    COMMON_BLOCK,
    COMMON_GRID,
    COMMON_PARTIAL,
    COMMON_COUNT,
};
enum { SINK_ASCII, SINK_LAYOUT, SINK_COMPRESSION, SINK_FIELD, SINK_FIELD_COUNT };
enum { SINK_FIELD_INSTANCES = 3 }; /* after the DumpFields */
enum { MAX_REPEAT = 10 * 1000 * 1000, MAX_BLOCK_THREADS = 1024, MAX_GRID_ROWS = 65535 };

extern const FieldSpec COMMON_FIELDS[COMMON_COUNT];
extern const FieldSpec SINK_FIELDS[SINK_FIELD_COUNT + 1];

/* Whether an op takes a common field as a key of its own, outside `launch`. */
bool op_takes_field(const OpSpec *spec, int common_field);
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
