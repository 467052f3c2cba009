#include "pipeline/item/marks.h"

#include "pipeline/item/launch.h"
#include "pipeline/item/shape_record.h"

static void start_shape(Mark *mark, const Op *op, const Style *style, Layout layout) {
    mark_set_color(mark, style->color);
    mark->opacity = to_alpha(style->opacity);
    if (style->color.a < layout.maxval && style->picture == NO_PICTURE)
        mark->opacity = multiply_alphas(mark->opacity, color_opacity(style->color, layout.maxval));
    if (style->sets_antialias ? style->antialias : op_is(op->spec, OP_PASTES))
        mark->flags = MARK_ANTIALIAS;
}

/* The shape's own arguments follow the room for its paint. */
static bool start_picture(OpContext *context, const Op *op, const Style *style) {
    if (style->picture == NO_PICTURE)
        return !op_is(op->spec, OP_PASTES) ||
               fail_at(context->error, op->at,
                       "%s needs a picture: image, a file, or source, the id of an op", op->spec->name);
    context->picture = style->picture_format;
    context->mark->flags |= MARK_PICTURE;
    context->mark->args += PICTURE_PAINT_WORDS;
    return op_args(context, sizeof(PicturePaint)) != NULL;
}

static void finish_picture(OpContext *context, const Op *op, const Style *style) {
    bool pastes = op_is(op->spec, OP_PASTES);
    Transform from_picture =
        pastes ? transform_join(&style->transform, &context->from_picture) : style->from_tiles;
    PicturePaint *paint =
        (PicturePaint *)(void *)(BUFFER_ITEMS(context->args, uint64_t) + mark_first_word(context->mark));
    if (!style_picture_paint(style, &from_picture, !pastes, paint))
        context->mark->bounds = (Box){0};
}

bool add_mark(MarkMaker *maker, const Op *op, const Style *style, uint32_t repetition) {
    Scene *scene = maker->scene;
    OpContext *context = &maker->context;
    SceneOp *result = maker->result;
    if (scene->args.size / 8 > UINT32_MAX / 2 || BUFFER_COUNT(&scene->marks, Mark) > UINT32_MAX / 2)
        return fail_at(context->error, op->at, "the item has too many shapes to hold; split it over several");
    if (result->mark_count == MAX_REPEAT)
        return fail_at(context->error, maker->op->at, "the group is over the limit of 10 million shapes");
    uint32_t first_word = (uint32_t)(scene->args.size / 8);
    Mark *mark = context->mark = buffer_extend(&scene->marks, sizeof(Mark));
    if (!mark)
        return fail_memory(context->error);
    *mark = (Mark){{0, 0, context->format.width, context->format.height},
                   first_word,
                   OPAQUE,
                   .kernel = (uint8_t)op->kind};
    bool is_shape = op_is(op->spec, OP_DRAWS_SHAPES);
    if (is_shape) {
        start_shape(mark, op, style, context->format.layout);
        if (!start_picture(context, op, style))
            return false;
    }
    if (op->spec->prepare && !op->spec->prepare(context))
        return false;
    if (mark->flags & MARK_PICTURE)
        finish_picture(context, op, style);
    if (!is_shape)
        mark->bounds = (Box){0, 0, context->format.width, context->format.height};
    MarkNote note = {op, (uint32_t)(scene->args.size / 8) - first_word, (uint32_t)context->steps, repetition,
                     maker->object};
    buffer_append(&scene->notes, &note, sizeof note);
    if (maker->op->labelled && !scene->skips_labels)
        shape_record_add(&scene->labels, op, context->fields, style, mark->flags & MARK_ANTIALIAS);
    if (scene->notes.failed || scene->labels.failed)
        return fail_memory(context->error);
    uint32_t number = result->first_mark + result->mark_count++;
    return !result->launch.block_x || launch_check(maker->op, result->launch, maker->allows_partial,
                                                   mark_work(scene, number, context->format), context->error);
}
