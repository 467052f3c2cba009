#include "ops/core/registry.h"

enum { TYPE, MAXVAL };

static const FieldSpec FIELDS[] = {
    [TYPE] = {"type", FIELD_CHOICE, "The new type; the input's by default.", .choices = IMAGE_TYPE_NAMES},
    [MAXVAL] = {"maxval", FIELD_WHOLE, "The new maxval; the input's by default, or 255 from bit.", .min = 1,
                .max = MAX_MAXVAL},
    {0},
};

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    Format *format = op_args(context, sizeof *format);
    if (!format)
        return false;
    Format input = context->inputs[0];
    int usual_maxval = input.type == IMAGE_BIT ? 255 : input.maxval;
    context->format = *format =
        format_make(input.width, input.height, fields[TYPE].given ? fields[TYPE].choice : input.type,
                    fields[MAXVAL].given ? (int)fields[MAXVAL].number : usual_maxval);
    return true;
}

const OpSpec convert_op = {
    .name = "convert",
    .role = OP_FILTER,
    .help = "Changes the type or maxval and keeps the look: gray is Rec. 601 luma, and ink is what lies "
            "below half.",
    .example = "{op: bars, size: [336, 192]}\n{op: convert, type: gray, maxval: 1023}",
    .fields = FIELDS,
    .prepare = prepare,
};
