/* One item's ops with every field worked out: the marks and kernel arguments that a back end runs. */
#pragma once

#include "ops/core/mark_tape.h"
#include "ops/core/picture_paint.h"
#include "pipeline/item/source.h"

typedef struct {
    Format format;
    uint32_t first_mark, mark_count;
    bool is_taped; /* so it has no marks, but a tape of them */
    size_t tape_start;
    size_t taped_nbytes;    /* of the back end's, for the marks of its tape; 0 if it can have none */
    Launch launch;          /* block_x is 0 without one, and grid_x is 0 where it should fit the work */
    uint64_t peak_nbytes;   /* of the largest image from here upstream */
    uint32_t instances;     /* in a mask: the shapes so far, this op's included */
    uint32_t scenery_count; /* in a mask of objects, where `instances` counts those */
    bool ends_in_scenery;
    uint32_t link_set;                   /* 1 + a place in the scene's, or 0; see mask_routes.c */
    size_t routes_start, routes_nbytes;  /* of its RouteList, if it has marks to count */
    uint32_t first_object, object_count; /* recorded only if the op `has_objects` */
    size_t labels_start, labels_end;
    uint32_t first_file, end_file; /* in the list of those that the item read */
    SourceFile source;
    Surface picture; /* the source's pixels */
    bool ready;
    const char *warning;
} SceneOp;

/* What the host needs to know of a mark besides. Marks that differ only in `i`, which counts up, may share
 * one. */
typedef struct {
    const Op *shape; /* the op that drew it, which may be a group's member */
    uint32_t args_words;
    uint32_t repetition; /* the first mark's `i` */
    uint32_t object;     /* 1 + a place in the scene's objects, or 0 */
    bool picture_has_alpha;
    uint32_t first_mark;
} MarkNote;

/* A labelled shape or group, as one repetition drew it. Keypoints are in the pixels of its op's image. */
typedef struct {
    size_t label_start; /* of its JSON text in `object_labels` */
    uint32_t first_mark, mark_count;
    uint32_t first_keypoint, keypoint_count;
} SceneObject;

/* A file that marks paint with. */
typedef struct {
    uint64_t key;
    const InputFile *file;
    Surface surface; /* has pixels once the scene's pictures are decoded */
} ScenePicture;

/* Whether a repeated shape may be left to a mark tape. Only a fused node can take one. */
typedef enum { TAPING_OFF, TAPING_NOTED /* only `taped_nbytes` is set */, TAPING_ON } TapingMode;

/* The display list of one item, and all that goes with it. Groups, repeats and conditions are gone by here:
 * a group with `repeat: 3` and two members is one SceneOp with six marks, and three objects if it has a
 * label. Zeroed at first; keeps its memory from item to item. */
typedef struct {
    SceneOp *ops;
    uint32_t op_count;
    Buffer marks, notes, args, mark_tapes;
    Buffer labels;     /* shape records */
    bool skips_labels; /* so there are none; its owner sets this */
    bool seeks_slips;  /* that take time to find; its owner sets this too */
    TapingMode taping; /* and this */
    Buffer objects, object_labels, keypoints;
    Buffer links, link_sets, routes;
    KeyTable pictures; /* of ScenePicture */
    size_t decoded_count;
    InputLog files;
} Scene;

/* How much a scene holds, so that a try which does not fit can be taken back. */
typedef struct {
    uint32_t mark_count;
    size_t args, labels, objects, object_labels, keypoints;
} SceneExtent;

bool scene_start(Scene *scene, const Job *job, Error *error);
size_t scene_nbytes(const Scene *scene);
/* Counts little of the decoded inputs, which have a budget of their own, and which items often share. */
size_t scene_pending_nbytes(const Scene *scene);
void scene_free(Scene *scene);

SceneExtent scene_extent(const Scene *scene);
void scene_shrink(Scene *scene, SceneExtent extent);
/* NULL on an error. The address lapses with the next call. */
const ScenePicture *scene_open_picture(Scene *scene, const char *path, Position at, Error *error);
/* Those that were opened since the last call. A recipe needs only their files. */
bool scene_decode_pictures(Scene *scene, Error *error);

static inline const ScenePicture *scene_pictures(const Scene *scene) {
    return BUFFER_ITEMS(&scene->pictures.records, ScenePicture);
}

static inline size_t scene_picture_count(const Scene *scene) {
    return BUFFER_COUNT(&scene->pictures.records, ScenePicture);
}

static inline const SceneObject *scene_object(const Scene *scene, uint32_t object) {
    return BUFFER_ITEMS(&scene->objects, SceneObject) + object;
}

static inline const char *scene_object_label(const Scene *scene, const SceneObject *object) {
    return (const char *)scene->object_labels.bytes + object->label_start;
}

static inline const Mark *scene_mark(const Scene *scene, uint32_t mark) {
    return BUFFER_ITEMS(&scene->marks, Mark) + mark;
}

/* NULL unless the op is taped. */
static inline const MarkTape *scene_mark_tape(const Scene *scene, uint32_t op) {
    return scene->ops[op].is_taped
               ? (const MarkTape *)(const void *)(scene->mark_tapes.bytes + scene->ops[op].tape_start)
               : NULL;
}

const MarkNote *scene_note(const Scene *scene, uint32_t mark);

static inline uint32_t scene_repetition(const Scene *scene, uint32_t mark) {
    const MarkNote *note = scene_note(scene, mark);
    return note->repetition + (mark - note->first_mark);
}

/* For the last `count` marks. */
static inline void scene_add_note(Scene *scene, MarkNote note, uint32_t count) {
    MarkNote *room = buffer_extend(&scene->notes, sizeof note);
    note.first_mark = (uint32_t)BUFFER_COUNT(&scene->marks, Mark) - count;
    if (room)
        *room = note;
}

static inline const uint64_t *scene_args(const Scene *scene) {
    return BUFFER_ITEMS(&scene->args, uint64_t);
}
