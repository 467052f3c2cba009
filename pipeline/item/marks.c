#include "pipeline/item/marks.h"

#include "pipeline/base/isa.h"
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
    return buffer_extend(context->args, sizeof(PicturePaint)) || fail_memory(context->error);
}

static void finish_picture(OpContext *context, const Op *op, const Style *style) {
    bool pastes = op_is(op->spec, OP_PASTES);
    Transform placed;
    if (pastes)
        placed = transform_join(&style->transform, &context->from_picture);
    PicturePaint *paint =
        (PicturePaint *)(void *)(BUFFER_ITEMS(context->args, uint64_t) + mark_first_word(context->mark));
    bool shows = style_picture_paint(style, pastes ? &placed : &style->from_tiles, !pastes, paint);
    if (!shows)
        context->mark->bounds = (Box){0};
    if (!shows || style->has_transform)
        context->mark->flags &= (uint8_t)~MARK_COVERS;
}

KERNEL_FN void fetch_ahead(const Buffer *buffer, size_t line_count) {
    enum { AHEAD = 1024 };
    for (size_t line = 0; line < line_count; line++)
        __builtin_prefetch(buffer->bytes + MIN(buffer->size + AHEAD + 64 * line, buffer->capacity), 1, 2);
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
    MarkNote note = {op, (uint32_t)(scene->args.size / 8) - first_word, repetition, maker->object,
                     (mark->flags & MARK_PICTURE) && style->picture_format.layout.alpha};
    scene_add_note(scene, note, 1);
    /* The scenes of a batch outgrow the cache. */
    fetch_ahead(&scene->args, 5);
    fetch_ahead(&scene->marks, 1);
    fetch_ahead(&scene->notes, 1);
    if (maker->op->labelled && !scene->skips_labels)
        shape_record_add(&scene->labels, op, context->fields, style, mark->flags & MARK_ANTIALIAS);
    if (scene->notes.failed || scene->labels.failed)
        return fail_memory(context->error);
    uint32_t number = result->first_mark + result->mark_count++;
    return !result->launch.block_x || launch_check(maker->op, result->launch, maker->allows_partial,
                                                   mark_work(scene, number, context->format), context->error);
}

_Static_assert((int)COLUMN_LENGTH <= (int)RUN_BLOCK, "a column is one run");

/* A mark's colour, kernel and flags are one word, which vectors can put together. */
_Static_assert(offsetof(Mark, flags) == offsetof(Mark, color) + 7, "a mark ends in one word");

KERNEL_FN void pack_colors_body(const ShapeRun *run, uint64_t kernel_and_flags, uint64_t *restrict words) {
    const double *const *samples = run->samples;
    for (size_t i = 0, count = run->count; i < count; i++)
        words[i] =
            (uint64_t)((int64_t)samples[0][i] | (int64_t)samples[1][i] << 16 | (int64_t)samples[2][i] << 32) |
            kernel_and_flags;
}

ISA_CLONES(pack_colors, (const ShapeRun *run, uint64_t kernel_and_flags, uint64_t *words),
           (run, kernel_and_flags, words))

static void paint_run(Mark *restrict marks, Mark like, uint32_t args_words, const ShapeRun *run) {
    uint64_t words[COLUMN_LENGTH];
    memcpy(words, (const uint8_t *)&like + offsetof(Mark, color), sizeof *words);
    size_t varies = run->samples[0] != NULL;
    if (varies)
        pack_colors(run, words[0] >> 48 << 48, words);
    for (size_t i = 0, count = run->count; i < count; i++, like.args += args_words) {
        marks[i].args = like.args;
        marks[i].opacity = like.opacity;
        memcpy((uint8_t *)&marks[i] + offsetof(Mark, color), &words[i * varies], sizeof *words);
    }
    for (size_t i = 0; run->opacities && i < run->count; i++)
        marks[i].opacity = to_alpha(run->opacities[i]);
}

bool add_mark_run(MarkMaker *maker, const Op *op, const Style *style, const ShapeRun *run) {
    Scene *scene = maker->scene;
    OpContext *context = &maker->context;
    SceneExtent before = scene_extent(scene);
    if (style->has_transform || style->picture != NO_PICTURE ||
        style->color.a < context->format.layout.maxval || maker->result->launch.block_x ||
        before.args / 8 > UINT32_MAX / 4 || before.mark_count > UINT32_MAX / 4 ||
        maker->result->mark_count + run->count > MAX_REPEAT)
        return false;
    Mark like = {.args = (uint32_t)(before.args / 8), .kernel = (uint8_t)op->kind};
    start_shape(&like, op, style, context->format.layout);
    context->mark = &like;
    Mark *marks = buffer_extend(&scene->marks, run->count * sizeof(Mark));
    bool is_prepared = marks && op->spec->prepare_run(context, run->fields, run->count, marks);
    context->mark = NULL;
    if (!is_prepared) {
        scene_shrink(scene, before);
        return false;
    }
    uint32_t args_words = (uint32_t)((scene->args.size - before.args) / 8 / run->count);
    /* The next run's room is fetched while its numbers are drawn. */
    buffer_fetch_room(&scene->args, scene->args.size - before.args);
    paint_run(marks, like, args_words, run);
    buffer_fetch_room(&scene->marks, run->count * sizeof(Mark));
    scene_add_note(scene, (MarkNote){op, args_words, run->first_repetition, maker->object}, run->count);
    if (maker->op->labelled && !scene->skips_labels)
        shape_records_add_run(&scene->labels, op, context->fields, style, like.flags & MARK_ANTIALIAS, run);
    if (scene->notes.failed || scene->labels.failed) {
        scene_shrink(scene, before);
        return false;
    }
    maker->result->mark_count += run->count;
    return true;
}
