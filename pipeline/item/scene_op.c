#include "pipeline/item/scene_op.h"

#include "pipeline/item/columns.h"
#include "pipeline/item/expand.h"
#include "pipeline/item/formula.h"
#include "pipeline/item/masks.h"

static bool read_section(const Op *op, int section, const Scope *scope, FieldValue *common, Error *error) {
    for (int field = FIELD_SECTIONS[section].first; field < FIELD_SECTIONS[section].end; field++)
        if (!field_eval(&COMMON_FIELDS[field], op->common[field], scope, (Format){0}, &common[field], error))
            return false;
    return true;
}

static bool settle_new_format(const Op *op, const Scope *scope, Format *format, Error *error) {
    FieldValue common[COMMON_COUNT] = {0};
    if (!read_section(op, SECTION_IMAGE, scope, common, error))
        return false;
    int type = common[COMMON_TYPE].given ? common[COMMON_TYPE].choice : IMAGE_RGB;
    int maxval = common[COMMON_MAXVAL].given ? (int)common[COMMON_MAXVAL].number : 255;
    Point size = common[COMMON_SIZE].point;
    *format = (Format){(int32_t)size.x, (int32_t)size.y,
                       op_is(op->spec, OP_RECORDS) ? layout_of_data(sizeof(DumpCell) / sizeof(uint32_t))
                                                   : layout_make(type, maxval, common[COMMON_ALPHA].choice)};
    if (type == IMAGE_BIT && format->layout.alpha)
        return fail_at(error, common[COMMON_ALPHA].at, "a bit image cannot have alpha; use type: gray");
    /* A job that sweeps the type may well keep one maxval for all. */
    bool both_fixed = common[COMMON_TYPE].given && op->common[COMMON_TYPE].expr->kind == EXPR_CONSTANT;
    return !both_fixed || type != IMAGE_BIT || !common[COMMON_MAXVAL].given || maxval == 1 ||
           fail_at(error, common[COMMON_MAXVAL].at,
                   "a bit image has maxval 1; use type: gray for more levels");
}

static bool settle_launch(MarkMaker *maker, const Scope *scope) {
    FieldValue common[COMMON_COUNT] = {0};
    if (!read_section(maker->op, SECTION_LAUNCH, scope, common, maker->context.error))
        return false;
    Point block = common[COMMON_BLOCK].point;
    Point grid = common[COMMON_GRID].point;
    maker->result->launch =
        (Launch){(uint32_t)block.x, (uint32_t)block.y, (uint32_t)grid.x, (uint32_t)grid.y};
    maker->allows_partial = common[COMMON_PARTIAL].choice;
    return true;
}

/* A formula keeps what it does not give of its input's layout. */
static bool change_layout(const Op *op, const Scope *scope, Layout *layout, Error *error) {
    FieldValue common[COMMON_COUNT] = {0};
    if (!read_section(op, SECTION_IMAGE, scope, common, error))
        return false;
    int type = common[COMMON_TYPE].given ? common[COMMON_TYPE].choice : layout->type;
    int usual_maxval = layout->type == IMAGE_BIT ? 255 : layout->maxval;
    *layout = layout_make(
        type, common[COMMON_MAXVAL].given ? (int)common[COMMON_MAXVAL].number : usual_maxval,
        common[COMMON_ALPHA].given ? common[COMMON_ALPHA].choice : layout->alpha && type != IMAGE_BIT);
    return type != IMAGE_BIT || !layout->alpha ||
           fail_at(error, common[COMMON_ALPHA].at, "a bit image cannot have alpha; use type: gray");
}

static bool settle_formula(MarkMaker *maker, const Scope *scope) {
    const Op *op = maker->op;
    OpContext *context = &maker->context;
    bool holds = true;
    if (!condition_eval(op->common[COMMON_WHEN], scope, &holds, context->error))
        return false;
    if (!holds)
        return true;
    if (op_direct_count(op) && !change_layout(op, scope, &context->format.layout, context->error))
        return false;
    context->tape =
        formula_tape(&(FormulaSetting){op, scope, context->format, context->inputs, maker->result->launch},
                     context->seeks_slips ? &context->warning : NULL, context->error);
    return context->tape != NULL;
}

static bool prepare_from_fields(Scene *scene, const Job *job, const Op *op, SceneOp *result,
                                const Scope *scope, Error *error) {
    MarkMaker maker = {scene,
                       op,
                       result,
                       {.rules = job->rules,
                        .on_blank = !op_direct_count(op),
                        .for_instances = op->mirrors != NO_OP,
                        .last_object = op->mask ? (int32_t)result->instances : MAX_MAXVAL,
                        .args = &scene->args,
                        .files = &scene->files,
                        .seeks_slips = scene->seeks_slips,
                        .error = error}};
    OpContext *context = &maker.context;
    for (uint32_t i = 0; i < op->input_count; i++)
        context->inputs[op_input_slot(op, i)] = scene->ops[op->inputs[i]].format;
    if (op_direct_count(op)) {
        uint32_t input = op->inputs[0];
        context->format = context->inputs[0];
        context->original = scene->ops[op->spec->first_pass ? job->ops[input].inputs[0] : input].format;
        context->input_launch = scene->ops[input].launch;
    } else if (!settle_new_format(op, scope, &context->format, error)) {
        return false;
    }
    if ((op_has_launch(op) && !settle_launch(&maker, scope)) ||
        (op->formula && !settle_formula(&maker, scope)) || !expand_op(&maker, scope))
        return false;
    result->format = context->format;
    result->warning = context->warning;
    return true;
}

bool scene_prepare_op(Scene *scene, const Job *job, uint32_t place, Scope scope, Error *error) {
    const Op *op = &job->ops[place];
    SceneOp *result = &scene->ops[place];
    result->first_mark = (uint32_t)BUFFER_COUNT(&scene->marks, Mark);
    result->first_object = (uint32_t)BUFFER_COUNT(&scene->objects, SceneObject);
    result->labels_start = scene->labels.size;
    if (op->mirrors != NO_OP)
        mask_go_on(scene, op, result);
    if (op->renumbers)
        result->ready = mask_add_renumbering(scene, job, op, result, error);
    else if (op->mirrors != NO_OP && !op_is(op->spec, OP_COMPUTES))
        result->ready = mask_add_marks(scene, op, result, error);
    else if (op->spec->role == OP_SOURCE)
        result->ready = source_open(&result->source, &scene->files, job, op, &scope, &result->format, error);
    else
        result->ready = prepare_from_fields(scene, job, op, result, &scope, error);
    result->object_count = (uint32_t)BUFFER_COUNT(&scene->objects, SceneObject) - result->first_object;
    result->labels_end = scene->labels.size;
    result->peak_nbytes = format_row_nbytes(result->format) * (uint64_t)result->format.height;
    for (uint32_t i = 0; i < op_direct_count(op); i++)
        result->peak_nbytes = MAX(result->peak_nbytes, scene->ops[op->inputs[i]].peak_nbytes);
    return result->ready;
}
