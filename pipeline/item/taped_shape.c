#include "pipeline/item/taped_shape.h"

#include "pipeline/item/columns.h"

#define ANY_NUMBER ((ValueRange){-HUGE_VAL, HUGE_VAL})

static void set_results(TapedResult *results, const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        results[i] = (TapedResult){values[i], ANY_NUMBER};
}

ShapeTerms plain_shape_terms(Layout layout) {
    ShapeTerms shape = {0};
    set_results(shape.results + TAPED_RED, (const Value[]){layout.maxval, layout.maxval, layout.maxval, 1},
                4);
    return shape;
}

static bool differs(const RepeatTerms *terms, Setting setting) {
    return setting.expr && !is_same_in_all_repetitions(terms, setting.expr);
}

static bool read_fixed(const RepeatTerms *terms, const FieldSpec *spec, Setting setting, FieldValue *field) {
    return !differs(terms, setting) &&
           field_eval(spec, setting, terms->scope, terms->marks->format, field, terms->builder.error);
}

/* From a list of `count`, or from one scalar for all. */
static bool spread(Value value, bool takes_one, bool takes_list, ValueRange allowed, TapedResult *results,
                   uint32_t count) {
    const ValueList *list = value_list(value);
    bool fits = list ? takes_list && list->count == count : takes_one;
    for (uint32_t i = 0; fits && i < count; i++) {
        results[i] = (TapedResult){list ? list->items[i] : value, allowed};
        fits = value_is_scalar(results[i].value);
    }
    return fits;
}

static bool is_numeric(FieldType type) {
    return type == FIELD_POINT || type == FIELD_PAIR || type == FIELD_NUMBER || type == FIELD_WHOLE;
}

/* Two results for a point or a pair, and else one. */
static bool lower_numeric(RepeatTerms *terms, const FieldSpec *spec, Setting setting, TapedResult *results) {
    bool has_two = spec->type == FIELD_POINT || spec->type == FIELD_PAIR;
    FieldValue field;
    Value value = 0;
    if (differs(terms, setting))
        return repeat_terms_lower(terms, setting.expr, &value) &&
               spread(value, spec->type != FIELD_POINT, has_two,
                      (ValueRange){spec->min, spec->max, spec->type == FIELD_WHOLE}, results, 1U + has_two);
    if (!read_fixed(terms, spec, setting, &field))
        return false;
    set_results(results, (const Value[]){field.point.x, has_two && field.given ? field.point.y : 0},
                1U + has_two);
    return true;
}

static bool lower_own_fields(ShapeTerms *shape, RepeatTerms *terms) {
    const Op *op = shape->op;
    set_results(shape->results, (const Value[TAPED_RED]){0}, TAPED_RED);
    for (size_t i = 0; op->spec->fields[i].name; i++) {
        const FieldSpec *spec = &op->spec->fields[i];
        FieldValue field = {0};
        if (i < MAX_TAPED_FIELDS && is_numeric(spec->type)
                ? !lower_numeric(terms, spec, op->fields[i], &shape->results[2 * i])
                : !read_fixed(terms, spec, op->fields[i], &field))
            return false;
        shape->fields[i] = (TapedField){op->fields[i].expr != NULL, .choice = field.choice};
    }
    return true;
}

/* One of some colours' names. */
static bool lower_color_word(RepeatTerms *terms, const PickedWord *word, TapedResult *results) {
    uint32_t count = word->options->count;
    Format format = terms->marks->format;
    Value *samples = ARENA_NEW(terms->builder.arena, Value, (size_t)3 * count);
    for (size_t i = 0; samples && i < count; i++) {
        FieldValue field = {0};
        if (!field_from_value(&COMMON_FIELDS[COMMON_COLOR], word->options->items[i], format, NULL, &field,
                              terms->builder.error) ||
            field.color.a < format.layout.maxval)
            return false;
        samples[i] = field.color.r;
        samples[count + i] = field.color.g;
        samples[(size_t)2 * count + i] = field.color.b;
    }
    for (size_t i = 0; samples && i < 3; i++)
        results[i] =
            (TapedResult){builder_pick(&terms->builder, word->place, samples + i * count, count), ANY_NUMBER};
    return samples != NULL;
}

