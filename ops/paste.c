/* A paste is the picture's own rectangle, with the picture as its paint. */
#include "ops/core/contour.h"
#include "ops/core/registry.h"

enum { CENTER, SCALE, ANGLE, EXTENT, FIT };
enum { CONTAIN, COVER };

static const FieldSpec FIELDS[] = {
    [CENTER] = {"center", FIELD_POINT, "Where the picture's middle goes; the image's by default.", ANYWHERE},
    [SCALE] = {"scale", FIELD_PAIR, "1 by default; a negative one mirrors.", .min = -MAX_SIDE,
               .max = MAX_SIDE},
    [ANGLE] = ANGLE_FIELD,
    [EXTENT] = {"extent", FIELD_PAIR, "A width and height to fit the picture to, in place of scale.",
                ANY_LENGTH},
    [FIT] = {"fit", FIELD_CHOICE,
             "Shows all of the picture, by default, or fills the extent and cuts the rest off.",
             CHOICES("contain", "cover")},
    {0},
};

static Point find_scale(const FieldValue *fields, Format picture) {
    if (!fields[EXTENT].given)
        return fields[SCALE].given ? fields[SCALE].point : (Point){1, 1};
    double across = fields[EXTENT].point.x / picture.width;
    double down = fields[EXTENT].point.y / picture.height;
    double scale = fields[FIT].choice == COVER ? MAX(across, down) : MIN(across, down);
    return (Point){scale, scale};
}

static bool spans(double center, double half, int32_t side) {
    return center - half <= -0.5 && center + half >= side - 0.5;
}

static bool prepare(OpContext *context) {
    FieldValue *fields = context->fields;
    Format picture = context->picture;
    if (fields[SCALE].given && fields[EXTENT].given)
        return op_fail(context, SCALE, "scale and extent both set the picture's size; keep one of them");
    if (fields[FIT].given && !fields[EXTENT].given)
        return op_fail(context, FIT, "fit needs an extent, as extent: [640, 480]");
    if (!fields[CENTER].given)
        fields[CENTER] = (FieldValue){
            .point = {(context->format.width - 1) / 2.0, (context->format.height - 1) / 2.0}, .given = true};
    Point center = fields[CENTER].point;
    Point scale = find_scale(fields, picture);
    Point middle = {(picture.width - 1) / 2.0, (picture.height - 1) / 2.0};
    context->from_picture = transform_make(scale, fields[ANGLE].number, middle,
                                           (Point){center.x - middle.x, center.y - middle.y});
    Point half = {scale.x * picture.width / 2, scale.y * picture.height / 2};
    if (fields[FIT].choice == COVER)
        half = (Point){fields[EXTENT].point.x / 2, fields[EXTENT].point.y / 2};
    if (fields[ANGLE].number == 0 && !picture.layout.alpha && context->mark->opacity == OPAQUE &&
        spans(center.x, half.x, context->format.width) && spans(center.y, half.y, context->format.height))
        context->mark->flags |= MARK_COVERS;
    return contour_draw_rectangle(context, center, half, fields[ANGLE].number, NULL);
}

const OpSpec paste_op = {
    .name = "paste",
    .role = OP_SHAPE,
    .traits = OP_PASTES,
    .help = "Places a picture, from a file (image) or another op (source), with its alpha.",
    .example = "{id: tile, op: checker, size: 64, colors: [gold, teal]}\n"
               "{op: paste, size: [320, 200], source: tile, scale: 1.5, angle: 20}",
    .fields = FIELDS,
    .prepare = prepare,
};
