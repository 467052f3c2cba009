#include "pipeline/item/style.h"

#include "pipeline/base/exact_math.h"

Style plain_style(Layout layout) {
    return (Style){
        .color = color_gray(layout.maxval), .opacity = 1, .transform = NO_TRANSFORM, .picture = NO_PICTURE};
}

static bool read_corners(const FieldValue *common, Transform *map, Error *error) {
    const FieldValue *from = &common[COMMON_FROM];
    const FieldValue *to = &common[COMMON_TO];
    const FieldValue *wrong = from->count != 4 ? from : to;
    if (wrong->count != 4)
        return fail_at(error, wrong->at, "a transform's from and to need four points each, not %u",
                       wrong->count);
    if (!transform_between(from->points, to->points, map))
        return fail_at(error, to->at,
                       "the transform cannot be inverted: three of its four points lie on a line");
    for (int i = 0; i < 4; i++)
        if (!(transform_depth(map, from->points[i]) > 0))
            return fail_at(
                error, to->at,
                "the transform puts one of its own points behind the camera: from and to must both go "
                "round a convex shape");
    return true;
}

static bool read_transform(const FieldValue *common, Position at, Transform *map, Error *error) {
    if (common[COMMON_FROM].given)
        return read_corners(common, map, error);
    if (!common[COMMON_MATRIX].given) {
        Point scale = common[COMMON_SCALE].given ? common[COMMON_SCALE].point : (Point){1, 1};
        *map = transform_make(scale, common[COMMON_ANGLE].number, common[COMMON_ABOUT].point,
                              common[COMMON_MOVE].point);
        return (scale.x != 0 && scale.y != 0) ||
               fail_at(error, common[COMMON_SCALE].at, "the transform cannot be inverted: its scale is 0");
    }
    Transform inverse;
    *map = NO_TRANSFORM;
    memcpy(map->m, common[COMMON_MATRIX].numbers, common[COMMON_MATRIX].count * sizeof(double));
    return transform_invert(map, &inverse) ||
           fail_at(error, at, "the transform cannot be inverted: its matrix flattens everything to a line");
}

static bool read_picture(Style *style, const Op *op, const FieldValue *common, Scene *scene,
                         const OpContext *context) {
    if (op->source_id) {
        style->picture = op->source_slot;
        style->picture_format = context->inputs[op->source_slot];
        style->picture_name = op->source_id;
    } else {
        const ScenePicture *picture =
            scene_open_picture(scene, common[COMMON_IMAGE].text, common[COMMON_IMAGE].at, context->error);
        if (!picture)
            return false;
        style->picture = MAX_OP_INPUTS + (uint32_t)(picture - scene_pictures(scene));
        style->picture_format = picture->surface.format;
        style->picture_name = common[COMMON_IMAGE].text;
    }
    /* Whole pixels, so that tiles stay sharp. */
    Transform *move = &style->from_tiles;
    *move = NO_TRANSFORM;
    move->m[0][2] = round_half_up(common[COMMON_OFFSET].point.x);
    move->m[1][2] = round_half_up(common[COMMON_OFFSET].point.y);
    if (style->has_transform)
        *move = transform_join(&style->transform, move);
    return true;
}

bool style_update(Style *style, const Style *inherited, const Op *op, const FieldValue *common, Scene *scene,
                  const OpContext *context) {
    if (common[COMMON_COLOR].given) {
        style->color = common[COMMON_COLOR].color;
        style->picture = NO_PICTURE;
    }
    if (common[COMMON_OPACITY].given)
        style->opacity = common[COMMON_OPACITY].number;
    if (common[COMMON_ANTIALIAS].given) {
        style->antialias = common[COMMON_ANTIALIAS].choice;
        style->sets_antialias = true;
    }
    if (common[COMMON_LABEL].given && !inherited->has_label) {
        style->label = common[COMMON_LABEL].number;
        style->has_label = true;
    }
    if (op->has_transform) {
        Transform own;
        if (!read_transform(common, op->transform_at, &own, context->error))
            return false;
        style->transform = inherited->has_transform ? transform_join(&inherited->transform, &own) : own;
        style->transform_at = op->transform_at;
        style->has_transform = true;
    }
    return !(common[COMMON_IMAGE].given || op->source_id) || read_picture(style, op, common, scene, context);
}

static bool is_whole_shift(double shift) {
    return shift == floor(shift) && fabs(shift) < 0x1p40;
}

bool style_picture_paint(const Style *style, const Transform *from_picture, bool tiles, PicturePaint *paint) {
    memset(&paint->picture, 0, sizeof *paint - offsetof(PicturePaint, picture));
    paint->picture = style->picture;
    paint->tiles = tiles;
    Transform *map = &paint->to_picture;
    bool only_moves = transform_only_moves(from_picture);
    if (only_moves) {
        *map = NO_TRANSFORM;
        map->m[0][2] = -from_picture->m[0][2];
        map->m[1][2] = -from_picture->m[1][2];
    } else if (!transform_invert(from_picture, map)) {
        *map = NO_TRANSFORM;
        return false;
    }
    paint->aligned = only_moves && is_whole_shift(map->m[0][2]) && is_whole_shift(map->m[1][2]);
    if (!paint->aligned && transform_is_affine(from_picture)) {
        map->m[2][2] = 1;
        paint->reach_x = tent_reach(map, 0, 0, 1);
        paint->reach_y = tent_reach(map, 1, 0, 1);
    }
    return true;
}
