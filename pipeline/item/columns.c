#include "pipeline/item/columns.h"

#include "pipeline/base/arithmetic.h"
#include "pipeline/base/isa.h"

static uint32_t count_parts(const FieldColumn *column, Format format) {
    FieldType type = column->spec->type;
    if (column->expr->kind != EXPR_LIST)
        return type == FIELD_NUMBER || type == FIELD_WHOLE || type == FIELD_PAIR || type == FIELD_COLOR;
    uint32_t count = column->expr->operand_count;
    bool is_point = count == 2 && (type == FIELD_POINT || type == FIELD_PAIR);
    bool is_rgb = count == 3 && type == FIELD_COLOR && format.layout.type == IMAGE_RGB;
    return is_point || is_rgb ? count : 0;
}

/* Words and lists are NaNs, which fail every comparison. Adding `rounder` and taking it off again changes a
 * fraction if it is about 2^52, and nothing if it is 0. */
KERNEL_FN void find_misfits_body(const Value *values, size_t length, double min, double max, double rounder,
                                 uint64_t *misfits) {
    uint64_t found = 0;
    for (size_t row = 0; row < length; row++) {
        double value = values[row];
        int fits = (value >= min) & (value <= max) & (value + rounder - rounder == value);
        found |= bits_of_double(fits ? 0.0 : 1.0);
    }
    *misfits = found;
}

ISA_CLONES(find_misfits,
           (const Value *values, size_t length, double min, double max, double rounder, uint64_t *misfits),
           (values, length, min, max, rounder, misfits))

static bool all_fit(const FieldSpec *spec, const Value *values, uint32_t length, Format format) {
    uint64_t misfits = 0;
    if (spec->type == FIELD_COLOR)
        find_misfits(values, length, 0, format.layout.maxval, 0x1p52, &misfits);
    else
        find_misfits(values, length, spec->min, spec->max, spec->type == FIELD_WHOLE ? 0x1.8p52 : 0,
                     &misfits);
    return !misfits;
}

/* Points that a name or a sum gave. False, with the first part as it was, unless all are two numbers that
 * fit. */
static bool split_points(FieldColumn *column, uint32_t length, Format format) {
    Value across[COLUMN_LENGTH];
    for (uint32_t row = 0; row < length; row++) {
        const ValueList *point = value_list(column->parts[0][row]);
        if (!point || point->count != 2)
            return false;
        across[row] = point->items[0];
        column->parts[1][row] = point->items[1];
    }
    if (!all_fit(column->spec, across, length, format) ||
        !all_fit(column->spec, column->parts[1], length, format))
        return false;
    memcpy(column->parts[0], across, length * sizeof(Value));
    return true;
}

bool column_eval(FieldColumn *column, const Scope *scope, Format format, Error *error) {
    const FieldSpec *spec = column->spec;
    uint32_t count = count_parts(column, format);
    bool fits = count > 0;
    for (uint32_t i = 0; fits && i < count; i++) {
        Value *part = column->parts[i];
        if (!expr_eval(count == 1 ? column->expr : column->expr->operands[i], scope, part, error))
            return false;
        fits = all_fit(spec, part, scope->length, format);
    }
    column->checked_parts = fits ? count : 0;
    column->field->given = true;
    column->field->is_computed = column->expr->is_computed;
    if (fits || count == 1)
        return true;
    if (!expr_eval(column->expr, scope, column->parts[0], error))
        return false;
    if (spec->type == FIELD_POINT && scope->length > 1 && split_points(column, scope->length, format))
        column->checked_parts = 2;
    return true;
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
