#include "pipeline/item/scene.h"

#include "pipeline/reader/input_picture.h"

#include <stdlib.h>

#define SCENE_BUFFERS(scene)                                                                                 \
    {                                                                                                        \
        &(scene)->marks, &(scene)->notes, &(scene)->args, &(scene)->labels, &(scene)->objects,               \
            &(scene)->object_labels, &(scene)->keypoints, &(scene)->links, &(scene)->link_sets,              \
            &(scene)->routes, &(scene)->mark_tapes                                                           \
    }

/* Of the room that the last item took. */
#define FETCHED_NBYTES ((size_t)2048)

bool scene_start(Scene *scene, const Job *job, Error *error) {
    if (!scene->ops)
        scene->ops = malloc(MAX(job->op_count, 1) * sizeof(SceneOp));
    if (!scene->ops)
        return fail_memory(error);
    scene->op_count = job->op_count;
    memset(scene->ops, 0, scene->op_count * sizeof(SceneOp));
    Buffer *buffers[] = SCENE_BUFFERS(scene);
    /* Never NULL, so that an empty run of marks or objects still has an address. */
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        size_t last_nbytes = buffers[i]->size;
        buffer_clear(buffers[i]);
        buffer_fetch_room(buffers[i], MIN(last_nbytes, FETCHED_NBYTES));
        if (!buffer_extend(buffers[i], 0))
            return fail_memory(error);
    }
    scene->pictures.record_nbytes = sizeof(ScenePicture);
    key_table_clear(&scene->pictures);
    scene->decoded_count = 0;
    return true;
}

size_t scene_nbytes(const Scene *scene) {
    size_t nbytes = scene->op_count * sizeof(SceneOp) + scene->files.held_nbytes;
    const Buffer *buffers[] = SCENE_BUFFERS(scene);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        nbytes += buffers[i]->size;
    return nbytes;
}

size_t scene_pending_nbytes(const Scene *scene) {
    return scene_nbytes(scene) - scene->files.held_nbytes + scene->files.held_nbytes / 8;
}

void scene_free(Scene *scene) {
    input_log_free(&scene->files);
    key_table_free(&scene->pictures);
    free(scene->ops);
    Buffer *buffers[] = SCENE_BUFFERS(scene);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    *scene = (Scene){0};
}

SceneExtent scene_extent(const Scene *scene) {
    return (SceneExtent){(uint32_t)BUFFER_COUNT(&scene->marks, Mark),
                         scene->args.size,
                         scene->labels.size,
                         scene->objects.size,
                         scene->object_labels.size,
                         scene->keypoints.size};
}

void scene_shrink(Scene *scene, SceneExtent extent) {
    scene->marks.size = extent.mark_count * sizeof(Mark);
    const MarkNote *notes = BUFFER_ITEMS(&scene->notes, MarkNote);
    while (scene->notes.size &&
           notes[BUFFER_COUNT(&scene->notes, MarkNote) - 1].first_mark >= extent.mark_count)
        scene->notes.size -= sizeof(MarkNote);
    scene->args.size = extent.args;
    scene->labels.size = extent.labels;
    scene->objects.size = extent.objects;
    scene->object_labels.size = extent.object_labels;
    scene->keypoints.size = extent.keypoints;
}

const ScenePicture *scene_open_picture(Scene *scene, const char *path, Position at, Error *error) {
    const InputFile *file = input_open(&scene->files, path, at, error);
    if (!file)
        return NULL;
    ScenePicture *picture = key_table_put(&scene->pictures, digest_key(input_digest(file)));
    if (!(picture || fail_memory(error)) ||
        !(picture->file || input_format(&scene->files, file, &picture->surface.format, error)))
        return NULL;
    picture->file = file;
    return picture;
}

bool scene_decode_pictures(Scene *scene, Error *error) {
    while (scene->decoded_count < scene_picture_count(scene)) {
        ScenePicture *entry = BUFFER_ITEMS(&scene->pictures.records, ScenePicture) + scene->decoded_count++;
        const Picture *picture = entry->file ? input_picture(&scene->files, entry->file, error) : NULL;
        if (picture)
            entry->surface = picture->surface;
        else if (entry->file)
            return false;
    }
    return true;
}

const MarkNote *scene_note(const Scene *scene, uint32_t mark) {
    const MarkNote *notes = BUFFER_ITEMS(&scene->notes, MarkNote);
    size_t count = BUFFER_COUNT(&scene->notes, MarkNote);
    if (mark < count && notes[mark].first_mark == mark)
        return &notes[mark];
    for (; count > 1; count -= count / 2)
        notes += notes[count / 2].first_mark <= mark ? count / 2 : 0;
    return notes;
}
