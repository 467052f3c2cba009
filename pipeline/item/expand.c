#include "pipeline/item/expand.h"

#include "pipeline/item/columns.h"
#include "pipeline/item/objects.h"
#include "pipeline/item/placement.h"
#include "pipeline/item/taping.h"

#include <math.h>
#include <stdlib.h>

#define NO_EXTENTS ((Extents){{HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}})

/* Members that take turns keep their frames, so their constant fields are read once. */
enum { FRAMES_PER_DEPTH = 8 };

typedef struct Expansion Expansion;

/* One op at work. Its fields are worked out for a column of repetitions at a time. */
typedef struct {
    Expansion *expansion;
    const Op *op;
    uint32_t depth;
    uint64_t repeat_product; /* of it and the groups around it */
    const Style *inherited;
    Style style;
    FieldValue common[COMMON_COUNT], fields[MAX_OP_FIELDS];
    Arena constants, arena; /* the second is the column's */
    bool members_ahead;     /* the members' fields are worked out for the whole column */
    size_t varying_count;
    FieldColumn varying[MAX_OP_FIELDS + COMMON_COUNT];
    Value lets[][COLUMN_LENGTH];
} OpFrame;

struct Expansion {
    MarkMaker *maker;
    Error *error;
    uint64_t turn_count;   /* repetitions and tries so far */
    Placement *placements; /* by an op's `avoid_place`; NULL if none has `avoid` */
    Extents extents;       /* of the marks of the innermost try */
    Value *member_values;  /* by slot: the item's, then the `let` names of the groups under way */
    uint32_t depth_count;  /* of the rows of `frames` that are in use */
    OpFrame *frames[MAX_GROUP_DEPTH + 1][FRAMES_PER_DEPTH];
};

static bool expand(Expansion *expansion, const Op *op, const OpFrame *parent, const Style *inherited,
                   const Scope *scope);

static bool paint_repetition(OpFrame *frame, const Scope *scope, uint32_t row);

static bool bind_field(OpFrame *frame, const FieldSpec *spec, Setting setting, const Scope *scope,
                       FieldValue *field) {
    if (!setting.expr || setting.expr->kind == EXPR_CONSTANT)
        return field_eval(spec, setting, scope, frame->expansion->maker->context.format, field,
                          frame->expansion->error);
    *field = (FieldValue){.at = setting.at};
    FieldColumn *column = &frame->varying[frame->varying_count++];
    column->spec = spec;
    column->expr = setting.expr;
    column->field = field;
    return true;
}

static bool bind_fields(OpFrame *frame, const Scope *scope) {
    const Op *op = frame->op;
    int end = op_is(op->spec, OP_DISTORTS) ? COMMON_BLOCK : COMMON_LENS;
    for (int field = COMMON_COLOR; field < end; field++)
        if (!bind_field(frame, &COMMON_FIELDS[field], op->common[field], scope, &frame->common[field]))
            return false;
    for (size_t i = 0; op->spec->fields[i].name; i++)
        if (!bind_field(frame, &op->spec->fields[i], op->fields[i], scope, &frame->fields[i]))
            return false;
    return true;
}

static void free_frame(OpFrame *frame) {
    if (!frame)
        return;
    arena_free(&frame->constants);
    arena_free(&frame->arena);
    free(frame);
}

/* NULL on an error. */
static OpFrame *frame_for(Expansion *expansion, const Op *op, const OpFrame *parent, Scope scope) {
    uint32_t depth = parent ? parent->depth + 1 : 0;
    expansion->depth_count = MAX(expansion->depth_count, depth + 1);
    OpFrame **slot = &expansion->frames[depth][parent ? (op - parent->op->members) % FRAMES_PER_DEPTH : 0];
    if (*slot && (*slot)->op == op)
        return *slot;
    free_frame(*slot);
    /* The columns are not zeroed, as most are never used. */
    OpFrame *frame = *slot = malloc(sizeof *frame + op->lets.count * sizeof frame->lets[0]);
    if (!(frame || fail_memory(expansion->error)))
        return NULL;
    frame->expansion = expansion;
    frame->op = op;
    frame->depth = depth;
    frame->constants = frame->arena = (Arena){0};
    frame->varying_count = 0;
    frame->members_ahead = false;
    scope.arena = &frame->constants;
    scope.length = 1;
    if (bind_fields(frame, &scope))
        return frame;
    frame->op = NULL;
    return NULL;
}

