#include "pipeline/expr/lists.h"

bool evaluation_spend(Evaluation *run, const Expr *expr, uint64_t steps) {
    run->steps += steps;
    return run->steps <= MAX_EXPR_STEPS ||
           fail_at(run->error, expr->at, "the expression is over the limit of 20 million steps");
}

ValueList *list_new(Evaluation *run, const Expr *expr, size_t count) {
    bool fits = count <= MAX_LIST_WEIGHT ||
                fail_at(run->error, expr->at, "the list is over the limit of 1 million values");
    if (!fits || !evaluation_spend(run, expr, count))
        return NULL;
    ValueList *list = arena_alloc(run->arena, sizeof(ValueList) + count * sizeof(Value));
    if (list)
        list->count = list->weight = (uint32_t)count;
    else
        error_set(run->error, ERROR_SYSTEM, NOWHERE, "out of memory");
    return list;
}

bool list_weigh(Evaluation *run, const Expr *expr, ValueList *list) {
    uint64_t weight = list->count;
    for (uint32_t i = 0; i < list->count; i++) {
        const ValueList *inner = value_list(list->items[i]);
        inner = inner ? inner : value_row(list->items[i]);
        weight += inner ? inner->weight : 0;
        list->depth = MAX(list->depth, inner ? inner->depth + 1 : 0);
    }
    list->weight = (uint32_t)weight;
    return (weight <= MAX_LIST_WEIGHT && list->depth <= MAX_LIST_DEPTH) ||
           fail_at(run->error, expr->at, "the list is over the limit of 1 million values, nested %d deep",
                   MAX_LIST_DEPTH);
}

bool list_join(Evaluation *run, const Expr *expr, const ValueList *lists, Value *result) {
    size_t count = 0;
    for (uint32_t i = 0; i < lists->count; i++)
        count += value_list(lists->items[i])->count;
    ValueList *joined = list_new(run, expr, count);
    if (!joined)
        return false;
    Value *end = joined->items;
    for (uint32_t i = 0; i < lists->count; i++) {
        const ValueList *part = value_list(lists->items[i]);
        end = mempcpy(end, part->items, part->count * sizeof(Value));
    }
    *result = value_of_list(joined);
    return list_weigh(run, expr, joined);
}

bool fail_arithmetic(const Expr *expr, double b, Error *error) {
    switch (expr->kind) {
    case EXPR_DIVIDE:
    case EXPR_FLOOR_DIVIDE:
    case EXPR_MODULO:
        if (b == 0)
            return fail_at(error, expr->at, "division by zero");
        break;
    case EXPR_SHIFT_LEFT:
    case EXPR_SHIFT_RIGHT:
        return fail_at(error, expr->at,
                       "a shift needs whole numbers, a count of 0 or more, and a result that is finite");
    case EXPR_BIT_AND:
    case EXPR_BIT_OR:
    case EXPR_BIT_XOR:
        return fail_at(error, expr->at, "&, | and xor need whole numbers; use floor() or round()");
    default:
        break;
    }
    return fail_at(error, expr->at, "the result here is not a finite number");
}

static bool combine_numbers(Evaluation *run, const Expr *expr, const Value *operands, uint32_t count,
                            Value *result) {
    double numbers[3] = {0, 0, 0};
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = value_is_number(operands[i]) ? operands[i] : value_as_number(operands[i]);
        if (!value_is_number(numbers[i]))
            return fail_at(run->error, expr->operands[MIN(i, expr->operand_count - 1)]->at,
                           "expected a number, not %s", value_summary(operands[i]).text);
    }
    return arithmetic_run(EXPR_SPECS[expr->kind].operation, 1, result, numbers, numbers + 1, numbers + 2) ||
           fail_arithmetic(expr, numbers[1], run->error);
}

static const ValueList *first_inner_list(const ValueList *list) {
    return list && list->count ? value_list(list->items[0]) : NULL;
}

static bool same_shape(const ValueList *a, const ValueList *b) {
    return a && b ? a->count == b->count && same_shape(first_inner_list(a), first_inner_list(b)) : a == b;
}

void find_spreading(const Value *operands, uint32_t count, bool *spreads) {
    for (uint32_t i = 0; i < count; i++) {
        const ValueList *list = value_list(operands[i]);
        spreads[i] = list != NULL;
        for (uint32_t other = 0; list && other < count; other++)
            for (const ValueList *inner = first_inner_list(value_list(operands[other])); inner;
                 inner = first_inner_list(inner))
                spreads[i] = spreads[i] && !same_shape(list, inner);
    }
}

