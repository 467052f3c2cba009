#include "ops/convert.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { TYPE, MAXVAL, ALPHA, BACKGROUND };

static const FieldSpec FIELDS[] = {
    [TYPE] = {"type", FIELD_CHOICE, "The new type; the input's by default.", .choices = IMAGE_TYPE_NAMES},
    [MAXVAL] = {"maxval", FIELD_WHOLE, "The new maxval; the input's by default, or 255 from bit.", .min = 1,
                .max = MAX_MAXVAL},
    [ALPHA] = {"alpha", FIELD_BOOLEAN,
               "True adds a solid alpha channel, and false takes one away; as the input by default."},
    [BACKGROUND] = {"background", FIELD_COLOR,
                    "What shows through when alpha is taken away; black by default."},
    {0},
};

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    ConvertArgs *convert = op_args(context, sizeof *convert);
    if (!convert)
        return false;
    Layout input = context->inputs[0].layout;
    int type = fields[TYPE].given ? fields[TYPE].choice : input.type;
    int usual_maxval = input.type == IMAGE_BIT ? 255 : input.maxval;
    bool usual_alpha = input.alpha && type != IMAGE_BIT && !fields[BACKGROUND].given;
    bool alpha = fields[ALPHA].given ? fields[ALPHA].choice : usual_alpha;
    if (alpha && type == IMAGE_BIT)
        return op_fail(context, ALPHA, "a bit image cannot have alpha; use type: gray");
    convert->layout =
        layout_make(type, fields[MAXVAL].given ? (int)fields[MAXVAL].number : usual_maxval, alpha);
    convert->background = fields[BACKGROUND].given ? fields[BACKGROUND].color : color_gray(0);
    context->format.layout = convert->layout;
    return true;
}

CPU_FILTER(convert)

const OpSpec convert_op = {
    .name = "convert",
    .role = OP_FILTER,
    .help =
        "Changes the type, maxval or alpha and keeps the look: gray is Rec. 601 luma, and ink is what lies "
        "below half.",
    .example = "{op: bars, size: [336, 192]}\n{op: convert, type: gray, maxval: 1023}",
    .fields = FIELDS,
    .prepare = prepare,
    .filter = convert_filter,
};
