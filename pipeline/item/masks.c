#include "pipeline/item/masks.h"

#include "ops/renumber.h"

void mask_go_on(const Scene *scene, const Op *op, SceneOp *result) {
    if (op->earlier_shapes == NO_OP)
        return;
    const SceneOp *earlier = &scene->ops[op->earlier_shapes];
    result->instances = earlier->instances;
    result->scenery_count = earlier->scenery_count;
    result->ends_in_scenery = earlier->ends_in_scenery;
}

static void add_numbered(Scene *scene, SceneOp *result, uint32_t original, uint32_t number) {
    Mark mark = *scene_mark(scene, original);
    MarkNote note = *scene_note(scene, original);
    mark_set_color(&mark, color_gray((int32_t)number));
    mark.opacity = mark.opacity ? OPAQUE : 0;
    mark.flags |= MARK_INSTANCE;
    /* A mask takes only the alpha of a picture. */
    if (!note.picture_has_alpha) {
        note.args_words -= mark.args - mark_first_word(&mark);
        mark.flags &= (uint8_t)~MARK_PICTURE;
    }
    buffer_append(&scene->marks, &mark, sizeof mark);
    note.repetition += original - note.first_mark;
    scene_add_note(scene, note, 1);
    result->mark_count++;
}

static bool number_shapes(Scene *scene, const Op *op, SceneOp *result, Error *error) {
    const SceneOp *original = &scene->ops[op->mirrors];
    if (result->instances + original->mark_count > MAX_MAXVAL)
        return fail_at(error, op->at, "an instance mask can number %d shapes, and this image has more",
                       MAX_MAXVAL);
    for (uint32_t i = 0; i < original->mark_count; i++)
        add_numbered(scene, result, original->first_mark + i, ++result->instances);
    return true;
}

/* Scenery matters only once there is an object to hide. */
static bool number_objects(Scene *scene, const Op *op, SceneOp *result, Error *error) {
    const SceneOp *original = &scene->ops[op->mirrors];
    uint32_t objects_before = result->instances;
    for (uint32_t mark = original->first_mark; mark < original->first_mark + original->mark_count; mark++) {
        uint32_t object = scene_note(scene, mark)->object;
        if (!object && (!result->instances || scene_mark(scene, mark)->opacity < OPAQUE / 2))
            continue;
        if (object)
            result->instances = objects_before + object - original->first_object;
        else
            result->scenery_count += !result->ends_in_scenery;
        result->ends_in_scenery = !object;
        if (result->instances + result->scenery_count > MAX_MAXVAL)
            return fail_at(
                error, op->at,
                "this image is over the limit of %d objects, with each run of scenery between them as one",
                MAX_MAXVAL);
        add_numbered(scene, result, mark,
                     object ? result->instances : MAX_MAXVAL + 1 - result->scenery_count);
    }
    return true;
}

bool mask_add_marks(Scene *scene, const Op *op, SceneOp *result, Error *error) {
    const SceneOp *original = &scene->ops[op->mirrors];
    result->format = format_make(original->format.width, original->format.height, IMAGE_GRAY, MAX_MAXVAL);
    if (!op_is(op->spec, OP_DRAWS_SHAPES))
        return true;
    result->launch = original->launch;
    return (op->mask ? number_objects : number_shapes)(scene, op, result, error) &&
           (!(scene->marks.failed || scene->notes.failed) || fail_memory(error));
}

/* Gives each object's class + 1 to `numbers`, unless that is NULL. */
static bool find_classes(const Scene *scene, const Job *job, const Mask *mask, uint16_t *numbers,
                         Error *error) {
    for (uint32_t i = 0; i < mask->ops.count; i++) {
        const SceneOp *original = &scene->ops[job->ops[mask->ops.items[i]].mirrors];
        for (uint32_t k = 0; k < original->object_count; k++) {
            const SceneObject *object = scene_object(scene, original->first_object + k);
            int32_t class_number = classes_find(&job->classes, scene_object_label(scene, object));
            if (class_number < 0) {
                const Op *shape = scene_note(scene, object->first_mark)->shape;
                Setting label = shape->common[COMMON_LABEL];
                return classes_fail(&job->classes, scene_object_label(scene, object),
                                    label.expr ? label.at : shape->at, error);
            }
            if (numbers)
                *numbers++ = (uint16_t)(class_number + 1);
        }
    }
    return true;
}

bool mask_check_classes(const Scene *scene, const Job *job, const Mask *mask, Error *error) {
    return find_classes(scene, job, mask, NULL, error);
}

bool mask_add_renumbering(Scene *scene, const Job *job, const Op *op, SceneOp *result, Error *error) {
    const SceneOp *input = &scene->ops[op->inputs[0]];
    size_t nbytes = round_up(sizeof(RenumberArgs) + (input->instances + 1) * sizeof(uint16_t), 8);
    Mark mark = {{0, 0, input->format.width, input->format.height},
                 (uint32_t)(scene->args.size / 8),
                 OPAQUE,
                 .kernel = (uint8_t)op->kind};
    buffer_append(&scene->marks, &mark, sizeof mark);
    scene_add_note(scene, (MarkNote){op, (uint32_t)(nbytes / 8)}, 1);
    RenumberArgs *args = buffer_extend(&scene->args, nbytes);
    if (!args || scene->marks.failed || scene->notes.failed)
        return fail_memory(error);
    result->format = input->format;
    result->mark_count = 1;
    memset(args, 0, nbytes);
    args->last = input->instances;
    uint16_t *numbers = (uint16_t *)(void *)(args + 1);
    for (uint32_t object = 1; object <= input->instances; object++)
        numbers[object] = (uint16_t)object;
    return op->renumbers != RENUMBER_CLASSES || find_classes(scene, job, op->own_mask, numbers + 1, error);
}
