#include "ops/text.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/font.h"
#include "ops/core/registry.h"

enum { TEXT, AT, SCALE };
enum { MAX_TEXT_LENGTH = 1000 };

static const FieldSpec FIELDS[] = {
    [TEXT] = {"text", FIELD_TEMPLATE, "Printable ASCII and line breaks; a template, as in paths.",
              .required = true},
    [AT] = {"at", FIELD_POINT, "The top left pixel.", ANYWHERE, .fallback = "[0, 0]"},
    [SCALE] = {"scale", FIELD_NUMBER, "Pixels per dot; a letter takes 6 x 10 dots.", .min = 0.125,
               .max = 65536, .fallback = "1"},
    {0},
};

static bool measure(OpContext *context, TextArgs *text) {
    const char *letters = context->fields[TEXT].text;
    if (strlen(letters) > MAX_TEXT_LENGTH)
        return op_fail(context, TEXT, "the text is over the limit of %d letters", MAX_TEXT_LENGTH);
    text->line_count = 1;
    for (int32_t column = 0; *letters; letters++) {
        if (*letters != '\n' && !font_has(*letters))
            return op_fail(context, TEXT, "the font has only printable ASCII, so it cannot draw '%s'",
                           context->fields[TEXT].text);
        text->line_count += *letters == '\n';
        column = *letters == '\n' ? 0 : column + GLYPH_ADVANCE;
        text->column_count = MAX(text->column_count, column);
    }
    return true;
}

static void typeset(const char *letters, const TextArgs *text, uint16_t *line) {
    for (uint16_t *cell = line; *letters; letters++) {
        if (*letters == '\n') {
            cell = line += text->column_count;
            continue;
        }
        for (int x = 0; x < GLYPH_WIDTH; x++)
            cell[x] = font_column(*letters, x);
        cell += GLYPH_ADVANCE;
    }
}

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    Point corner = {fields[AT].point.x - 0.5, fields[AT].point.y - 0.5};
    TextArgs layout = {to_subpixels(corner.x), to_subpixels(corner.y), to_subpixels(fields[SCALE].number), 0,
                       0};
    if (!measure(context, &layout))
        return false;
    size_t column_total = (size_t)layout.column_count * (size_t)layout.line_count;
    TextArgs *text = op_args(context, sizeof *text + column_total * sizeof(uint16_t));
    if (!text)
        return false;
    *text = layout;
    typeset(fields[TEXT].text, text, (uint16_t *)(text + 1));
    double dot = (double)text->dot / SUBPIXELS;
    op_set_bounds(
        context, corner,
        (Point){corner.x + dot * text->column_count, corner.y + dot * text->line_count * GLYPH_LINE_HEIGHT});
    return true;
}

CPU_PAINTER(text)

const OpSpec text_op = {
    .name = "text",
    .role = OP_SHAPE,
    .help = "Writes text in the built-in bitmap font.",
    .example = "{op: text, size: [320, 60], text: \"Item {index:03}\", at: [16, 12], scale: 4, color: lime}",
    .fields = FIELDS,
    .prepare = prepare,
    .paint = text_paint,
};
