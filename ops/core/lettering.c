#include "ops/core/lettering.h"

#include "ops/core/curves.h"
#include "pipeline/font/typeset.h"

/* As FreeType's rasteriser has it. A word's time goes with its edges. */
#define GLYPH_TOLERANCE (1.0 / 16)

enum { USUAL_GLYPH_STEPS = 32 };

static void add_glyph(Buffer *steps, const GlyphOutline *outline, const PlacedGlyph *glyph, Point at,
                      double scale) {
    PathStep *out = buffer_extend(steps, outline->count * sizeof *out);
    for (size_t i = 0; out && i < outline->count; i++) {
        const GlyphStep *step = &outline->steps[i];
        Point points[3];
        for (int k = 0; k < 3; k++)
            points[k] =
                (Point){at.x + (glyph->x + step->x[k]) * scale, at.y - (glyph->y + step->y[k]) * scale};
        if (step->degree == 3)
            out[i] = (PathStep){PATH_CURVE, points[2], {points[0], points[1]}};
        else if (step->degree == 2)
            out[i] = path_quadratic(out[i - 1].to, points[0], points[1]);
        else
            out[i] = (PathStep){step->degree ? PATH_LINE : PATH_MOVE, points[0]};
    }
}

static bool trace(const Lettering *lettering, Buffer *steps, Error *error) {
    Buffer glyphs = {0};
    double width = 0;
    bool ok = typeset(lettering->font, lettering->text, lettering->align, &glyphs, &width, error);
    buffer_grow(steps, MIN(BUFFER_COUNT(&glyphs, PlacedGlyph), 1000) * USUAL_GLYPH_STEPS * sizeof(PathStep));
    for (size_t i = 0; ok && i < BUFFER_COUNT(&glyphs, PlacedGlyph); i++) {
        const PlacedGlyph *glyph = &BUFFER_ITEMS(&glyphs, PlacedGlyph)[i];
        const GlyphOutline *outline = font_outline(lettering->font, glyph->glyph, error);
        ok =
            outline && (BUFFER_COUNT(steps, PathStep) + outline->count <= MAX_PATH_POINTS ||
                        fail(error, ERROR_INPUT, "the text is over the limit of %d curves", MAX_PATH_POINTS));
        if (ok)
            add_glyph(steps, outline, glyph, lettering->at, lettering->height / font_em(lettering->font));
    }
    buffer_free(&glyphs);
    return ok && (!steps->failed || fail_memory(error));
}

bool lettering_draw(OpContext *context, const Lettering *lettering, int field) {
    Buffer buffer = {0};
    bool ok = trace(lettering, &buffer, context->error);
    if (!ok)
        context->error->at = context->fields[field].at;
    const PathStep *steps = BUFFER_ITEMS(&buffer, PathStep);
    size_t count = ok ? BUFFER_COUNT(&buffer, PathStep) : 0;
    Point low = lettering->at;
    Point high = lettering->at;
    if (count)
        path_box(steps, count, &low, &high);
    if (ok && !(MAX(-low.x, -low.y) <= 2 * MAX_COORDINATE && MAX(high.x, high.y) <= 2 * MAX_COORDINATE))
        ok = op_fail(context, field, "the text reaches over 2e9 from the origin");
    lettering_add_keypoints(context, low, high);
    ok = ok && path_draw(context, steps, count, (PathStyle){FILL_NONZERO, NULL, GLYPH_TOLERANCE, field});
    buffer_free(&buffer);
    return ok;
}
