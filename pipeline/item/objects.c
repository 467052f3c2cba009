#include "pipeline/item/objects.h"

static bool place_keypoints(MarkMaker *maker, size_t first) {
    Buffer *keypoints = &maker->scene->keypoints;
    if (keypoints->failed)
        return fail_memory(maker->context.error);
    for (size_t i = first; i < BUFFER_COUNT(keypoints, Point); i++)
        if (!op_place_point(&maker->context, BUFFER_ITEMS(keypoints, Point) + i))
            return false;
    return true;
}

static bool start_object(MarkMaker *maker, Value label) {
    Scene *scene = maker->scene;
    SceneObject object = {.label_start = scene->object_labels.size,
                          .first_mark = (uint32_t)BUFFER_COUNT(&scene->marks, Mark),
                          .first_keypoint = (uint32_t)BUFFER_COUNT(&scene->keypoints, Point)};
    value_put_json(&scene->object_labels, label);
    buffer_putc(&scene->object_labels, '\0');
    buffer_append(&scene->objects, &object, sizeof object);
    maker->object = (uint32_t)BUFFER_COUNT(&scene->objects, SceneObject);
    maker->context.keypoints = &scene->keypoints;
    return !(scene->object_labels.failed || scene->objects.failed) || fail_memory(maker->context.error);
}

bool object_part_begin(MarkMaker *maker, ObjectPart *part, const Style *style, bool is_whole,
                       const FieldValue *keypoints) {
    OpContext *context = &maker->context;
    *part = (ObjectPart){is_whole, context->keypoints, BUFFER_COUNT(&maker->scene->keypoints, Point)};
    if (is_whole && !start_object(maker, style->label))
        return false;
    if (!keypoints->given || !context->keypoints)
        return true;
    op_add_keypoints(context, keypoints->points, keypoints->count);
    context->keypoints = NULL;
    return place_keypoints(maker, part->first_keypoint);
}

bool object_part_end(MarkMaker *maker, const ObjectPart *part, bool is_group) {
    Scene *scene = maker->scene;
    /* A group's members have placed their own. */
    if (maker->context.keypoints && !is_group && !place_keypoints(maker, part->first_keypoint))
        return false;
    maker->context.keypoints = part->outer_keypoints;
    if (!part->is_whole)
        return true;
    SceneObject *object = BUFFER_ITEMS(&scene->objects, SceneObject) + maker->object - 1;
    object->mark_count = (uint32_t)BUFFER_COUNT(&scene->marks, Mark) - object->first_mark;
    object->keypoint_count = (uint32_t)BUFFER_COUNT(&scene->keypoints, Point) - object->first_keypoint;
    maker->object = 0;
    if (!object->mark_count)
        scene->objects.size -= sizeof *object;
    return true;
}
