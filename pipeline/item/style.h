/* The fields that any shape or group may have, as they pass from a group down to its members. */
#pragma once

#include "pipeline/item/scene.h"

#define NO_PICTURE UINT32_MAX

typedef struct {
    Color color;
    double opacity;
    bool antialias, sets_antialias;
    /* Into the image, from the coordinates of the op's own fields. */
    bool has_transform;
    Transform transform;
    Position transform_at;
    /* In place of the colour: as PicturePaint numbers it, or NO_PICTURE. */
    uint32_t picture;
    Format picture_format;
    const char *picture_name; /* the file's path, or the source's id */
    Transform from_tiles;     /* into the image */
    Value label;              /* of the object that the op is, or is in */
    bool has_label;
} Style;

/* What an op outside any group inherits. */
Style plain_style(Layout layout);
/* Sets what the op's own fields say. `style` starts as a copy of `inherited`, and may be used again. */
bool style_update(Style *style, const Style *inherited, const Op *op, const FieldValue *common, Scene *scene,
                  const OpContext *context);
/* Fills in the paint of a mark whose picture lies as `from_picture` says. False if that has no area. */
bool style_picture_paint(const Style *style, const Transform *from_picture, bool tiles, PicturePaint *paint);
