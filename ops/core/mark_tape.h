/* A repeated shape whose marks are left to the back end, so that a GPU draws their numbers and lays them out
 * itself. The tape's x is the repetition, and it has one more kind of step: a draw. A tape is made only if no
 * repetition can fail, so running it reports nothing. */
#pragma once

#include "ops/core/mark.h"
#include "ops/core/tape.h"
#include "pipeline/expr/draw_rules.h"

enum { MAX_TAPED_FIELDS = 5, MAX_TAPED_SHAPES = 4, MAX_TAPED_DRAWS = 32, MAX_TAPED_REGISTERS = 48 };

/* A shape's results: both parts of each of its op's first fields, and then these. */
enum {
    TAPED_RED = 2 * MAX_TAPED_FIELDS,
    TAPED_GREEN,
    TAPED_BLUE,
    TAPED_OPACITY,
    TAPED_PICTURE, /* a place among the shape's own */
    TAPED_OFFSET_X,
    TAPED_OFFSET_Y,
    TAPED_RESULT_COUNT
};

typedef struct {
    DrawKey key;
    uint64_t site;
    uint32_t count; /* of the whole numbers that it picks from, starting at 0; or else 0 */
    bool is_normal; /* otherwise a fraction */
} TapedDraw;

typedef struct {
    uint8_t kind, flags;                 /* its op's, and its marks' */
    uint8_t results[TAPED_RESULT_COUNT]; /* their registers */
    uint32_t first_picture;
} TapedShape;

/* The tape's steps and tables follow, and then the pictures, as PicturePaint numbers them. */
typedef struct {
    Format format;
    uint32_t repeat, shape_count;
    uint32_t args_words; /* for each mark */
    uint32_t picture_count;
    bool picks_one; /* of the shapes in each repetition, by the register `pick`; or else it has them all */
    uint8_t pick;
    TapedShape shapes[MAX_TAPED_SHAPES];
    TapedDraw draws[MAX_TAPED_DRAWS]; /* by a TAPE_DRAW's `input` */
    Tape tape;
} MarkTape;

KERNEL_FN uint32_t mark_tape_count(const MarkTape *marks) {
    return marks->repeat * (marks->picks_one ? 1 : marks->shape_count);
}

KERNEL_FN const uint32_t *mark_tape_pictures(const MarkTape *marks) {
    return (const uint32_t *)(const void *)(tape_tables(&marks->tape) + marks->tape.table_length);
}

KERNEL_FN size_t mark_tape_nbytes(const MarkTape *marks) {
    return offsetof(MarkTape, tape) + tape_nbytes(&marks->tape) +
           round_up(marks->picture_count * sizeof(uint32_t), 8);
}
