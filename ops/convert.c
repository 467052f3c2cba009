#include "ops/convert.h"

#include "ops/core/registry.h"

enum { TYPE, MAXVAL, ALPHA, BACKGROUND, TRANSFER };

static const FieldSpec FIELDS[] = {
    [TYPE] = {"type", FIELD_CHOICE, "The new type; the input's by default.", .choices = IMAGE_TYPE_NAMES},
    [MAXVAL] = {"maxval", FIELD_WHOLE, "The new maxval; the input's by default, or 255 from bit.", .min = 1,
                .max = MAX_MAXVAL},
    [ALPHA] = {"alpha", FIELD_BOOLEAN,
               "True adds a solid alpha channel, and false takes one away; as the input by default."},
    [BACKGROUND] = {"background", FIELD_COLOR,
                    "What shows through when alpha is taken away; black by default."},
    [TRANSFER] = {"transfer", FIELD_CHOICE,
                  "srgb encodes linear light with the sRGB curve, and linear decodes it.",
                  CHOICES("srgb", "linear")},
    {0},
};

/* The curves never fall, so where both ends of a range agree, so does all between them. */
static void fill_between(const ConvertArgs *convert, uint16_t *table, int32_t low, int32_t high,
                         uint32_t maxval) {
    if (table[low] == table[high]) {
        for (int32_t level = low + 1; level < high; level++)
            table[level] = table[low];
    } else if (high - low > 1) {
        int32_t middle = (low + high) / 2;
        table[middle] = (uint16_t)apply_transfer(convert, middle, maxval);
        fill_between(convert, table, low, middle, maxval);
        fill_between(convert, table, middle, high, maxval);
    }
}

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    Layout input = context->inputs[0].layout;
    bool transfers = fields[TRANSFER].given && input.type != IMAGE_BIT;
    size_t sample_count = (size_t)context->format.width * (size_t)context->format.height * input.channels;
    size_t table_length = transfers && sample_count > input.maxval ? (size_t)input.maxval + 1 : 0;
    ConvertArgs *convert = op_args(context, sizeof *convert + table_length * sizeof(uint16_t));
    if (!convert)
        return false;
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
    convert->transfer = transfers ? fields[TRANSFER].choice : TRANSFER_NONE;
    convert->transfer_maxval = type == IMAGE_BIT ? input.maxval : convert->layout.maxval;
    convert->has_table = table_length;
    if (convert->has_table) {
        uint16_t *table = (uint16_t *)(convert + 1);
        table[input.maxval] = (uint16_t)convert->transfer_maxval;
        fill_between(convert, table, 0, input.maxval, input.maxval);
    }
    return true;
}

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