static bool lower_color(RepeatTerms *terms, Setting color, TapedResult *results) {
    Layout layout = terms->marks->format.layout;
    FieldValue field;
    Value value = 0;
    if (!differs(terms, color)) {
        if (!read_fixed(terms, &COMMON_FIELDS[COMMON_COLOR], color, &field))
            return false;
        set_results(results, (const Value[]){field.color.r, field.color.g, field.color.b}, 3);
        return field.color.a >= layout.maxval;
    }
    if (!repeat_terms_lower(terms, color.expr, &value))
        return false;
    if (value_picked_word(value))
        return lower_color_word(terms, value_picked_word(value), results);
    return spread(value, true, layout.type == IMAGE_RGB,
                  color.expr->is_computed ? ANY_NUMBER : (ValueRange){0, layout.maxval, true}, results, 3);
}

static bool lower_picture(ShapeTerms *shape, RepeatTerms *terms, const Setting *common) {
    Value path = 0;
    if (!repeat_terms_lower(terms, common[COMMON_IMAGE].expr, &path))
        return false;
    const PickedWord *word = value_word(path) ? repeat_terms_only_word(terms, path) : value_picked_word(path);
    if (!word)
        return false;
    shape->paths = word->options;
    shape->paths_at = common[COMMON_IMAGE].at;
    set_results(&shape->results[TAPED_PICTURE], &word->place, 1);
    return lower_numeric(terms, &COMMON_FIELDS[COMMON_OFFSET], common[COMMON_OFFSET],
                         &shape->results[TAPED_OFFSET_X]);
}

/* As style_update does. A picture that a member replaces would still be opened, so that is left to the host.
 */
static bool lower_style(ShapeTerms *shape, RepeatTerms *terms) {
    const Setting *common = shape->op->common;
    FieldValue antialias;
    FieldValue label;
    if (shape->paths && (common[COMMON_COLOR].expr || common[COMMON_IMAGE].expr))
        return false;
    if (!read_fixed(terms, &COMMON_FIELDS[COMMON_ANTIALIAS], common[COMMON_ANTIALIAS], &antialias) ||
        !read_fixed(terms, &COMMON_FIELDS[COMMON_LABEL], common[COMMON_LABEL], &label))
        return false;
    shape->antialias = antialias.given ? antialias.choice : shape->antialias;
    return (!common[COMMON_COLOR].expr ||
            lower_color(terms, common[COMMON_COLOR], &shape->results[TAPED_RED])) &&
           (!common[COMMON_OPACITY].expr ||
            lower_numeric(terms, &COMMON_FIELDS[COMMON_OPACITY], common[COMMON_OPACITY],
                          &shape->results[TAPED_OPACITY])) &&
           (!common[COMMON_IMAGE].expr || lower_picture(shape, terms, common));
}

bool shape_terms_lower(ShapeTerms *shape, RepeatTerms *terms, const Op *op) {
    const Setting *common = op->common;
    shape->op = op;
    return !common[COMMON_WHEN].expr && !common[COMMON_TRIES].expr && !common[COMMON_KEYPOINTS].expr &&
           !op->has_transform && !op->source_id && lower_own_fields(shape, terms) &&
           lower_style(shape, terms);
}

bool shape_terms_hold(ShapeTerms *shape, const ValueRange *ranges) {
    const TapedResult *results = shape->results;
    for (int i = 0; i < TAPED_RESULT_COUNT; i++) {
        ValueRange range = range_of(ranges, results[i].value);
        ValueRange allowed = results[i].allowed;
        if (range.low < allowed.low || range.high > allowed.high || range.is_whole < allowed.is_whole)
            return false;
    }
    for (size_t i = 0; i < MAX_TAPED_FIELDS; i++) {
        TapedField *field = &shape->fields[i];
        field->has_equal_parts =
            bits_of_double(results[2 * i].value) == bits_of_double(results[2 * i + 1].value);
        field->least = range_of(ranges, results[2 * i].value).low;
        field->most = range_of(ranges, results[2 * i].value).high;
    }
    return true;
}
