/* One item's ops with every field worked out: the marks and kernel arguments that a back end runs. */
#pragma once

#include "pipeline/item/source.h"

typedef struct {
    Format format;
    uint32_t first_mark, mark_count;
    Launch launch;        /* block_x is 0 without one, and grid_x is 0 where it should fit the work */
    uint64_t peak_nbytes; /* of the largest image from here upstream */
    uint32_t instances;   /* in a mask: the shapes so far, this op's included */
    size_t labels_start, labels_end;
    uint32_t first_file, end_file; /* in the list of those that the item read */
    SourceFile source;
    Surface picture; /* the source's pixels */
    bool ready;
    const char *warning;
} SceneOp;

/* What the host needs to know of a mark besides. */
typedef struct {
    uint32_t args_words;
    uint32_t steps;
} MarkNote;

typedef struct SceneColumns SceneColumns;

/* Zeroed at first; keeps its memory from item to item. */
typedef struct {
    SceneOp *ops;
    uint32_t op_count;
    Buffer marks, notes, args, labels;
    InputLog files;
    Arena arena; /* of one column of repetitions */
    SceneColumns *columns;
} Scene;

bool scene_start(Scene *scene, const Job *job, Error *error);
/* The op's inputs are ready. `scope` holds the item's values. */
bool scene_prepare_op(Scene *scene, const Job *job, uint32_t op, Scope scope, Error *error);
size_t scene_nbytes(const Scene *scene);
void scene_free(Scene *scene);

static inline const Mark *scene_mark(const Scene *scene, uint32_t mark) {
    return BUFFER_ITEMS(&scene->marks, Mark) + mark;
}

static inline const MarkNote *scene_note(const Scene *scene, uint32_t mark) {
    return BUFFER_ITEMS(&scene->notes, MarkNote) + mark;
}

static inline const uint64_t *scene_args(const Scene *scene) {
    return BUFFER_ITEMS(&scene->args, uint64_t);
}
