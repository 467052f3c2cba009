#include "pipeline/item/repeat_terms.h"

#include "pipeline/expr/eval.h"
#include "pipeline/expr/template.h"

#define VALUE_TAG_PICKED_WORD UINT64_C(0x7fff000000000000)

/* Past this, the host would spend longer on the lists than on the marks. */
enum { MAX_TAPED_LIST_WEIGHT = 1024 };

/* A call that reads files must keep its place among the others, so it is never worked out here. */
bool is_same_in_all_repetitions(const RepeatTerms *terms, const Expr *expr) {
    bool same = expr->kind != EXPR_EXTERNAL && !expr_is(expr, EXPR_IS_DRAW) &&
                !(expr_is(expr, EXPR_READS_SLOT) &&
                  (expr->slot == SLOT_REPETITION || expr->slot >= terms->scope->first_let));
    for (uint32_t i = 0; same && i < expr->operand_count; i++)
        same = is_same_in_all_repetitions(terms, expr->operands[i]);
    return same;
}

bool value_is_scalar(Value value) {
    return value_is_number(value) || value_is_term(value);
}

/* NULL unless it is a list of scalars. */
static const ValueList *flat_list(Value value) {
    const ValueList *list = value_list(value);
    for (uint32_t i = 0; list && i < list->count; i++)
        if (!value_is_scalar(list->items[i]))
            return NULL;
    return list;
}

static ValueList *new_list(RepeatTerms *terms, uint32_t count, Value *result) {
    ValueList *list = count && count <= MAX_TAPED_LIST_WEIGHT
                          ? arena_alloc(terms->builder.arena, sizeof *list + count * sizeof(Value))
                          : NULL;
    if (list)
        *list = (ValueList){.count = count, .weight = count};
    *result = value_of_list(list);
    return list;
}

const PickedWord *value_picked_word(Value value) {
    return value_unbox(value, VALUE_TAG_PICKED_WORD);
}

static const PickedWord *pick_word(RepeatTerms *terms, Value place, const ValueList *options) {
    for (uint32_t i = 0; i < options->count; i++)
        if (!value_word(options->items[i]))
            return NULL;
    return arena_copy(terms->builder.arena, &(PickedWord){place, options}, sizeof(PickedWord));
}

const PickedWord *repeat_terms_only_word(RepeatTerms *terms, Value word) {
    Value unused = 0;
    ValueList *options = new_list(terms, 1, &unused);
    if (options)
        options->items[0] = word;
    return options ? pick_word(terms, 0, options) : NULL;
}

/* The builder would fold a fault among numbers into 0. */
static bool combine_scalars(RepeatTerms *terms, Arithmetic operation, const Value *operands, int count,
                            Value *result) {
    Value all[3] = {0, 0, 0};
    bool has_term = false;
    for (int i = 0; i < count; i++) {
        all[i] = operands[i];
        has_term = has_term || value_is_term(all[i]);
        if (!value_is_scalar(all[i]))
            return false;
    }
    if (!has_term)
        return arithmetic_run(operation, 1, result, all, all + 1, all + 2);
    *result = builder_step(&terms->builder, (TapeStep){(uint8_t)operation}, all, count);
    return true;
}

/* Element by element. */
static bool combine(RepeatTerms *terms, Arithmetic operation, const Value *operands, int count,
                    Value *result) {
    const ValueList *lists[3] = {NULL, NULL, NULL};
    const ValueList *model = NULL;
    for (int i = 0; i < count; i++) {
        lists[i] = flat_list(operands[i]);
        if (lists[i] && model && lists[i]->count != model->count)
            return false;
        model = lists[i] ? lists[i] : model;
    }
    if (!model)
        return combine_scalars(terms, operation, operands, count, result);
    Value combined = 0;
    ValueList *list = new_list(terms, model->count, &combined);
    for (uint32_t place = 0; list && place < list->count; place++) {
        Value elements[3];
        for (int i = 0; i < count; i++)
            elements[i] = lists[i] ? lists[i]->items[place] : operands[i];
        if (!combine_scalars(terms, operation, elements, count, &list->items[place]))
            return false;
    }
    *result = combined;
    return list != NULL;
}

static bool lower_arithmetic(RepeatTerms *terms, const Expr *expr, const ValueList *operands, Value *result) {
    const ExprSpec *spec = &EXPR_SPECS[expr->kind];
    if (spec->most != ANY_COUNT)
        return combine(terms, spec->operation, operands->items, (int)operands->count, result);
    bool ok = operands->count > 1;
    *result = operands->items[0];
    for (uint32_t i = 1; ok && i < operands->count; i++)
        ok = combine(terms, spec->operation, (const Value[]){*result, operands->items[i]}, 2, result);
    return ok;
}

/* See TapedDraw for `count`. */
static bool add_draw(RepeatTerms *terms, const Expr *expr, uint32_t count, Value *result) {
    if (terms->draw_count == MAX_TAPED_DRAWS)
        return false;
    terms->marks->draws[terms->draw_count] =
        (TapedDraw){scope_draw_key(terms->scope, expr), expr->site ^ terms->scope->nesting, count,
                    expr->kind == EXPR_NORMAL};
    *result =
        builder_step(&terms->builder, (TapeStep){TAPE_DRAW, .input = (uint8_t)terms->draw_count++}, NULL, 0);
    return true;
}