static bool paint_members_ahead(OpFrame *frame, const Scope *scope, uint32_t row) {
    Expansion *expansion = frame->expansion;
    const OpContext *context = &expansion->maker->context;
    for (uint32_t i = context->first_member, end = context->end_member; i < end; i++) {
        OpFrame *member = expansion->frames[frame->depth + 1][i];
        member->style = frame->style;
        expansion->turn_count++;
        if (!paint_repetition(member, scope, row))
            return false;
    }
    return true;
}

/* The members see the group's `let` names as they see params: as one value each. */
static bool paint_members(OpFrame *frame, const Scope *scope, uint32_t row) {
    const Op *op = frame->op;
    OpContext *context = &frame->expansion->maker->context;
    context->first_member = 0;
    context->end_member = op->member_count;
    if (op->spec->prepare && !op->spec->prepare(context))
        return false;
    if (frame->members_ahead)
        return paint_members_ahead(frame, scope, row);
    Value *values = frame->expansion->member_values;
    for (uint32_t let = 0; let < op->lets.count; let++)
        values[scope->first_let + let] = scope->lets[let][row];
    Scope inner = *scope;
    inner.values = values;
    inner.first_let += op->lets.count;
    inner.first_repetition += row;
    inner.length = 1;
    for (uint32_t i = context->first_member, end = context->end_member; i < end; i++)
        if (!expand(frame->expansion, &op->members[i], frame, &frame->style, &inner))
            return false;
    return true;
}

static bool paint_shape(OpFrame *frame, uint32_t repetition) {
    Expansion *expansion = frame->expansion;
    const OpContext *context = &expansion->maker->context;
    if (!add_mark(expansion->maker, frame->op, &frame->style, repetition))
        return false;
    if (expansion->placements) {
        /* A thin line gives the centres of its end pixels. */
        double margin = context->mark->flags & MARK_STEPWISE ? 0.5 : 0;
        expansion->extents = extents_joined(expansion->extents,
                                            (Extents){{context->low.x - margin, context->low.y - margin},
                                                      {context->high.x + margin, context->high.y + margin}});
    }
    return true;
}

/* Gives the fields, the style and the context one row's values. */
static bool settle_row(OpFrame *frame, const Scope *scope, uint32_t row) {
    MarkMaker *maker = frame->expansion->maker;
    OpContext *context = &maker->context;
    const Style *style = &frame->style;
    for (const FieldColumn *column = frame->varying; column < frame->varying + frame->varying_count; column++)
        if (!column_set_field(column, row, context->format, scope->arena, context->error))
            return false;
    if (!style_update(&frame->style, frame->inherited, frame->op, frame->common, maker->scene, context))
        return false;
    context->fields = frame->fields;
    context->transform = style->has_transform ? &style->transform : NULL;
    context->transform_at = style->transform_at;
    context->lens = &frame->common[COMMON_LENS];
    return true;
}

static bool paint_repetition(OpFrame *frame, const Scope *scope, uint32_t row) {
    MarkMaker *maker = frame->expansion->maker;
    const Style *style = &frame->style;
    if (!settle_row(frame, scope, row))
        return false;
    ObjectPart part;
    bool in_object = style->has_label && maker->op->has_objects;
    if (in_object && !object_part_begin(maker, &part, style, !frame->inherited->has_label,
                                        &frame->common[COMMON_KEYPOINTS]))
        return false;
    bool is_group = frame->op->member_count > 0;
    return (is_group ? paint_members(frame, scope, row)
                     : paint_shape(frame, scope->first_repetition + row)) &&
           (!in_object || object_part_end(maker, &part, is_group));
}

