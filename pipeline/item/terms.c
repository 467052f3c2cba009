#include "pipeline/item/terms.h"

#include "pipeline/job/colors.h"

bool terms_are_known(Value value) {
    const ValueList *list = value_list(value) ? value_list(value) : value_row(value);
    for (uint32_t i = 0; list && !list->sealed && i < list->count; i++)
        if (!terms_are_known(list->items[i]))
            return false;
    return !value_is_term(value);
}

bool terms_list(Terms *terms, const Expr *expr, const Value *items, uint32_t count, Value *result) {
    ValueList *list = list_new(&terms->run, expr, count);
    if (!list)
        return false;
    memcpy(list->items, items, count * sizeof(Value));
    *result = value_of_list(list);
    return true;
}

static bool samples_of_word(Terms *terms, const Expr *expr, const char *word, Value *result) {
    Color color;
    if (!color_from_word(word, &color)) {
        error_set(terms->run.error, ERROR_INPUT, expr->at,
                  "'%.80s' is not a number, a colour or a known name", word);
        Suggestion suggestion = {.typed = word};
        colors_offer_names(&suggestion);
        suggestion_append(&suggestion, terms->run.error);
        return false;
    }
    Layout layout = terms->layout;
    color = color_convert(color, 255, layout);
    Value samples[] = {color.r, color.g, color.b, 0};
    uint32_t count = layout.type == IMAGE_RGB ? 3 : 1;
    if (layout.alpha || color.a < layout.maxval)
        samples[count++] = color_alpha(color, layout.maxval);
    *result = samples[0];
    return count == 1 || terms_list(terms, expr, samples, count, result);
}

bool terms_numeric(Terms *terms, const Expr *expr, Value value, Value *result) {
    *result = value_is_term(value) ? value : value_as_number(value);
    if (value_row(*result))
        return fail_at(terms->run.error, expr->at, "expected a number, not a row");
    return !value_word(*result) || samples_of_word(terms, expr, value_word(*result), result);
}

bool terms_scalar(Terms *terms, const Expr *expr, Value value, Value *result) {
    return terms_numeric(terms, expr, value, result) &&
           (!value_list(*result) ||
            fail_at(terms->run.error, expr->at, "expected a number, not %s; pick one, as pixel[0]",
                    value_summary(*result).text));
}

static bool fail_lengths(Terms *terms, const Expr *expr, uint32_t first, uint32_t second) {
    return fail_at(terms->run.error, expr->at, "this goes element by element, and these lists have %u and %u",
                   first, second);
}

bool terms_combine(Terms *terms, const Expr *expr, Arithmetic operation, const Value *operands, int count,
                   Value *result) {
    Value plain[3] = {0, 0, 0};
    const ValueList *model = NULL;
    for (int i = 0; i < count; i++)
        if (!terms_numeric(terms, expr, operands[i], &plain[i]))
            return false;
    bool spreads[3];
    find_spreading(plain, (uint32_t)count, spreads);
    for (int i = 0; i < count; i++) {
        const ValueList *list = spreads[i] ? value_list(plain[i]) : NULL;
        if (list && model && list->count != model->count)
            return fail_lengths(terms, expr, model->count, list->count);
        model = list ? list : model;
    }
    if (!model) {
        *result = builder_step(&terms->builder, (TapeStep){(uint8_t)operation}, plain, count);
        return !terms->builder.failed;
    }
    ValueList *results = list_new(&terms->run, expr, model->count);
    for (uint32_t place = 0; results && place < results->count; place++) {
        Value elements[3];
        for (int i = 0; i < count; i++)
            elements[i] = spreads[i] ? value_list(plain[i])->items[place] : plain[i];
        if (!terms_combine(terms, expr, operation, elements, count, &results->items[place]))
            return false;
    }
    *result = value_of_list(results);
    return results && list_weigh(&terms->run, expr, results);
}

/* Element `place` of an option that is widened to `length`. A colour without alpha is solid. */
static bool widened_element(Terms *terms, const Expr *expr, Value option, uint32_t place, uint32_t length,
                            Value *element) {
    const ValueList *list = value_list(option);
    bool lacks_alpha = terms->layout.alpha && (length == terms->layout.channels || length == 4) &&
                       (!list || list->count + 1 == length);
    if (list && list->count != length && !lacks_alpha)
        return fail_lengths(terms, expr, length, list->count);
    if (lacks_alpha && place + 1 == length)
        *element = terms->layout.maxval;
    else
        *element = list ? list->items[place] : option;
    return true;
}

bool terms_choose(Terms *terms, const Expr *expr, Value place, bool by_truth, const Value *options,
                  uint32_t count, Value *result) {
    ValueList *plain = list_new(&terms->run, expr, count);
    uint32_t length = 0;
    bool has_lists = false;
    for (uint32_t i = 0; plain && i < count; i++) {
        if (!terms_numeric(terms, expr, options[i], &plain->items[i]))
            return false;
        const ValueList *list = value_list(plain->items[i]);
        has_lists |= list != NULL;
        length = MAX(length, list ? list->count : 0);
    }
    if (plain && !has_lists) {
        *result = by_truth ? builder_select(&terms->builder, place, plain->items[0], plain->items[1])
                           : builder_pick(&terms->builder, place, plain->items, count);
        return !terms->builder.failed;
    }
    ValueList *column = plain ? list_new(&terms->run, expr, count) : NULL;
    ValueList *results = column ? list_new(&terms->run, expr, length) : NULL;
    for (uint32_t element = 0; results && element < length; element++) {
        for (uint32_t i = 0; i < count; i++)
            if (!widened_element(terms, expr, plain->items[i], element, length, &column->items[i]))
                return false;
        if (!terms_choose(terms, expr, place, by_truth, column->items, count, &results->items[element]))
            return false;
    }
    *result = value_of_list(results);
    return results && list_weigh(&terms->run, expr, results);
}
