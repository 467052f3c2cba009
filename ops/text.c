#include "ops/text.h"

#include "ops/core/contour.h"
#include "ops/core/cpu_kernel.h"
#include "ops/core/font.h"
#include "ops/core/lettering.h"
#include "ops/core/registry.h"
#include "pipeline/font/input_font.h"

#include <stdlib.h>

enum { TEXT, AT, SCALE, ALIGN, FONT, HEIGHT };
enum { MAX_TEXT_LENGTH = 1000 };

static const FieldSpec FIELDS[] = {
    [TEXT] = {"text", FIELD_TEMPLATE, "May have line breaks; a template, as in paths.", .required = true},
    [AT] = {"at", FIELD_POINT, "The start of the baseline, or the built-in font's top left pixel.", ANYWHERE,
            .fallback = "[0, 0]"},
    [SCALE] = {"scale", FIELD_NUMBER, "Pixels per dot of the built-in font; a letter takes 6 x 10 dots.",
               .min = 0.125, .max = 65536, .fallback = "1"},
    [ALIGN] = {"align", FIELD_CHOICE, "Which part of each line lies at `at`; left by default.",
               CHOICES("left", "center", "right")},
    [FONT] = {"font", FIELD_TEMPLATE, "A TTF or OTF file; a template. The built-in font has printable ASCII.",
              .names_file = true},
    [HEIGHT] = {"height", FIELD_NUMBER, "The size of `font`: its em, in pixels.", .min = 0, .max = MAX_SIDE},
    {0},
};

/* The dots as the shape's own coordinates have them. */
typedef struct {
    Point corner;
    double dot;
    int32_t column_count, line_count;
    const uint16_t *columns;
} Dots;

static bool measure(OpContext *context, Dots *text) {
    const char *letters = context->fields[TEXT].text;
    if (strlen(letters) > MAX_TEXT_LENGTH)
        return op_fail(context, TEXT, "the text is over the limit of %d letters", MAX_TEXT_LENGTH);
    text->line_count = 1;
    for (int32_t column = 0; *letters; letters++) {
        if (*letters != '\n' && !font_has(*letters))
            return op_fail(context, TEXT,
                           "the built-in font has only printable ASCII, so it cannot draw '%s'; name a font",
                           context->fields[TEXT].text);
        text->line_count += *letters == '\n';
        column = *letters == '\n' ? 0 : column + GLYPH_ADVANCE;
        text->column_count = MAX(text->column_count, column);
    }
    return true;
}

static void set_columns(const char *letters, const Dots *text, double align, uint16_t *line) {
    for (int32_t row = 0; row < text->line_count; row++, letters++, line += text->column_count) {
        int32_t length = (int32_t)strcspn(letters, "\n");
        uint16_t *cell = line + (int32_t)(align * (text->column_count - length * GLYPH_ADVANCE));
        for (; length > 0; length--, letters++, cell += GLYPH_ADVANCE)
            for (int x = 0; x < GLYPH_WIDTH; x++)
                cell[x] = font_column(*letters, x);
    }
}

static Point dot_corner(const Dots *dots, int32_t column, int32_t row) {
    return (Point){dots->corner.x + dots->dot * column, dots->corner.y + dots->dot * row};
}

static void add_keypoints(OpContext *context, const Dots *dots) {
    Box ink = {INT32_MAX, INT32_MAX, 0, 0};
    for (int32_t i = 0; i < dots->column_count * dots->line_count; i++) {
        if (!dots->columns[i])
            continue;
        int32_t x = i % dots->column_count;
        int32_t y = i / dots->column_count * GLYPH_LINE_HEIGHT;
        ink = (Box){MIN(ink.left, x), MIN(ink.top, y + (int32_t)lowest_bit(dots->columns[i])),
                    MAX(ink.right, x + 1), MAX(ink.bottom, y + (int32_t)highest_bit(dots->columns[i]) + 1)};
    }
    lettering_add_keypoints(context, dot_corner(dots, MIN(ink.left, ink.right), MIN(ink.top, ink.bottom)),
                            dot_corner(dots, ink.right, ink.bottom));
}

/* A contour for each upright run of dots. It has every dot's corners, so that neighbours share exact edges.
 */
