/* What an op declares: a table of fields, and a step that turns their values into kernel arguments. */
#pragma once

#include "ops/core/bounds.h"
#include "ops/core/compose.h"
#include "ops/core/launch.h"
#include "ops/core/transform.h"
#include "pipeline/base/buffer.h"
#include "pipeline/base/exact_math.h"
#include "pipeline/base/version.h"

#define MAX_COORDINATE 1e9
enum { MAX_OP_FIELDS = 12, MAX_FIELD_LIST = 4096 };

typedef enum {
    FIELD_WHOLE,
    FIELD_NUMBER,
    FIELD_BOOLEAN,
    FIELD_CHOICE,
    FIELD_POINT,
    FIELD_PAIR,  /* one number n means [n, n] */
    FIELD_SIZE,  /* a whole FIELD_PAIR */
    FIELD_SHAPE, /* whole; one number n means [n, 1] */
    FIELD_COLOR,
    FIELD_NUMBERS,
    FIELD_POINTS,
    FIELD_MATRIX, /* two or three rows of three, in `numbers` */
    FIELD_COLORS,
    FIELD_TEMPLATE,
    FIELD_LABEL,
} FieldType;

/* A table ends with a row that has no name. */
typedef struct {
    const char *name;
    FieldType type;
    const char *help;
    double min, max;
    const char *fallback; /* the default, as an expression */
    const char *const
        *choices; /* a colour's are words that it takes too: the value then has `text` and `choice` */
    bool required;
    bool names_file; /* that the op reads while an item is prepared */
} FieldSpec;

#define ANYWHERE .min = -MAX_COORDINATE, .max = MAX_COORDINATE
#define ANY_LENGTH .min = 0, .max = MAX_COORDINATE
#define CHOICES(...)                                                                                         \
    .choices = (const char *const[]) {                                                                       \
        __VA_ARGS__, NULL                                                                                    \
    }
#define ANGLE_FIELD                                                                                          \
    { "angle", FIELD_NUMBER, "Clockwise turn in degrees.", ANYWHERE, .fallback = "0" }
#define OUTLINE_FIELD                                                                                        \
    { "width", FIELD_NUMBER, "Draws an outline of this thickness, centred on the edge.", ANY_LENGTH }

/* The member that the field's type names holds the value. */
typedef struct {
    union {
        double number; /* also of a label without text */
        Point point;   /* and pairs, sizes and shapes */
        Color color;
        int choice; /* and booleans */
        const double *numbers;
        const Point *points;
        const Color *colors;
    };
    const char *text;
    uint32_t count;
    Position at;
    bool given;       /* by the job or by a default */
    bool is_computed; /* by an expression, so a colour's samples are rounded and clamped */
} FieldValue;

typedef enum {
    OP_PATTERN, /* paints every pixel of an image */
    OP_SHAPE,   /* paints part of an image; may repeat, and is labelled */
    OP_GROUP,   /* paints other shapes and groups, its members */
    OP_FILTER,  /* makes a new image from others */
    OP_PROBE,   /* records its launch */
    OP_SOURCE,  /* loads a file */
} OpRole;

enum { LENS_FOCAL, LENS_CENTER, LENS_K1, LENS_K2, LENS_P1, LENS_P2, LENS_K3, LENS_FIELD_COUNT };

/* An OP_SOURCE has no kernel, and these fields. */
enum { SOURCE_PATH, SOURCE_BACKGROUND };

/* An op with OP_HAS_FORMULA starts with these. */
enum { FORMULA_COLOR, FORMULA_SAMPLES };

/* What the rest of the program may ask of an op. Its role gives the usual ones, and its spec adds to them. */
typedef enum {
    OP_STARTS_IMAGE = 1 << 0, /* takes `size` and its kin */
    OP_TAKES_INPUT = 1 << 1,
    OP_PAINTS = 1 << 2,       /* marks its input in place, so it fuses with its neighbours */
    OP_DRAWS_SHAPES = 1 << 3, /* repeats, has a paint, and is in labels and masks */
    OP_COMPUTES = 1 << 4,     /* works out each pixel of a new image */
    OP_LAUNCHES = 1 << 5,     /* takes `launch` and `let` */
    OP_RECORDS = 1 << 6,      /* its pixels are DumpCells, which only a sink can take */
    OP_MOVES_PIXELS = 1 << 7, /* so it applies to masks too */
    OP_DENSE = 1 << 8,        /* every pixel differs, so the image hardly compresses */
    OP_TRANSFORMS = 1 << 9,   /* takes `transform` */
    OP_HAS_MEMBERS = 1 << 10, /* takes `ops` */
    OP_PASTES = 1 << 11,      /* places its paint, a picture, itself and once */
    OP_HAS_FORMULA = 1 << 12, /* its `let` and its color are worked out at each pixel, from a tape */
    OP_DISTORTS = 1 << 13,    /* takes `lens` */
    OP_KEEPS_AXES = 1 << 15,  /* it moves columns to columns and rows to rows, and no pixel is outside */
} OpTrait;

