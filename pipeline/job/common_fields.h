/* Fields that many ops share. */
#pragma once

#include "ops/core/op.h"

/* In runs, each of which is one FieldSection. */
enum {
    COMMON_SIZE,
    COMMON_TYPE,
    COMMON_MAXVAL,
    COMMON_ALPHA,

    COMMON_WHEN,

    COMMON_REPEAT,
    COMMON_COLOR,
    COMMON_OPACITY,
    COMMON_ANTIALIAS,
    COMMON_LABEL,
    COMMON_KEYPOINTS,
    COMMON_IMAGE,
    COMMON_SOURCE,
    COMMON_OFFSET,

    COMMON_SCALE,
    COMMON_ANGLE,
    COMMON_ABOUT,
    COMMON_MOVE,
    COMMON_MATRIX,
    COMMON_FROM,
    COMMON_TO,

    COMMON_OVERLAP,
    COMMON_DISTANCE,
    COMMON_OUTSIDE,
    COMMON_TRIES,

    COMMON_LENS,

    COMMON_BLOCK = COMMON_LENS + LENS_FIELD_COUNT,
    COMMON_GRID,
    COMMON_PARTIAL,
    COMMON_COUNT,
};

typedef struct {
    int first, end;
    OpTrait trait;   /* of the ops that take these fields */
    const char *key; /* of the mapping that holds them; NULL if they are keys of the op itself */
    const char *help;
} FieldSection;

enum {
    SECTION_IMAGE,
    SECTION_WHEN,
    SECTION_SHAPE,
    SECTION_TRANSFORM,
    SECTION_AVOID,
    SECTION_LENS,
    SECTION_LAUNCH,
    SECTION_COUNT
};

enum {
    MAX_REPEAT = 10 * 1000 * 1000, /* also of nested repeats multiplied, and of one group's shapes */
    MAX_TURNS = 30 * 1000 * 1000,  /* repetitions and tries of one op, with its members' */
    MAX_TRIES = 10000,
    MAX_GROUP_DEPTH = 16,
    MAX_MEMBERS = 20000, /* of all groups in a job */
    MAX_BLOCK_THREADS = 1024,
    MAX_GRID_ROWS = 65535,
};

extern const FieldSpec COMMON_FIELDS[COMMON_COUNT];
extern const FieldSection FIELD_SECTIONS[SECTION_COUNT];

/* Whether an op takes a common field as a key of its own, outside any mapping. */
bool op_takes_field(const OpSpec *spec, int common_field);