/* `holds` is false where `when` is; the column then has one row, and its fields are not worked out. */
static bool eval_column(OpFrame *frame, const Scope *scope, bool *holds) {
    Expansion *expansion = frame->expansion;
    const Bindings *lets = &frame->op->lets;
    arena_reset(scope->arena);
    expansion->turn_count += scope->length;
    if (expansion->turn_count > MAX_TURNS)
        return fail_at(
            expansion->error, expansion->maker->op->at,
            "the op is over the limit of 30 million repetitions and tries, those of its members included");
    for (const Binding *let = lets->items; lets->count && let < lets->items + lets->count; let++)
        if (!expr_eval(let->expr, scope, scope->lets[let->slot - scope->first_let], expansion->error))
            return false;
    if (!condition_eval(frame->op->common[COMMON_WHEN], scope, holds, expansion->error))
        return false;
    for (size_t i = 0; *holds && i < frame->varying_count; i++)
        if (!column_eval(&frame->varying[i], scope, expansion->maker->context.format, expansion->error))
            return false;
    return true;
}

static Clearance clearance_of(const FieldValue *common) {
    return (Clearance){common[COMMON_OVERLAP].given ? common[COMMON_OVERLAP].number : 1,
                       common[COMMON_DISTANCE].number,
                       common[COMMON_OUTSIDE].given ? common[COMMON_OUTSIDE].number : 1};
}

static void take_back(Expansion *expansion, SceneExtent before) {
    MarkMaker *maker = expansion->maker;
    scene_shrink(maker->scene, before);
    maker->result->mark_count = before.mark_count - maker->result->first_mark;
    for (uint32_t i = 0; i < maker->op->avoid_count; i++)
        placement_forget_from(&expansion->placements[i], before.mark_count);
}

/* The first try has the draws that the repetition would have without `avoid`, and settles its `when`. */
static bool paint_avoiding(OpFrame *frame, Scope scope) {
    Expansion *expansion = frame->expansion;
    Placement *placement = &expansion->placements[frame->op->avoid_place];
    if (!placement->next_binning)
        placement_start(placement, expansion->maker->context.format);
    SceneExtent before = scene_extent(expansion->maker->scene);
    Extents outer = expansion->extents;
    uint64_t nesting = scope.nesting;
    for (uint32_t attempt = 0, tries = 1; attempt < tries; attempt++) {
        bool holds = true;
        scope.nesting = attempt ? nesting_enter(nesting, NESTING_TRY, attempt) : nesting;
        expansion->extents = NO_EXTENTS;
        if (!eval_column(frame, &scope, &holds) || (holds && !paint_repetition(frame, &scope, 0)))
            return false;
        Extents box = expansion->extents;
        if (box.low.x > box.high.x)
            continue;
        if (placement_fits(placement, box, clearance_of(frame->common))) {
            expansion->extents = extents_joined(outer, box);
            return placement_add(placement, box, before.mark_count) || fail_memory(expansion->error);
        }
        take_back(expansion, before);
        tries = attempt ? tries : (uint32_t)frame->common[COMMON_TRIES].number;
    }
    expansion->extents = outer;
    return true;
}

/* False if the column's rows differ in more than checked numbers, or need more than a mark each. */
static bool describe_run(const OpFrame *frame, const Scope *scope, ShapeRun *run) {
    if (scope->length == 1 || !frame->op->spec->prepare_run || frame->expansion->placements ||
        frame->expansion->maker->op->has_objects)
        return false;
    *run = (ShapeRun){.first_repetition = scope->first_repetition, .count = scope->length};
    for (const FieldColumn *column = frame->varying; column < frame->varying + frame->varying_count;
         column++) {
        uint32_t count = column->checked_parts;
        const FieldSpec *spec = column->spec;
        bool is_common = (uintptr_t)spec - (uintptr_t)COMMON_FIELDS < COMMON_COUNT * sizeof *spec;
        if (count && !is_common)
            run->fields[column->field - frame->fields] =
                (FieldSeries){column->parts[0], column->parts[count - 1]};
        else if (count && spec == &COMMON_FIELDS[COMMON_OPACITY])
            run->opacities = column->parts[0];
        else if (count && spec == &COMMON_FIELDS[COMMON_COLOR])
            for (uint32_t i = 0; i < 3; i++)
                run->samples[i] = column->parts[i % count];
        else
            return false;
    }
    return true;
}

static bool is_one_plain_shape(const Op *op) {
    const Setting *common = op->common;
    return !op->member_count && !op->lets.count && !common[COMMON_REPEAT].expr && !common[COMMON_WHEN].expr &&
           !common[COMMON_TRIES].expr;
}

/* Members that are plain shapes can share the group's column, which is several times quicker than a row at a
 * time. A fault may lie in a row that is never painted, so it only means that the rows go one by one. */