typedef struct {
    FieldValue *fields;           /* an op may fill in the defaults that it works out, for the labels */
    Format format;                /* a filter sets this; it starts as its first input's */
    Format inputs[MAX_OP_INPUTS]; /* placed as a kernel finds them */
    Format original;              /* what a filter's first pass read */
    const VersionRules *rules;
    bool on_blank;       /* the op started the image */
    bool for_instances;  /* a filter should move shape numbers, not mix colours */
    int32_t last_object; /* of a mask so far; higher numbers are scenery */
    Launch input_launch;
    const Transform *transform; /* from a shape's coordinates to the image's; NULL if they are the same */
    Position transform_at;
    const FieldValue *lens; /* by LENS_FOCAL and the rest, for an op that distorts */
    Point low, high;   /* the corners of the shape's box, on the image or off it; op_set_bounds sets them */
    Buffer *keypoints; /* of Point; NULL unless the labels want the shape's own */
    Format picture;    /* of the paint, if that is one */
    Transform from_picture;            /* to the shape's coordinates; an op with OP_PASTES sets this */
    uint32_t first_member, end_member; /* those that a group paints this time; all unless it narrows them */
    Mark *mark;                        /* starts out covering the image */
    const struct Tape *tape;           /* of an op with a formula */
    Buffer *args;
    struct InputLog *files; /* the item's, for an op that the loader marks with `reads_files` */
    bool seeks_slips;       /* only one item's warnings are shown, so the others skip any that take time */
    const char *warning;
    Error *error;
} OpContext;

/* A number, pair or point for a run of repetitions. Both are NULL where the context's own value holds for
 * all. */
typedef struct {
    const double *x, *y;
} FieldSeries;

enum { RUN_BLOCK = 64 }; /* the most repetitions in a run */

/* Gives each repetition its value. */
static inline void series_spread(FieldSeries series, Point constant, size_t count, double *x, double *y) {
    if (series.x) {
        memcpy(x, series.x, count * sizeof *x);
        memcpy(y, series.y, count * sizeof *y);
    }
    for (size_t i = 0; !series.x && i < count; i++) {
        x[i] = constant.x;
        y[i] = constant.y;
    }
}

/* What holds of a field in all repetitions. */
typedef struct {
    bool given, has_equal_parts;
    int choice;
    double least, most; /* of a number */
} TapedField;

/* Paints the part of each mark that lies in `box`, up to the first mark that has another kernel or a picture.
 * Returns how many that was. */
typedef size_t MarkPainter(const Mark *marks, size_t count, const uint64_t *all_args, const Surface *target,
                           Box box);
/* Works out these rows of the target. False when memory runs out. */
typedef bool RowFilter(const void *args, const Surface *inputs, const Surface *target, Rows rows);

typedef struct OpSpec {
    const char *name;
    OpRole role;
    unsigned traits;
    const char *help;    /* NULL for an op that jobs cannot name */
    const char *example; /* entries of `ops` that make a whole job */
    const FieldSpec *fields;
    bool (*prepare)(OpContext *context);
    /* May be NULL. The same for a run of untransformed shapes at once, in vectors: sets their bounds, and
     * adds arguments of one size. The context's mark stands for the rest of each. False, with nothing done,
     * leaves the run to `prepare`. */
    bool (*prepare_run)(OpContext *context, const FieldSeries *fields, uint32_t count, Mark *marks);
    /* May be NULL. The most words of arguments that a mark has if place_shape (mark_tape_run.h) can lay the
     * shape out, or else 0. */
    uint32_t (*taped_words)(const TapedField *fields, bool antialias);
    /* Of a mark with MARK_STEPWISE. */
    uint32_t (*step_count)(const void *args);
    /* The CPU's way to run the kernel body; see cpu_kernel.h. */
    MarkPainter *paint;
    RowFilter *filter;
    /* Nanoseconds a pixel on one core, for estimates; NULL for what is usual in its role. */
    double (*cost)(const void *args);
    /* Makes an image of a probe's records. Its first field takes the sink's `field`. */
    const struct OpSpec *shown_by;
    /* Filters only. */
    int extra_inputs;
    /* Runs before this op, on its input, with the same fields and kernel body. */
    const struct OpSpec *first_pass;
    Rows (*input_rows)(const void *args, Rows rows); /* NULL if they are the same rows */
    /* Where a point of the input lands, and the other way round; NULL if points stay. */
    Point (*map_point)(const void *args, Point point);
    Point (*source_point)(const void *args, Point point);
} OpSpec;

bool op_is(const OpSpec *spec, OpTrait trait);

/* Zeroed space for kernel arguments, or NULL with the error set. Earlier pointers lapse. */
static inline void *op_args(OpContext *context, size_t nbytes) {
    void *args = buffer_extend(context->args, round_up(nbytes, 8));
    if (!args)
        error_set(context->error, ERROR_SYSTEM, NOWHERE, "out of memory");
    return args ? memset(args, 0, round_up(nbytes, 8)) : NULL;
}

bool op_transform_point(OpContext *context, Point *point);

/* Takes a point of the shape into the image. Fails if it lands behind the camera, or out of range. */
static inline bool op_place_point(OpContext *context, Point *point) {
    return !context->transform || op_transform_point(context, point);
}

/* The points that the labels follow by default, in the shape's coordinates. */
static inline void op_add_keypoints(OpContext *context, const Point *points, size_t count) {
    if (context->keypoints)
        buffer_append(context->keypoints, points, count * sizeof *points);
}

/* Bounds the mark by the pixels that this rectangle may touch. */
static inline void op_set_bounds(OpContext *context, Point low, Point high) {
    context->low = low;
    context->high = high;
    context->mark->bounds = bounds_between(low, high, context->format);
}

#define op_fail(context, field, ...) fail_at((context)->error, (context)->fields[field].at, __VA_ARGS__)

extern const char *const IMAGE_TYPE_NAMES[];
