#include "pipeline/item/columns.h"

typedef double TwoValues __attribute__((vector_size(16)));
typedef uint64_t TwoFlags __attribute__((vector_size(16)));

static uint32_t count_parts(const FieldColumn *column, Format format) {
    FieldType type = column->spec->type;
    if (column->expr->kind != EXPR_LIST)
        return type == FIELD_NUMBER || type == FIELD_PAIR;
    uint32_t count = column->expr->operand_count;
    bool is_point = count == 2 && (type == FIELD_POINT || type == FIELD_PAIR);
    bool is_rgb = count == 3 && type == FIELD_COLOR && format.layout.type == IMAGE_RGB;
    return is_point || is_rgb ? count : 0;
}

/* Words and lists are NaNs, which fail every comparison. Adding `rounder` and taking it off again changes a
 * fraction if it is 2^52, and nothing if it is 0. */
static bool all_fit(Value *values, uint32_t length, double min, double max, double rounder) {
    if (length % 2)
        values[length] = values[0];
    TwoFlags fit = {UINT64_MAX, UINT64_MAX};
    for (uint32_t row = 0; row < length; row += 2) {
        TwoValues two;
        memcpy(&two, values + row, sizeof two);
        fit &= (TwoFlags)(two >= min) & (TwoFlags)(two <= max) & (TwoFlags)(two + rounder - rounder == two);
    }
    return fit[0] && fit[1];
}

bool column_eval(FieldColumn *column, const Scope *scope, Format format, Error *error) {
    const FieldSpec *spec = column->spec;
    uint32_t count = count_parts(column, format);
    bool fits = count > 0;
    for (uint32_t i = 0; fits && i < count; i++) {
        Value *part = column->parts[i];
        if (!expr_eval(count == 1 ? column->expr : column->expr->operands[i], scope, part, error))
            return false;
        fits = spec->type == FIELD_COLOR ? all_fit(part, scope->length, 0, format.layout.maxval, 0x1p52)
                                         : all_fit(part, scope->length, spec->min, spec->max, 0);
    }
    column->checked_parts = fits ? count : 0;
    column->field->given = true;
    column->field->is_computed = column->expr->is_computed;
    return fits || expr_eval(column->expr, scope, column->parts[0], error);
}

bool condition_eval(Setting when, const Scope *scope, bool *holds, Error *error) {
    Value value = 1;
    if (when.expr && !expr_eval(when.expr, scope, &value, error))
        return false;
    FieldValue field = {.choice = value_is_true(value), .at = when.at};
    bool ok = value_is_number(value_as_number(value)) ||
              field_from_value(&COMMON_FIELDS[COMMON_WHEN], value, (Format){0}, NULL, &field, error);
    *holds = field.choice;
    return ok;
}