bool values_combine(Evaluation *run, const Expr *expr, const Value *operands, uint32_t count, Value *result) {
    const ValueList *model = NULL;
    bool spreads[3];
    find_spreading(operands, count, spreads);
    for (uint32_t i = 0; i < count; i++) {
        const ValueList *list = spreads[i] ? value_list(operands[i]) : NULL;
        if (list && model && list->count != model->count)
            return fail_at(run->error, expr->at,
                           "arithmetic goes element by element, and these lists have %u and %u", model->count,
                           list->count);
        model = list ? list : model;
    }
    if (!model)
        return combine_numbers(run, expr, operands, count, result);
    ValueList *results = list_new(run, expr, model->count);
    for (uint32_t place = 0; results && place < results->count; place++) {
        Value elements[3];
        for (uint32_t i = 0; i < count; i++)
            elements[i] = spreads[i] ? value_list(operands[i])->items[place] : operands[i];
        if (!values_combine(run, expr, elements, count, &results->items[place]))
            return false;
    }
    *result = value_of_list(results);
    return results && list_weigh(run, expr, results);
}

bool values_compare(Evaluation *run, const Expr *expr, Value a, Value b, Value *result) {
    if (expr->kind == EXPR_EQUAL || expr->kind == EXPR_UNEQUAL) {
        /* yes equals true, but two words that are just words, as yes and on, stay apart. */
        bool are_switches = value_as_switch(a) >= 0 && value_as_switch(b) >= 0 &&
                            (value_is_number(value_as_number(a)) || value_is_number(value_as_number(b)));
        *result = (are_switches ? value_as_switch(a) == value_as_switch(b) : value_equal(a, b)) ==
                  (expr->kind == EXPR_EQUAL);
        return !value_list(a) || evaluation_spend(run, expr, value_list(a)->weight);
    }
    Value operands[] = {a, b};
    if (value_word(a) && value_word(b)) {
        int order = strcmp(value_word(a), value_word(b));
        operands[0] = order;
        operands[1] = 0;
    }
    return combine_numbers(run, expr, operands, 2, result);
}

static const char *next_letter(const char *text) {
    while (((uint8_t) * ++text & 0xc0) == 0x80) {
    }
    return text;
}

static uint32_t count_letters(const char *text) {
    uint32_t count = 0;
    for (; *text; text = next_letter(text))
        count++;
    return count;
}

static bool pick_letter(Evaluation *run, const char *text, uint32_t place, Value *result) {
    for (; place; place--)
        text = next_letter(text);
    const char *letter = arena_text(run->arena, text, (size_t)(next_letter(text) - text));
    *result = value_of_word(letter);
    return letter || fail_memory(run->error);
}

static bool pick_element(Evaluation *run, const Expr *expr, Value from, Value place_given, Value *result) {
    Error *error = run->error;
    if (value_row(from) && value_word(place_given))
        return row_member(from, value_word(place_given), expr->at, result, error);
    const ValueList *list = value_list(from);
    const char *text = list ? NULL : value_spelling(from);
    double number = value_is_number(place_given) ? place_given : value_as_number(place_given);
    if (!value_is_number(number))
        return fail_at(error, expr->operands[1]->at, "expected a number, not %s", value_summary(number).text);
    if (!list && !text)
        return fail_at(error, expr->at, "[ ] picks from a list or text, not from %s",
                       value_summary(from).text);
    uint32_t count = list ? list->count : count_letters(text);
    double place = number < 0 ? number + count : number;
    if (!value_is_whole(place) || place < 0 || place >= count)
        return fail_at(error, expr->at, "%s has no %s %.15g", value_summary(from).text,
                       list ? "element" : "letter", number);
    if (!list)
        return evaluation_spend(run, expr, count) && pick_letter(run, text, (uint32_t)place, result);
    *result = list->items[(size_t)place];
    return true;
}

bool row_member(Value row, const char *key, Position at, Value *member, Error *error) {
    const ValueList *pairs = value_row(row);
    if (!pairs)
        return fail_at(error, at, ".%.80s picks from a row, not from %s; if text is meant, quote it twice",
                       key, value_summary(row).text);
    const Value *found = row_find(pairs, key);
    if (found) {
        *member = *found;
        return true;
    }
    const char *known[32] = {0};
    for (size_t i = 0; i < MIN(pairs->count / 2, COUNT_OF(known) - 1); i++)
        known[i] = value_word(pairs->items[2 * i]);
    error_set(error, ERROR_INPUT, at, "the row has no key '%.80s'", key);
    suggest_from(key, known, error);
    return false;
}

