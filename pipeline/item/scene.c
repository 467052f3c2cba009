#include "pipeline/item/scene.h"

#include "pipeline/item/columns.h"
#include "pipeline/item/labels.h"
#include "pipeline/item/launch.h"

#include <stdlib.h>

enum { MAX_VARYING = MAX_OP_FIELDS + COMMON_COUNT };

struct SceneColumns {
    FieldColumn fields[MAX_VARYING];
    Value lets[][COLUMN_LENGTH];
};

typedef struct {
    Scene *scene;
    const Job *job;
    const Op *op;
    SceneOp *result;
    Scope scope;
    FieldValue common[COMMON_COUNT], fields[MAX_OP_FIELDS];
    size_t varying_count;
    Error *error;
} Preparation;

bool scene_start(Scene *scene, const Job *job, Error *error) {
    if (!scene->ops) {
        uint32_t let_count = 0;
        for (uint32_t i = 0; i < job->op_count; i++)
            let_count = MAX(let_count, job->ops[i].lets.count);
        if (!scene->columns)
            scene->columns = malloc(sizeof(SceneColumns) + let_count * sizeof scene->columns->lets[0]);
        scene->ops = scene->columns ? malloc(MAX(job->op_count, 1) * sizeof(SceneOp)) : NULL;
        if (!scene->ops)
            return fail_memory(error);
        scene->op_count = job->op_count;
    }
    memset(scene->ops, 0, scene->op_count * sizeof(SceneOp));
    buffer_clear(&scene->marks);
    buffer_clear(&scene->notes);
    buffer_clear(&scene->args);
    buffer_clear(&scene->labels);
    return buffer_extend(&scene->args, 0) || fail_memory(error);
}

size_t scene_nbytes(const Scene *scene) {
    return scene->marks.size + scene->notes.size + scene->args.size + scene->labels.size +
           scene->op_count * sizeof(SceneOp) + scene->files.held_nbytes;
}

void scene_free(Scene *scene) {
    input_log_free(&scene->files);
    free(scene->ops);
    free(scene->columns);
    buffer_free(&scene->marks);
    buffer_free(&scene->notes);
    buffer_free(&scene->args);
    buffer_free(&scene->labels);
    arena_free(&scene->arena);
    *scene = (Scene){0};
}

static bool read_now(Preparation *work, const FieldSpec *spec, Setting setting, FieldValue *field) {
    Value value = 0;
    *field = (FieldValue){.at = setting.at};
    return !setting.expr ||
           (expr_eval(setting.expr, &work->scope, &value, work->error) &&
            field_from_value(spec, value, work->result->format, work->scope.arena, field, work->error));
}

static bool read_common(Preparation *work, int first, int last) {
    for (int field = first; field <= last; field++)
        if (!read_now(work, &COMMON_FIELDS[field], work->op->common[field], &work->common[field]))
            return false;
    return true;
}

static bool read_when_needed(Preparation *work, const FieldSpec *spec, Setting setting, FieldValue *field) {
    if (!setting.expr || setting.expr->kind == EXPR_CONSTANT)
        return read_now(work, spec, setting, field);
    *field = (FieldValue){.at = setting.at};
    FieldColumn *column = &work->scene->columns->fields[work->varying_count++];
    column->spec = spec;
    column->expr = setting.expr;
    column->field = field;
    return true;
}

static bool settle_format(Preparation *work) {
    const Op *op = work->op;
    const FieldValue *common = work->common;
    if (op_direct_count(op)) {
        work->result->format = work->scene->ops[op->inputs[0]].format;
        return true;
    }
    int type = common[COMMON_TYPE].given ? common[COMMON_TYPE].choice : IMAGE_RGB;
    int maxval = common[COMMON_MAXVAL].given ? (int)common[COMMON_MAXVAL].number : 255;
    Point size = common[COMMON_SIZE].point;
    work->result->format = format_make((int32_t)size.x, (int32_t)size.y, type, maxval);
    if (op_is(op->spec, OP_RECORDS))
        work->result->format.layout = layout_of_data(sizeof(DumpCell) / sizeof(uint32_t));
    /* A job that sweeps the type may well keep one maxval for all. */
    bool both_fixed = common[COMMON_TYPE].given && op->common[COMMON_TYPE].expr->kind == EXPR_CONSTANT;
    return !both_fixed || type != IMAGE_BIT || !common[COMMON_MAXVAL].given || maxval == 1 ||
           fail_at(work->error, common[COMMON_MAXVAL].at,
                   "a bit image has maxval 1; use type: gray for more levels");
}

