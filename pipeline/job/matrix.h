/* Numbers the combinations of a matrix, less the excluded ones, without listing them. */
#pragma once

#include "pipeline/expr/lists.h"

typedef struct {
    const char *name;
    uint32_t slot;
    uint64_t count;
    const Value *values; /* NULL for a range */
    Range range;
} Axis;

/* A partial combination. */
typedef struct {
    Value *values; /* by axis */
    bool *named;
} Exclusion;

typedef struct {
    Axis *axes;
    uint32_t axis_count;
    const struct Branch *root;
    uint64_t count; /* UINT64_MAX stands for any more */
} Matrix;

Value axis_value(const Axis *axis, uint64_t place);
bool axis_has(const Axis *axis, Value value);

/* Sets `root` and `count` from the axes. */
bool matrix_number(Matrix *matrix, const Exclusion *exclusions, size_t exclusion_count, Arena *arena,
                   Position at, Error *error);
/* How many combinations agree with combination `*number` on the first `axis_count` axes. They lie together,
 * and `*number` becomes the first of them. */
uint64_t matrix_span(const Matrix *matrix, uint32_t axis_count, uint64_t *number);
/* Sets each axis's slot in `values`. */
void matrix_combination(const Matrix *matrix, uint64_t number, Value *values);
