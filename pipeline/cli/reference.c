#include "pipeline/cli/reference.h"

FieldList op_fields(const OpSpec *spec) {
    FieldList list = {0};
    for (const FieldSpec *field = spec->fields; field->name; field++)
        list.items[list.count++] = field;
    list.own_count = list.count;
    for (int field = 0; field < COMMON_COUNT; field++)
        if (op_takes_field(spec, field))
            list.items[list.count++] = &COMMON_FIELDS[field];
    return list;
}

void put_field_type(Buffer *out, const FieldSpec *field) {
    static const char *const NAMES[] = {[FIELD_WHOLE] = "whole number",
                                        [FIELD_NUMBER] = "number",
                                        [FIELD_BOOLEAN] = "true or false",
                                        [FIELD_CHOICE] = "",
                                        [FIELD_POINT] = "[x, y]",
                                        [FIELD_PAIR] = "number or [x, y]",
                                        [FIELD_SIZE] = "[w, h] or one for both",
                                        [FIELD_SHAPE] = "[x, y] or x",
                                        [FIELD_COLOR] = "colour",
                                        [FIELD_NUMBERS] = "list of numbers",
                                        [FIELD_POINTS] = "list of [x, y]",
                                        [FIELD_MATRIX] = "2 or 3 rows of 3 numbers",
                                        [FIELD_COLORS] = "list of colours",
                                        [FIELD_TEMPLATE] = "text",
                                        [FIELD_LABEL] = "text"};
    buffer_puts(out, NAMES[field->type]);
    for (size_t i = 0; field->choices && field->choices[i]; i++)
        buffer_printf(out, "%s%s", i || field->type != FIELD_CHOICE ? ", " : "", field->choices[i]);
    if (field->max > 0 && field->max != MAX_COORDINATE)
        buffer_printf(out, ", %.16g to %.16g", field->min, field->max);
}

void put_wrapped(Buffer *out, const char *text, size_t indent) {
    enum { LINE_LENGTH = 80 };
    for (size_t column = indent; *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " ");
        if (column > indent && column + 1 + length > LINE_LENGTH) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        buffer_printf(out, "%s%.*s", column > indent ? " " : "", (int)length, text);
        column += length + (column > indent);
        text += length;
    }
    buffer_putc(out, '\n');
}