static bool settle_launch(Preparation *work) {
    if (!op_has_launch(work->op))
        return true;
    if (!read_common(work, COMMON_BLOCK, COMMON_PARTIAL))
        return false;
    Point block = work->common[COMMON_BLOCK].point;
    Point grid = work->common[COMMON_GRID].point;
    work->result->launch = (Launch){(uint32_t)block.x, (uint32_t)block.y, (uint32_t)grid.x, (uint32_t)grid.y};
    return true;
}

static OpContext start_context(Preparation *work) {
    const Op *op = work->op;
    const SceneOp *ops = work->scene->ops;
    OpContext context = {.fields = work->fields,
                         .format = work->result->format,
                         .rules = work->job->rules,
                         .on_blank = !op_direct_count(op),
                         .for_instances = op->mirrors != NO_OP,
                         .args = &work->scene->args,
                         .files = &work->scene->files,
                         .error = work->error};
    for (uint32_t i = 0; i < op->input_count; i++)
        context.inputs[op_input_slot(op, i)] = ops[op->inputs[i]].format;
    if (op_direct_count(op)) {
        uint32_t input = op->inputs[0];
        context.original = ops[op->spec->first_pass ? work->job->ops[input].inputs[0] : input].format;
        context.input_launch = ops[op->inputs[0]].launch;
    }
    return context;
}

static bool add_mark(Preparation *work, OpContext *context) {
    Scene *scene = work->scene;
    const Op *op = work->op;
    const FieldValue *common = work->common;
    if (scene->args.size / 8 > UINT32_MAX / 2 || BUFFER_COUNT(&scene->marks, Mark) > UINT32_MAX / 2)
        return fail_at(work->error, op->at, "the item has too many shapes to hold; split it over several");
    uint32_t args = (uint32_t)(scene->args.size / 8);
    context->mark = buffer_extend(&scene->marks, sizeof(Mark));
    if (!context->mark)
        return fail_memory(work->error);
    *context->mark = (Mark){
        {0, 0, context->format.width, context->format.height}, args, OPAQUE, .kernel = (uint8_t)op->kind};
    if (op->spec->role == OP_SHAPE) {
        mark_set_color(context->mark, common[COMMON_COLOR].color);
        context->mark->opacity = to_alpha(common[COMMON_OPACITY].number);
        context->mark->flags = common[COMMON_ANTIALIAS].choice ? MARK_ANTIALIAS : 0;
    }
    if (op->spec->prepare && !op->spec->prepare(context))
        return false;
    if (op->spec->role == OP_FILTER)
        context->mark->bounds = (Box){0, 0, context->format.width, context->format.height};
    MarkNote note = {(uint32_t)(scene->args.size / 8) - args, (uint32_t)context->steps};
    buffer_append(&scene->notes, &note, sizeof note);
    if (op->labelled)
        labels_put_shape(&scene->labels, op, work->fields, common, context->format);
    if (scene->notes.failed || scene->labels.failed)
        return fail_memory(work->error);
    SceneOp *result = work->result;
    result->format = context->format;
    result->warning = context->warning;
    uint32_t mark = result->first_mark + result->mark_count++;
    return !result->launch.block_x || launch_check(op, result->launch, common[COMMON_PARTIAL].choice,
                                                   mark_work(scene, mark, result->format), work->error);
}

static bool prepare_column(Preparation *work, OpContext *context, const Scope *scope) {
    FieldColumn *columns = work->scene->columns->fields;
    const FieldColumn *end = columns + work->varying_count;
    const Bindings *lets = &work->op->lets;
    for (const Binding *let = lets->items; lets->count && let < lets->items + lets->count; let++)
        if (!expr_eval(let->expr, scope, scope->lets[let->slot - scope->first_let], work->error))
            return false;
    for (FieldColumn *column = columns; column < end; column++)
        if (!column_eval(column, scope, context->format, work->error))
            return false;
    for (uint32_t row = 0; row < scope->length; row++) {
        for (const FieldColumn *column = columns; column < end; column++)
            if (!column_set_field(column, row, context->format, scope->arena, work->error))
                return false;
        if (!add_mark(work, context))
            return false;
    }
    return true;
}

