/* A checked, compiled job. Nothing changes it after loading, so all threads share it. */
#pragma once

#include "ops/core/registry.h"
#include "pipeline/base/version.h"
#include "pipeline/codec/file_format.h"
#include "pipeline/document/source.h"
#include "pipeline/job/classes.h"
#include "pipeline/job/fields.h"
#include "pipeline/job/matrix.h"
#include "pipeline/reader/inputs.h"

enum { MAX_ITEMS = 1000 * 1000 * 1000 };
#define NO_OP UINT32_MAX

typedef struct {
    const Expr *expr; /* NULL if the field is left out and has no default */
    Position at;
} Setting;

/* A param or a `let` name. */
typedef struct {
    const char *name;
    uint32_t slot;
    const Expr *expr;
    Position at;
    Uses uses;
} Binding;

typedef struct {
    Binding *items; /* each after those that it needs */
    uint32_t count;
} Bindings;

typedef enum { RENUMBER_NOTHING, RENUMBER_OBJECTS, RENUMBER_CLASSES } Renumbering;

/* The names that a formula has besides the job's, in the order of their slots. Its `let` names follow. */
enum {
    FORMULA_X,
    FORMULA_Y,
    FORMULA_WIDTH,
    FORMULA_HEIGHT,
    FORMULA_PIXEL,
    FORMULA_BLOCK_X,
    FORMULA_BLOCK_Y,
    FORMULA_THREAD_X,
    FORMULA_THREAD_Y,
    FORMULA_WARP,
    FORMULA_NAME_COUNT
};

/* Expressions that have a value at each pixel. Each item makes a tape of them. */
typedef struct {
    Setting color;
    Bindings lets;
    const Expr *perlin_seed; /* NULL if it calls for no noise */
    uint32_t first_slot;
} Formula;

typedef struct Op {
    const OpSpec *spec;
    OpKind kind;
    const char *id; /* may be NULL */
    const char *title;
    Position at;
    uint32_t inputs[MAX_OP_INPUTS], input_count; /* the direct ones, then the side ones */
    uint32_t side_count;
    uint32_t base_input; /* the place in `inputs` of the image that shows where the op paints nothing */
    Setting common[COMMON_COUNT], fields[MAX_OP_FIELDS];
    Bindings lets;
    const Formula *formula;   /* NULL in other ops */
    const struct Op *members; /* of a group. They are no part of the graph, so they have no inputs */
    uint32_t member_count;
    const char *source_id; /* of the op that is its paint, or NULL */
    uint32_t source_slot;  /* where a kernel finds that op's image */
    bool paints_pictures;  /* it or a member */
    bool has_transform;
    Position transform_at;
    uint32_t avoid_place,
        avoid_count;  /* among the ops with `avoid` in one outermost op; and how many that has */
    bool is_mirrored; /* by a mask, which copies its marks */
    bool has_objects; /* some sink needs them */
    bool hidden;      /* added by the loader: an early pass, a colour map or part of a mask */
    /* In a mask: the op that this one mirrors, and the mask's shape op before it. */
    uint32_t mirrors, earlier_shapes;
    const struct Mask *mask, *own_mask; /* of objects: the one that it is part of, and that of its image */
    Renumbering renumbers;              /* its input, a mask of objects */
    bool needed;                        /* by some sink */
    bool reads_files;                   /* while an item is prepared, and `digest` does not cover them */
    bool labelled;                      /* some labels sink lists it */
    /* These three cover the ops upstream too. */
    Uses uses;
    Digest digest;
    bool varies; /* from item to item */
} Op;

typedef struct {
    uint32_t *items;
    uint32_t count;
} OpList;

/* The hidden ops that paint an image's objects, in paint order; see item/masks.h. */
typedef struct Mask {
    OpList ops;
} Mask;

static inline uint32_t mask_end(const Mask *mask) {
    return mask->ops.items[mask->ops.count - 1];
}

typedef enum { LABELS_SHAPES, LABELS_OBJECTS, LABELS_COCO, LABELS_YOLO } LabelForm;
typedef enum { SINK_IMAGE, SINK_TABLE, SINK_LABELS } SinkRole;

typedef struct {
    SinkRole role;
    uint32_t input;
    Setting path;
    const char *name; /* its key in the library; may be NULL */
    bool is_mask;
    const char *written_path; /* as the job has it */
    Setting fields[SINK_FIELD_COUNT], format_fields[MAX_FORMAT_FIELDS];
    FileFormat file; /* the kind and gzip, unless the extension varies */
    int field;       /* a place in the `field` choices */
    uint32_t image;  /* the op that the job names; `input` may be its mask */
    LabelForm labels;
    const Mask *mask; /* that labels of objects are worked out from; it ends in `input` */
    bool extension_varies;
    bool to_stdout;
    bool gathers;              /* one file holds many items */
    uint32_t outer_axis_count; /* those that its path then varies with */
    const char *opening;       /* of a COCO file: the keys before its lists */
    OpList shapes;             /* of labels, in paint order */
    OpList readers;            /* the ops upstream that read files */
    uint64_t sharing;          /* of labels and masks: see sharing_key */
    Uses uses;
    Digest digest;
} Sink;

/* Whether a back end has anything to do for it. */
static inline bool sink_has_chunks(const Sink *sink) {
    return sink->role != SINK_LABELS || sink->mask;
}

static inline bool sink_needs_classes(const Sink *sink) {
    return sink->labels == LABELS_COCO || sink->labels == LABELS_YOLO || sink->field == SINK_FIELD_CLASSES;
}

/* Items that lie together and have one count. */
typedef struct {
    uint64_t first_item, first_combination;
    uint64_t count; /* per combination */
} Split;

typedef struct {
    Arena arena;
    const char *path; /* of the job file */
    const VersionRules *rules;
    const char *out;
    uint64_t seed;
    uint64_t count; /* per combination; the largest, if the splits differ */
    uint64_t item_count;
    Matrix matrix; /* whose first axis is `split`, if the job has splits */
    Split *splits; /* one, in a job without */
    uint32_t split_count;
    Keying *keyings; /* the last of a chain */
    uint32_t keying_count;
    const char **names; /* by slot */
    uint32_t first_let;
    Value *fixed_values; /* by slot: the params that no item changes */
    Bindings params;
    Uses varying;
    Op *ops; /* each after its inputs */
    uint32_t op_count;
    Classes classes;
    Sink *sinks;
    uint32_t sink_count;
    Setting archive_path;
    uint64_t archive_items;      /* 0 without an archive */
    uint32_t archive_axis_count; /* the outer axes in its path */
    Digest sweep_digest, digest;
    InputCache *inputs;
    struct Listings *listings;
    bool params_read_files; /* so the job's digest does not settle their values */
} Job;

/* `overrides` are NAME=VALUE texts. Reports every fault that it finds; job_free follows either way. */
bool job_load(Job *job, const Source *source, const char *const *overrides, size_t override_count,
              const Reporter *reporter);
/* The same, but sinks need no paths, and a job without any gets one for its last op. */
bool job_load_for_arrays(Job *job, const Source *source, const char *const *overrides, size_t override_count,
                         const Reporter *reporter);
void job_free(Job *job);

static inline uint32_t op_direct_count(const Op *op) {
    return op->input_count - op->side_count;
}

/* Where a kernel finds the op's input number `i`. */
static inline uint32_t op_input_slot(const Op *op, uint32_t i) {
    return i < op_direct_count(op) ? i : MAX_DIRECT_INPUTS + i - op_direct_count(op);
}

static inline bool op_has_launch(const Op *op) {
    return op->common[COMMON_BLOCK].expr != NULL;
}
