#include "pipeline/item/taping.h"

#include "ops/core/mark_tape_run.h"
#include "pipeline/item/taped_shape.h"

/* The host lays out fewer than the first as quickly as it makes their tape. More than the second are mostly
 * on an image that goes in bands, where the host gives each band only its own marks. */
enum { LEAST_TAPED_COUNT = 100, MOST_TAPED_COUNT = 1 << 20 };

typedef struct {
    RepeatTerms terms;
    MarkTape head;
    ShapeTerms outer; /* the op's own, even if that is a group */
    ShapeTerms shapes[MAX_TAPED_SHAPES];
} Taping;

static bool is_plain_member(const Op *op) {
    return op->spec->taped_words && !op->lets.count && !op->common[COMMON_REPEAT].expr;
}

static bool may_tape(const MarkMaker *maker, uint32_t count) {
    const Op *op = maker->op;
    bool may = maker->scene->taping != TAPING_OFF && count >= LEAST_TAPED_COUNT &&
               count <= MOST_TAPED_COUNT && !op->is_mirrored && !op->has_objects && !op_has_launch(op) &&
               (op->member_count ? op->member_count <= MAX_TAPED_SHAPES : op->spec->taped_words != NULL) &&
               !(op->spec == &one_of_op && op->fields[ONE_OF_WEIGHTS].expr);
    for (uint32_t i = 0; may && i < op->member_count; i++)
        may = is_plain_member(&op->members[i]);
    return may;
}

static bool lower_shapes(Taping *taping, const Op *op) {
    RepeatTerms *terms = &taping->terms;
    for (uint32_t i = 0; i < op->lets.count; i++)
        if (!repeat_terms_lower(terms, op->lets.items[i].expr,
                                &terms->lets[op->lets.items[i].slot - terms->scope->first_let]))
            return false;
    taping->outer = plain_shape_terms(taping->head.format.layout);
    bool ok = shape_terms_lower(&taping->outer, terms, op);
    for (uint32_t i = 0; ok && i < taping->head.shape_count; i++) {
        taping->shapes[i] = taping->outer;
        ok = !op->member_count || shape_terms_lower(&taping->shapes[i], terms, &op->members[i]);
    }
    return ok && !terms->builder.failed;
}

/* False unless each is sure to be laid out without a fault. */
static bool describe_shapes(Taping *taping) {
    MarkTape *head = &taping->head;
    const ValueRange *ranges = prove_ranges(&taping->terms.builder, head);
    if (!ranges || !shape_terms_hold(&taping->outer, ranges))
        return false;
    for (uint32_t i = 0; i < head->shape_count; i++) {
        ShapeTerms *shape = &taping->shapes[i];
        uint32_t words = shape_terms_hold(shape, ranges)
                             ? shape->op->spec->taped_words(shape->fields, shape->antialias)
                             : 0;
        if (!words)
            return false;
        head->args_words = MAX(head->args_words, words + (shape->paths ? PICTURE_PAINT_WORDS : 0));
        head->shapes[i] = (TapedShape){
            (uint8_t)shape->op->kind,
            (uint8_t)((shape->antialias ? MARK_ANTIALIAS : 0) | (shape->paths ? MARK_PICTURE : 0)),
            .first_picture = head->picture_count};
        head->picture_count += shape->paths ? shape->paths->count : 0;
    }
    return true;
}

static const Tape *lay_out(Taping *taping) {
    MarkTape *head = &taping->head;
    Value results[MAX_TAPED_SHAPES * TAPED_RESULT_COUNT + 1];
    uint8_t registers[COUNT_OF(results)];
    int count = 0;
    for (uint32_t i = 0; i < head->shape_count; i++)
        for (int k = 0; k < TAPED_RESULT_COUNT; k++)
            results[count++] = taping->shapes[i].results[k].value;
    results[count] = head->picks_one ? taping->outer.results[(size_t)2 * ONE_OF_PICK].value : 0;
    const Tape *tape = builder_lay_out(&taping->terms.builder, (Tape){0}, results, count + 1, registers);
    if (!tape || tape->register_count > MAX_TAPED_REGISTERS)
        return NULL;
    for (size_t i = 0; i < head->shape_count; i++)
        memcpy(head->shapes[i].results, registers + i * TAPED_RESULT_COUNT, TAPED_RESULT_COUNT);
    head->pick = registers[count];
    return tape;
}

/* Recipes list files in the order in which marks first name them, so the host runs the tape until all have
 * come up. */
static bool open_pictures(const Taping *taping, Scene *scene, const MarkTape *marks) {
    uint32_t *pictures = (uint32_t *)mark_tape_pictures(marks);
    uint32_t left = marks->picture_count;
    for (uint32_t number = 0; left && number < mark_tape_count(marks); number++) {
        double results[TAPED_RESULT_COUNT];
        const TapedShape *taped = mark_tape_run(marks, number, results);
        const ShapeTerms *shape = &taping->shapes[taped - marks->shapes];
        uint32_t place = (uint32_t)results[TAPED_PICTURE];
        if (!shape->paths || pictures[taped->first_picture + place])
            continue;
        const ScenePicture *picture = scene_open_picture(scene, value_word(shape->paths->items[place]),
                                                         shape->paths_at, taping->terms.builder.error);
        if (!picture)
            return false;
        pictures[taped->first_picture + place] = MAX_OP_INPUTS + (uint32_t)(picture - scene_pictures(scene));
        left--;
    }
    return true;
}

static bool add_to_scene(Taping *taping, const Tape *tape, MarkMaker *maker) {
    Buffer *tapes = &maker->scene->mark_tapes;
    taping->head.tape = *tape;
    size_t start = tapes->size;
    size_t nbytes = mark_tape_nbytes(&taping->head);
    MarkTape *marks = buffer_extend(tapes, nbytes);
    if (!marks)
        return false;
    *(MarkTape *)memset(marks, 0, nbytes) = taping->head;
    memcpy(&marks->tape, tape, tape_nbytes(tape));
    maker->result->tape_start = start;
    maker->result->is_taped = open_pictures(taping, maker->scene, marks);
    return maker->result->is_taped;
}

/* In a frame of its own, as it is large and most ops are not tried. */
__attribute__((noinline)) static bool try_to_tape(MarkMaker *maker, const Scope *scope, uint32_t count) {
    const Op *op = maker->op;
    Error ignored;
    Taping taping = {
        {{.arena = scope->arena, .error = &ignored}, scope, &taping.head},
        {maker->context.format, count, MAX(op->member_count, 1), .picks_one = op->spec == &one_of_op}};
    const Tape *tape = lower_shapes(&taping, op) && describe_shapes(&taping) ? lay_out(&taping) : NULL;
    builder_free(&taping.terms.builder);
    maker->result->taped_nbytes =
        tape ? mark_tape_count(&taping.head) * (sizeof(Mark) + (size_t)8 * taping.head.args_words) : 0;
    return tape && maker->scene->taping == TAPING_ON && add_to_scene(&taping, tape, maker);
}

bool tape_marks(MarkMaker *maker, const Scope *scope, uint32_t count) {
    bool needs_records = maker->op->labelled && !maker->scene->skips_labels;
    return may_tape(maker, count) && !needs_records && try_to_tape(maker, scope, count);
}