static bool prepare_from_fields(Preparation *work) {
    const Op *op = work->op;
    if (!read_common(work, COMMON_SIZE, COMMON_REPEAT) || !settle_format(work) || !settle_launch(work))
        return false;
    for (int field = COMMON_COLOR; field <= COMMON_LABEL; field++)
        if (!read_when_needed(work, &COMMON_FIELDS[field], op->common[field], &work->common[field]))
            return false;
    if (!op->common[COMMON_COLOR].expr)
        work->common[COMMON_COLOR] =
            (FieldValue){.color = color_gray(work->result->format.layout.maxval), .given = true};
    for (size_t i = 0; op->spec->fields[i].name; i++)
        if (!read_when_needed(work, &op->spec->fields[i], op->fields[i], &work->fields[i]))
            return false;

    OpContext context = start_context(work);
    uint32_t repeat = work->common[COMMON_REPEAT].given ? (uint32_t)work->common[COMMON_REPEAT].number : 1;
    Scope scope = work->scope;
    scope.lets = work->scene->columns->lets;
    scope.arena = &work->scene->arena;
    for (; scope.first_repetition < repeat; scope.first_repetition += COLUMN_LENGTH) {
        scope.length = MIN(repeat - scope.first_repetition, COLUMN_LENGTH);
        arena_reset(scope.arena);
        if (!prepare_column(work, &context, &scope))
            return false;
    }
    return true;
}

/* An instance mask paints the same marks, each in its own number. */
static bool mirror_marks(Scene *scene, const Op *op, SceneOp *result, Error *error) {
    const SceneOp *original = &scene->ops[op->mirrors];
    result->format = format_make(original->format.width, original->format.height, IMAGE_GRAY, MAX_MAXVAL);
    if (op->spec->role != OP_SHAPE)
        return true;
    result->launch = original->launch;
    result->instances = op->earlier_shapes == NO_OP ? 0 : scene->ops[op->earlier_shapes].instances;
    if (result->instances + original->mark_count > MAX_MAXVAL)
        return fail_at(error, op->at, "an instance mask can number %d shapes, and this image has more",
                       MAX_MAXVAL);
    for (; result->mark_count < original->mark_count; result->mark_count++) {
        Mark mark = *scene_mark(scene, original->first_mark + result->mark_count);
        MarkNote note = *scene_note(scene, original->first_mark + result->mark_count);
        mark_set_color(&mark, color_gray((int32_t)++result->instances));
        mark.opacity = mark.opacity ? OPAQUE : 0;
        mark.flags |= MARK_INSTANCE;
        buffer_append(&scene->marks, &mark, sizeof mark);
        buffer_append(&scene->notes, &note, sizeof note);
    }
    return !(scene->marks.failed || scene->notes.failed) || fail_memory(error);
}

bool scene_prepare_op(Scene *scene, const Job *job, uint32_t place, Scope scope, Error *error) {
    const Op *op = &job->ops[place];
    SceneOp *result = &scene->ops[place];
    result->first_mark = (uint32_t)BUFFER_COUNT(&scene->marks, Mark);
    result->labels_start = scene->labels.size;
    if (op->mirrors != NO_OP && op->spec->role != OP_FILTER) {
        result->ready = mirror_marks(scene, op, result, error);
    } else if (op->spec->role == OP_SOURCE) {
        result->ready = source_open(&result->source, &scene->files, job, op, &scope, &result->format, error);
    } else {
        Preparation work = {
            .scene = scene, .job = job, .op = op, .result = result, .scope = scope, .error = error};
        result->ready = prepare_from_fields(&work);
    }
    result->labels_end = scene->labels.size;
    result->peak_nbytes = format_row_nbytes(result->format) * (uint64_t)result->format.height;
    for (uint32_t i = 0; i < op->input_count; i++)
        result->peak_nbytes = MAX(result->peak_nbytes, scene->ops[op->inputs[i]].peak_nbytes);
    return result->ready;
}