static bool eval_members_ahead(OpFrame *frame, const Scope *scope) {
    const Op *op = frame->op;
    Error ignored;
    bool ok = op->member_count <= FRAMES_PER_DEPTH && scope->length > FRAMES_PER_DEPTH;
    for (uint32_t i = 0; ok && i < op->member_count; i++)
        ok = is_one_plain_shape(&op->members[i]);
    for (uint32_t i = 0; ok && i < op->member_count; i++) {
        OpFrame *member = frame_for(frame->expansion, &op->members[i], frame, *scope);
        ok = member != NULL;
        for (size_t field = 0; ok && field < member->varying_count; field++)
            ok = column_eval(&member->varying[field], scope, frame->expansion->maker->context.format,
                             &ignored);
        if (ok)
            member->inherited = &frame->style;
    }
    return ok;
}

static bool paint_column(OpFrame *frame, const Scope *scope) {
    bool holds = true;
    if (!eval_column(frame, scope, &holds))
        return false;
    frame->members_ahead = frame->op->member_count && eval_members_ahead(frame, scope);
    ShapeRun run;
    if (describe_run(frame, scope, &run)) {
        if (!settle_row(frame, scope, 0))
            return false;
        if (add_mark_run(frame->expansion->maker, frame->op, &frame->style, &run))
            return true;
    }
    for (uint32_t row = 0; holds && row < scope->length; row++)
        if (!paint_repetition(frame, scope, row))
            return false;
    return true;
}

static bool expand(Expansion *expansion, const Op *op, const OpFrame *parent, const Style *inherited,
                   const Scope *scope) {
    FieldValue repeat;
    if (!field_eval(&COMMON_FIELDS[COMMON_REPEAT], op->common[COMMON_REPEAT], scope, (Format){0}, &repeat,
                    expansion->error))
        return false;
    uint32_t count = repeat.given ? (uint32_t)repeat.number : 1;
    if (!parent && tape_marks(expansion->maker, scope, count))
        return true;
    OpFrame *frame = frame_for(expansion, op, parent, *scope);
    if (!frame)
        return false;
    frame->inherited = inherited;
    frame->style = *inherited;
    frame->repeat_product = count * (parent ? parent->repeat_product : 1);
    if (frame->repeat_product > MAX_REPEAT)
        return fail_at(expansion->error, repeat.at,
                       "this repeat times those of the groups around it is over the limit of 10 million");
    Scope own = *scope;
    own.lets = frame->lets;
    own.arena = &frame->arena;
    if (repeat.given && parent) {
        own.nesting = nesting_enter(scope->nesting, NESTING_GROUP, scope->first_repetition);
        own.first_repetition = 0;
    }
    bool avoids = op->common[COMMON_TRIES].expr != NULL;
    uint32_t step = avoids || op->common[COMMON_WHEN].expr ? 1 : COLUMN_LENGTH;
    for (uint32_t done = 0; done < count; done += step, own.first_repetition += step) {
        own.length = MIN(count - done, step);
        if (!(avoids ? paint_avoiding(frame, own) : paint_column(frame, &own)))
            return false;
    }
    return true;
}

bool expand_op(MarkMaker *maker, const Scope *scope) {
    const Op *op = maker->op;
    Value member_values[MAX_SLOTS];
    if (op->member_count)
        memcpy(member_values, scope->values, scope->first_let * sizeof(Value));
    Expansion expansion = {maker, maker->context.error, .extents = NO_EXTENTS,
                           .member_values = member_values};
    expansion.placements = op->avoid_count ? calloc(op->avoid_count, sizeof(Placement)) : NULL;
    if (op->avoid_count && !expansion.placements)
        return fail_memory(expansion.error);
    Style plain = plain_style(maker->context.format.layout);
    bool ok = expand(&expansion, op, NULL, &plain, scope);
    for (uint32_t i = 0; i < op->avoid_count; i++)
        placement_free(&expansion.placements[i]);
    free(expansion.placements);
    for (uint32_t depth = 0; depth < expansion.depth_count; depth++)
        for (size_t i = 0; i < FRAMES_PER_DEPTH; i++)
            free_frame(expansion.frames[depth][i]);
    return ok;
}