static bool lower_number_draw(RepeatTerms *terms, const Expr *expr, const ValueList *operands,
                              Value *result) {
    Value a = operands->count > 1 ? operands->items[0] : 0;
    Value b = operands->items[operands->count - 1];
    Value drawn = 0;
    if (expr->kind == EXPR_UNIFORM)
        return add_draw(terms, expr, 0, &drawn) &&
               combine_scalars(terms, ARITHMETIC_MIX, (const Value[]){a, b, drawn}, 3, result);
    bool ok = expr->kind == EXPR_NORMAL
                  ? add_draw(terms, expr, 0, &drawn) &&
                        combine_scalars(terms, ARITHMETIC_MULTIPLY, (const Value[]){b, drawn}, 2, &drawn)
                  : value_is_whole(a) && value_is_whole(b) && b > a && b - a <= UINT32_MAX &&
                        add_draw(terms, expr, (uint32_t)(b - a), &drawn);
    return ok && combine_scalars(terms, ARITHMETIC_ADD, (const Value[]){a, drawn}, 2, result);
}

/* Among scalars, words, or lists of them of one length. */
static bool pick(RepeatTerms *terms, Value place, const ValueList *options, Value *result) {
    if (flat_list(value_of_list(options))) {
        *result = builder_pick(&terms->builder, place, options->items, options->count);
        return true;
    }
    if (value_word(options->items[0])) {
        *result = value_box(VALUE_TAG_PICKED_WORD, pick_word(terms, place, options));
        return value_picked_word(*result) != NULL;
    }
    const ValueList *model = flat_list(options->items[0]);
    Value unused = 0;
    ValueList *column = model ? new_list(terms, options->count, &unused) : NULL;
    ValueList *picked = column ? new_list(terms, model->count, result) : NULL;
    for (uint32_t part = 0; picked && part < picked->count; part++) {
        for (uint32_t i = 0; i < options->count; i++) {
            const ValueList *option = flat_list(options->items[i]);
            if (!option || option->count != model->count)
                return false;
            column->items[i] = option->items[part];
        }
        picked->items[part] = builder_pick(&terms->builder, place, column->items, column->count);
    }
    return picked != NULL;
}

static bool lower_choice(RepeatTerms *terms, const Expr *expr, const ValueList *operands, Value *result) {
    const ValueList *options = operands->count == 1 ? value_list(operands->items[0]) : operands;
    Value place = 0;
    return options && options->count && add_draw(terms, expr, options->count, &place) &&
           pick(terms, place, options, result);
}

/* Far within the evaluator's limits on lists, whose faults a tape could not report. */
static bool keep_list(ValueList *list, Value *result) {
    for (uint32_t i = 0; i < list->count && list->weight <= MAX_TAPED_LIST_WEIGHT; i++) {
        const ValueList *inner = value_list(list->items[i]);
        if (inner && !flat_list(list->items[i]))
            return false;
        list->weight += inner ? inner->count : 0;
    }
    *result = value_of_list(list);
    return list->weight <= MAX_TAPED_LIST_WEIGHT;
}

static bool lower_operation(RepeatTerms *terms, const Expr *expr, ValueList *operands, Value *result) {
    const Value *items = operands->items;
    const ValueList *list = value_list(items[0]);
    switch (expr->kind) {
    case EXPR_LIST:
        return keep_list(operands, result);
    case EXPR_ELEMENT:
        if (!list || !value_is_whole(items[1]) || items[1] < 0 || items[1] >= list->count)
            return false;
        *result = list->items[(uint32_t)items[1]];
        return true;
    case EXPR_IF:
        return value_is_scalar(items[0]) &&
               (value_list(items[1]) != NULL) == (value_list(items[2]) != NULL) &&
               combine(terms, ARITHMETIC_SELECT, items, 3, result);
    case EXPR_UNIFORM:
    case EXPR_RANDRANGE:
    case EXPR_NORMAL:
        return lower_number_draw(terms, expr, operands, result);
    case EXPR_CHOICE:
        return lower_choice(terms, expr, operands, result);
    default:
        if (expr_is(expr, EXPR_IS_COMPARISON))
            return combine_scalars(terms, EXPR_SPECS[expr->kind].operation, items, 2, result);
        return expr_is(expr, EXPR_IS_ARITHMETIC) && lower_arithmetic(terms, expr, operands, result);
    }
}

bool repeat_terms_lower(RepeatTerms *terms, const Expr *expr, Value *result) {
    if (is_same_in_all_repetitions(terms, expr))
        return expr_eval(expr, terms->scope, result, terms->builder.error) &&
               !(value_list(*result) && value_list(*result)->weight > MAX_TAPED_LIST_WEIGHT);
    if (expr->kind == EXPR_NAME) {
        *result = expr->slot == SLOT_REPETITION ? builder_step(&terms->builder, (TapeStep){TAPE_X}, NULL, 0)
                                                : terms->lets[expr->slot - terms->scope->first_let];
        return true;
    }
    const Expr *bare = template_bare_name(expr);
    if (bare && bare->slot >= terms->scope->first_let) {
        *result = terms->lets[bare->slot - terms->scope->first_let];
        return value_word(*result) || value_picked_word(*result);
    }
    /* A comprehension's body has no value outside it. */
    bool loops = expr->kind == EXPR_FOR || expr->kind == EXPR_OUTER_FOR;
    ValueList *operands = loops ? NULL : new_list(terms, expr->operand_count, result);
    for (uint32_t i = 0; operands && i < operands->count; i++)
        if (!repeat_terms_lower(terms, expr->operands[i], &operands->items[i]))
            return false;
    return operands && lower_operation(terms, expr, operands, result) && !terms->builder.failed;
}
