#include "ops/core/path_data.h"
#include "ops/core/registry.h"

enum { DATA, RULE, WIDTH };

static const FieldSpec FIELDS[] = {
    [DATA] = {"d", FIELD_TEMPLATE, "SVG path data; a template, as in paths of files.", .required = true},
    [RULE] = {"rule", FIELD_CHOICE, "Which points are inside, as SVG's fill-rule.", .fallback = "nonzero",
              CHOICES("nonzero", "evenodd")},
    [WIDTH] = {"width", FIELD_NUMBER, "Strokes the path this thick, with mitred corners and flat ends.",
               ANY_LENGTH},
    {0},
};

static bool has_only_single_lines(const PathStep *steps, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (steps[i].verb == PATH_CURVE || (steps[i].verb == PATH_LINE && steps[i - 1].verb != PATH_MOVE))
            return false;
    return count > 1;
}

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    Buffer steps = {0};
    bool ok = path_data_parse(fields[DATA].text, &steps, context->keypoints, context->error);
    if (!ok)
        context->error->at = fields[DATA].at;
    if (ok && !fields[WIDTH].given &&
        has_only_single_lines(BUFFER_ITEMS(&steps, PathStep), BUFFER_COUNT(&steps, PathStep)))
        context->warning = "a path is filled, and these lines enclose nothing; give it a width to stroke it";
    ok = ok && path_draw(context, BUFFER_ITEMS(&steps, PathStep), BUFFER_COUNT(&steps, PathStep),
                         (PathStyle){(FillRule)fields[RULE].choice, &fields[WIDTH], 1.0 / 32, DATA});
    buffer_free(&steps);
    return ok;
}

const OpSpec path_op = {
    .name = "path",
    .role = OP_SHAPE,
    .help = "Fills or strokes lines, curves and arcs, written as SVG path data.",
    .example =
        "{op: path, size: [320, 200], d: \"M160 180 L95 105 A42 42 0 1 1 160 55 A42 42 0 1 1 225 105 Z\", "
        "color: crimson, antialias: true}",
    .fields = FIELDS,
    .prepare = prepare,
};
