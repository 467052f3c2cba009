#include "pipeline/item/taping.h"

#include "pipeline/item/repeat_terms.h"
#include "pipeline/item/tape_ranges.h"

/* The host lays out fewer than the first as quickly as it makes their tape. More than the second are mostly
 * on an image that goes in bands, where the host gives each band only its own marks. */
enum { LEAST_TAPED_COUNT = 100, MOST_TAPED_COUNT = 1 << 20 };

typedef struct {
    RepeatTerms terms;
    Value results[TAPED_RESULT_COUNT];
    ValueRange allowed[TAPED_RESULT_COUNT];
} Taping;

bool may_tape(const MarkMaker *maker, uint32_t count) {
    const Op *op = maker->op;
    return maker->scene->taping != TAPING_OFF && count >= LEAST_TAPED_COUNT && count <= MOST_TAPED_COUNT &&
           op->spec->taped_words && !op->common[COMMON_WHEN].expr && !op->common[COMMON_TRIES].expr &&
           !op->is_mirrored && !op->has_objects && !op->reads_files && !op->paints_pictures &&
           !op->has_transform && !op_has_launch(op);
}

static bool differs(const Taping *taping, Setting setting) {
    return setting.expr && !is_same_in_all_repetitions(&taping->terms, setting.expr);
}

/* Fills `count` results from `first` on: from a list of as many, or from one scalar where that will do. */
static bool lower_parts(Taping *taping, const Expr *expr, bool takes_one, bool takes_list, uint32_t first,
                        uint32_t count, ValueRange allowed) {
    Value value = 0;
    if (!repeat_terms_lower(&taping->terms, expr, &value))
        return false;
    const ValueList *list = value_list(value);
    if (list ? !takes_list || list->count != count : !takes_one)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        Value part = taping->results[first + i] = list ? list->items[i] : value;
        taping->allowed[first + i] = allowed;
        if (!value_is_number(part) && !value_is_term(part))
            return false;
    }
    return true;
}

static bool lower_own_fields(Taping *taping, const Op *op, const FieldValue *fields) {
    for (size_t i = 0; op->spec->fields[i].name; i++) {
        const FieldSpec *spec = &op->spec->fields[i];
        bool has_two = spec->type == FIELD_POINT || spec->type == FIELD_PAIR;
        bool is_taped = i < MAX_TAPED_FIELDS && (has_two || spec->type == FIELD_NUMBER);
        if (is_taped) {
            taping->results[2 * i] = fields[i].point.x;
            taping->results[2 * i + 1] = has_two ? fields[i].point.y : 0;
        }
        if (differs(taping, op->fields[i]) &&
            !(is_taped && lower_parts(taping, op->fields[i].expr, spec->type != FIELD_POINT, has_two,
                                      2 * (uint32_t)i, 2, (ValueRange){spec->min, spec->max})))
            return false;
    }
    return true;
}

static bool lower_paint(Taping *taping, const Op *op, const Style *style, Layout layout) {
    Setting color = op->common[COMMON_COLOR];
    Setting opacity = op->common[COMMON_OPACITY];
    const Value first[] = {style->color.r, style->color.g, style->color.b, style->opacity};
    memcpy(taping->results + TAPED_RED, first, sizeof first);
    for (int field = COMMON_ANTIALIAS; field < COMMON_COUNT; field++)
        if (differs(taping, op->common[field]))
            return false;
    if (differs(taping, opacity) &&
        !lower_parts(taping, opacity.expr, true, false, TAPED_OPACITY, 1, (ValueRange){0, 1}))
        return false;
    if (!differs(taping, color))
        return style->color.a >= layout.maxval;
    ValueRange samples =
        color.expr->is_computed ? (ValueRange){-HUGE_VAL, HUGE_VAL} : (ValueRange){0, layout.maxval, true};
    return lower_parts(taping, color.expr, true, layout.type == IMAGE_RGB, TAPED_RED, 3, samples);
}

static bool lower_all(Taping *taping, const MarkMaker *maker, const Style *style) {
    const Op *op = maker->op;
    RepeatTerms *terms = &taping->terms;
    for (int i = 0; i < TAPED_RESULT_COUNT; i++)
        taping->allowed[i] = (ValueRange){-HUGE_VAL, HUGE_VAL};
    for (uint32_t i = 0; i < op->lets.count; i++)
        if (!repeat_terms_lower(terms, op->lets.items[i].expr,
                                &terms->lets[op->lets.items[i].slot - terms->scope->first_let]))
            return false;
    return lower_own_fields(taping, op, maker->context.fields) &&
           lower_paint(taping, op, style, maker->context.format.layout);
}

static bool cannot_fail(const Taping *taping) {
    const ValueRange *ranges = prove_ranges(&taping->terms.builder, taping->terms.marks);
    for (int i = 0; ranges && i < TAPED_RESULT_COUNT; i++) {
        ValueRange range = range_of(ranges, taping->results[i]);
        ValueRange allowed = taping->allowed[i];
        if (range.low < allowed.low || range.high > allowed.high || range.is_whole < allowed.is_whole)
            return false;
    }
    return ranges != NULL;
}

static uint32_t count_words(const Taping *taping, MarkMaker *maker, Mark *like) {
    bool has_equal_parts[MAX_TAPED_FIELDS];
    for (size_t i = 0; i < MAX_TAPED_FIELDS; i++)
        has_equal_parts[i] =
            bits_of_double(taping->results[2 * i]) == bits_of_double(taping->results[2 * i + 1]);
    return maker->op->spec->taped_words(maker->context.fields, like->flags & MARK_ANTIALIAS, has_equal_parts);
}

static bool keep(MarkMaker *maker, const MarkTape *marks, const Tape *tape) {
    Scene *scene = maker->scene;
    maker->result->can_be_taped = true;
    if (scene->taping != TAPING_ON || (maker->op->labelled && !scene->skips_labels))
        return false;
    size_t start = scene->mark_tapes.size;
    buffer_append(&scene->mark_tapes, marks, offsetof(MarkTape, tape));
    buffer_append(&scene->mark_tapes, tape, tape_nbytes(tape));
    maker->result->tape_start = start;
    return maker->result->is_taped = !scene->mark_tapes.failed;
}

bool tape_marks(MarkMaker *maker, const Style *style, const Scope *scope, uint32_t count) {
    Error ignored;
    MarkTape marks = {{.kernel = (uint8_t)maker->op->kind}, maker->context.format, count};
    Taping taping = {{{.arena = scope->arena, .error = &ignored}, scope, &marks}};
    mark_start_shape(&marks.like, maker->op, style, marks.format.layout);
    const Tape *tape = NULL;
    if (lower_all(&taping, maker, style) && (marks.args_words = count_words(&taping, maker, &marks.like)) &&
        cannot_fail(&taping))
        tape = builder_lay_out(&taping.terms.builder, (Tape){0}, taping.results, TAPED_RESULT_COUNT,
                               marks.results);
    builder_free(&taping.terms.builder);
    return tape && tape->register_count <= MAX_TAPED_REGISTERS && keep(maker, &marks, tape);
}
