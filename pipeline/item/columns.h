/* A field that differs from one repetition to the next, worked out for a column of repetitions at a time.
 * A job may have millions, so numbers, points and colours written as [a, b] are checked a part at a time, in
 * vectors, and never become lists. Anything else, and any fault, goes through field_from_value. */
#pragma once

#include "pipeline/job/job.h"

enum { MAX_FIELD_PARTS = 3 };

typedef struct {
    const FieldSpec *spec;
    const Expr *expr;
    FieldValue *field;
    uint32_t checked_parts; /* 0 where the first part holds whole values, unchecked */
    Value parts[MAX_FIELD_PARTS][COLUMN_LENGTH];
} FieldColumn;

/* The field's one value; it is left as not given if the setting has no expression. */
static inline bool field_eval(const FieldSpec *spec, Setting setting, const Scope *scope, Format format,
                              FieldValue *field, Error *error) {
    Value value = 0;
    *field = (FieldValue){.at = setting.at, .is_computed = setting.expr && setting.expr->is_computed};
    return !setting.expr || (expr_eval(setting.expr, scope, &value, error) &&
                             field_from_value(spec, value, format, scope->arena, field, error));
}

/* A `when`, in a scope of one row. Any number but 0 is true, as in Python. */
bool condition_eval(Setting when, const Scope *scope, bool *holds, Error *error);
bool column_eval(FieldColumn *column, const Scope *scope, Format format, Error *error);

/* Sets the field to one row's value. Adding zero takes the sign off -0. */
static inline bool column_set_field(const FieldColumn *column, size_t row, Format format, Arena *arena,
                                    Error *error) {
    const Value(*parts)[COLUMN_LENGTH] = column->parts;
    if (column->checked_parts == 0)
        return field_from_value(column->spec, parts[0][row], format, arena, column->field, error);
    if (column->checked_parts == 3)
        column->field->color =
            color_make((int32_t)parts[0][row], (int32_t)parts[1][row], (int32_t)parts[2][row]);
    else if (column->spec->type == FIELD_COLOR)
        column->field->color = color_gray((int32_t)parts[0][row]);
    else
        column->field->point = (Point){parts[0][row] + 0.0, parts[column->checked_parts - 1][row] + 0.0};
    return true;
}