static bool draw_transformed(OpContext *context, const Dots *dots) {
    Contours contours = contours_start(context);
    for (int32_t i = 0; i < dots->column_count * dots->line_count; i++) {
        int32_t x = i % dots->column_count;
        for (uint32_t rest = dots->columns[i]; rest;) {
            uint32_t first = lowest_bit(rest);
            int32_t length = (int32_t)lowest_bit(~(rest >> first));
            int32_t top = i / dots->column_count * GLYPH_LINE_HEIGHT + (int32_t)first;
            Point corners[2 * (GLYPH_HEIGHT + 1)];
            for (int32_t k = 0; k <= length; k++) {
                corners[k] = dot_corner(dots, x + 1, top + k);
                corners[2 * length + 1 - k] = dot_corner(dots, x, top + k);
            }
            contours_add(&contours, corners, 2 * (size_t)length + 2, 1);
            rest &= rest + (1U << first);
        }
    }
    return contours_finish(&contours, FILL_NONZERO);
}

static bool draw_upright(OpContext *context, const Dots *dots) {
    Point corner = dots->corner;
    size_t nbytes = (size_t)dots->column_count * (size_t)dots->line_count * sizeof(uint16_t);
    TextArgs *text = op_place_point(context, &corner) ? op_args(context, sizeof *text + nbytes) : NULL;
    if (!text)
        return false;
    *text = (TextArgs){to_subpixels(corner.x), to_subpixels(corner.y), to_subpixels(dots->dot),
                       dots->column_count, dots->line_count};
    memcpy(text + 1, dots->columns, nbytes);
    op_set_bounds(context, corner,
                  (Point){corner.x + dots->dot * dots->column_count,
                          corner.y + dots->dot * dots->line_count * GLYPH_LINE_HEIGHT});
    return true;
}

static bool prepare_built_in(OpContext *context, double align) {
    const FieldValue *fields = context->fields;
    Dots dots = {.dot = (double)to_subpixels(fields[SCALE].number) / SUBPIXELS};
    if (!measure(context, &dots))
        return false;
    uint16_t *columns = calloc((size_t)dots.column_count * (size_t)dots.line_count + 1, sizeof *columns);
    if (!columns)
        return fail_memory(context->error);
    set_columns(fields[TEXT].text, &dots, align, columns);
    dots.columns = columns;
    /* The last column is the gap to a next letter, and `at` is a pixel, not a corner. */
    double shift = align * (dots.dot * (dots.column_count - 1) - 1);
    dots.corner = (Point){fields[AT].point.x - 0.5 - shift, fields[AT].point.y - 0.5};
    if (context->keypoints)
        add_keypoints(context, &dots);
    bool upright = !context->transform || transform_only_moves(context->transform);
    bool ok = upright ? draw_upright(context, &dots) : draw_transformed(context, &dots);
    free(columns);
    return ok;
}

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    double align = fields[ALIGN].choice / 2.0;
    if (!fields[FONT].given)
        return fields[HEIGHT].given
                   ? op_fail(context, HEIGHT, "height needs a font; size the built-in one with scale")
                   : prepare_built_in(context, align);
    if (fields[SCALE].number != 1)
        return op_fail(context, SCALE, "scale is for the built-in font; size a font with height");
    if (!fields[HEIGHT].given)
        return op_fail(context, FONT, "a font needs its size in pixels, as height: 32");
    if (fields[AT].point.y == 0 && !fields[AT].is_computed && !context->transform)
        context->warning = "with a font, at is on the baseline, so at y = 0 the text is above the image";
    Lettering lettering = {input_font(context->files, fields[FONT].text, fields[FONT].at, context->error),
                           fields[TEXT].text, fields[AT].point, fields[HEIGHT].number, align};
    return lettering.font && lettering_draw(context, &lettering, TEXT);
}

CPU_PAINTER(text)

const OpSpec text_op = {
    .name = "text",
    .role = OP_SHAPE,
    .help = "Writes text, in a font of yours or the built-in bitmap font.",
    .example = "{op: text, size: [320, 60], text: \"Item {index:03}\", at: [16, 12], scale: 4, color: lime}",
    .fields = FIELDS,
    .prepare = prepare,
    .paint = text_paint,
};