static bool measure(const Expr *expr, Value value, Value *result, Error *error) {
    const char *text = value_spelling(value);
    if (!text && !value_list(value))
        return fail_at(error, expr->at, "len needs a list or text, not %s", value_summary(value).text);
    *result = text ? count_letters(text) : value_list(value)->count;
    return true;
}

static bool reduce(Evaluation *run, const Expr *expr, Value value, Value *result) {
    const ValueList *list = value_list(value);
    bool starts_at_zero = expr->kind == EXPR_SUM || expr->kind == EXPR_HYPOT;
    if (!list || (!list->count && !starts_at_zero))
        return fail_at(run->error, expr->at, "this needs a list of numbers, not %s; write %s",
                       value_summary(value).text, EXPR_SPECS[expr->kind].usage);
    *result = starts_at_zero ? 0 : list->items[0];
    bool ok = evaluation_spend(run, expr, list->count);
    for (uint32_t i = 0; ok && i < list->count; i++)
        ok = values_combine(run, expr, (const Value[]){*result, list->items[i]}, 2, result);
    return ok;
}

/* The power of ten that makes a range's numbers whole, or 0. */
static double decimal_scale(const double *numbers) {
    for (int64_t scale = 1; scale <= 1000000000; scale *= 10) {
        bool whole = true;
        for (int i = 0; i < 3; i++)
            whole = whole && round_half_up(numbers[i] * (double)scale) / (double)scale == numbers[i];
        if (whole)
            return (double)scale;
    }
    return 0;
}

bool range_make(const Value *arguments, uint32_t count, Range *range) {
    double numbers[3] = {0, 0, 1};
    bool ok = count >= 1 && count <= 3;
    for (uint32_t i = 0; ok && i < count; i++) {
        numbers[count == 1 ? 1 : i] = value_as_number(arguments[i]);
        ok = fabs(numbers[count == 1 ? 1 : i]) < 0x1p53;
    }
    if (!ok || numbers[2] == 0)
        return false;
    double scale = decimal_scale(numbers);
    for (int i = 0; scale > 0 && i < 3; i++)
        numbers[i] = round_half_up(numbers[i] * scale);
    double steps = ceil((numbers[1] - numbers[0]) / numbers[2]);
    *range = (Range){numbers[0], numbers[2], MAX(scale, 1), (uint64_t)CLAMP(steps, 0.0, 0x1p62)};
    return true;
}

static bool list_range(Evaluation *run, const Expr *expr, const Value *operands, Value *result) {
    Range range;
    if (!range_make(operands, expr->operand_count, &range))
        return fail_at(run->error, expr->at, "range needs numbers, and no step of 0");
    ValueList *list = list_new(run, expr, range.count);
    for (uint32_t i = 0; list && i < list->count; i++)
        list->items[i] = range_value(&range, i);
    *result = value_of_list(list);
    return list != NULL;
}

/* The last name in the first `*length` bytes of a path. */
static const char *last_name(const char *path, size_t *length) {
    size_t end = *length;
    while (end && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start && path[start - 1] != '/')
        start--;
    *length = end - start;
    return path + start;
}

static bool take_from_path(Evaluation *run, const Expr *expr, Value value, Value *result) {
    const char *path = value_spelling(value);
    if (!path)
        return fail_at(run->error, expr->at, "expected a path, not %s", value_summary(value).text);
    size_t length = strlen(path);
    const char *name = last_name(path, &length);
    const char *dot = length > 2 ? memrchr(name + 1, '.', length - 2) : NULL;
    if (expr->kind == EXPR_FOLDER) {
        length = (size_t)(name - path);
        name = last_name(path, &length);
    } else if (dot && name[length - 1] != '.') {
        length = (size_t)(dot - name);
    }
    const char *word = arena_text(run->arena, name, length);
    *result = value_of_word(word);
    return word || fail_memory(run->error);
}

bool values_apply(Evaluation *run, const Expr *expr, const Value *operands, Value *result) {
    switch (expr->kind) {
    case EXPR_ELEMENT:
        return pick_element(run, expr, operands[0], operands[1], result);
    case EXPR_MEMBER:
        return row_member(operands[0], value_word(expr->constant), expr->at, result, run->error);
    case EXPR_LEN:
        return measure(expr, operands[0], result, run->error);
    case EXPR_RANGE:
        return list_range(run, expr, operands, result);
    case EXPR_STEM:
    case EXPR_FOLDER:
        return take_from_path(run, expr, operands[0], result);
    default:
        return reduce(run, expr, operands[0], result);
    }
}
