/* Works a formula out as far as one item settles it. What is left for the pixels becomes terms. */
#include "pipeline/item/formula.h"

#include "pipeline/item/columns.h"
#include "pipeline/item/tape_trace.h"
#include "pipeline/item/terms.h"

typedef struct {
    const FormulaSetting *setting;
    const Formula *formula;
    Terms terms;
    Value lets[MAX_LETS];
    Value loops[MAX_LOOP_DEPTH];
    Scope scope; /* with the nesting of the comprehensions around */
} Lowering;

static bool lower(Lowering *work, const Expr *expr, Value *result);

static Value read_step(Lowering *work, int operation, int channel) {
    return builder_step(&work->terms.builder, (TapeStep){(uint8_t)operation, .channel = (uint8_t)channel},
                        NULL, 0);
}

/* One sample, or a list of them. */
static bool read_channels(Lowering *work, const Expr *expr, TapeStep model, const Value *point,
                          Value *result) {
    bool is_blank = !point && !op_direct_count(work->setting->op);
    uint32_t count = (is_blank ? work->setting->format : work->setting->inputs[model.input]).layout.channels;
    Value samples[MAX_TAPE_RESULTS] = {0};
    for (; model.channel < count && !is_blank; model.channel++)
        samples[model.channel] = builder_step(&work->terms.builder, model, point, point ? 2 : 0);
    *result = samples[0];
    return count == 1 || terms_list(&work->terms, expr, samples, count, result);
}

static Value read_warp(Lowering *work) {
    TapeBuilder *builder = &work->terms.builder;
    Value thread_x = read_step(work, TAPE_PLACE, FORMULA_THREAD_X - FORMULA_BLOCK_X);
    Value thread_y = read_step(work, TAPE_PLACE, FORMULA_THREAD_Y - FORMULA_BLOCK_X);
    Value before = builder_arithmetic(builder, ARITHMETIC_MULTIPLY, thread_y, work->setting->launch.block_x);
    return builder_arithmetic(builder, ARITHMETIC_SHIFT_RIGHT,
                              builder_arithmetic(builder, ARITHMETIC_ADD, before, thread_x), 5);
}

static bool lower_name(Lowering *work, const Expr *expr, Value *result) {
    int name = (int)expr->slot - (int)work->formula->first_slot;
    if (name == FORMULA_PIXEL)
        return read_channels(work, expr, (TapeStep){TAPE_PIXEL}, NULL, result);
    if (name < 0)
        *result = scope_value(&work->scope, expr->slot, 0);
    else if (name >= FORMULA_NAME_COUNT)
        *result = work->lets[name - FORMULA_NAME_COUNT];
    else if (name == FORMULA_X || name == FORMULA_Y)
        *result = read_step(work, name == FORMULA_X ? TAPE_X : TAPE_Y, 0);
    else if (name == FORMULA_WIDTH || name == FORMULA_HEIGHT)
        *result = name == FORMULA_WIDTH ? work->setting->format.width : work->setting->format.height;
    else
        *result =
            name == FORMULA_WARP ? read_warp(work) : read_step(work, TAPE_PLACE, name - FORMULA_BLOCK_X);
    return true;
}

/* Has the job's own evaluator do one operation, on these operands. */
static bool evaluate(Lowering *work, const Expr *expr, const ValueList *operands, Value *result) {
    Arena *arena = work->scope.arena;
    Expr *constants = ARENA_NEW(arena, Expr, operands->count);
    Expr copy = *expr;
    copy.operands = ARENA_NEW(arena, const Expr *, operands->count);
    if (!constants || !copy.operands)
        return fail_memory(work->terms.run.error);
    for (uint32_t i = 0; i < operands->count; i++) {
        constants[i] =
            (Expr){.kind = EXPR_CONSTANT, .constant = operands->items[i], .at = expr->operands[i]->at};
        copy.operands[i] = &constants[i];
    }
    size_t words = sizeof(Expr) / sizeof(Value);
    return evaluation_spend(&work->terms.run, expr, operands->count * words) &&
           expr_eval(&copy, &work->scope, result, work->terms.run.error) &&
           (expr->kind != EXPR_RANGE || evaluation_spend(&work->terms.run, expr, value_list(*result)->count));
}

static bool fail_varies(Lowering *work, const Expr *expr) {
    return fail_at(work->terms.run.error, expr->at,
                   "this is worked out once an item, so it cannot depend on the pixel");
}

static bool fold(Lowering *work, const Expr *expr, Value first, const Value *more, uint32_t count,
                 Value *result) {
    bool ok = evaluation_spend(&work->terms.run, expr, count);
    *result = first;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = terms_combine(&work->terms, expr, EXPR_SPECS[expr->kind].operation,
                           (const Value[]){*result, more[i]}, 2, result);
    return ok;
}

static bool lower_arithmetic(Lowering *work, const Expr *expr, const ValueList *operands, Value *result) {
    const ExprSpec *spec = &EXPR_SPECS[expr->kind];
    if (spec->most != ANY_COUNT && expr->kind != EXPR_SUM)
        return terms_combine(&work->terms, expr, spec->operation, operands->items, (int)operands->count,
                             result);
    const ValueList *list = operands->count == 1 ? value_list(operands->items[0]) : operands;
    bool from_zero = operands->count == 1 && (expr->kind == EXPR_SUM || expr->kind == EXPR_HYPOT);
    /* A gray image's pixel is its one sample. */
    if (!list)
        return fold(work, expr, from_zero ? 0 : operands->items[0], operands->items, 1, result);
    if (from_zero || !list->count)
        return fold(work, expr, 0, list->items, list->count, result);
    return fold(work, expr, list->items[0], list->items + 1, list->count - 1, result);
}

static bool lower_comparison(Lowering *work, const Expr *expr, Value a, Value b, Value *result) {
    Terms *terms = &work->terms;
    if (terms_are_known(a) && terms_are_known(b))
        return values_compare(&terms->run, expr, a, b, result);
    Value pair[2];
    if (expr->kind != EXPR_EQUAL && expr->kind != EXPR_UNEQUAL)
        return terms_scalar(terms, expr, a, &pair[0]) && terms_scalar(terms, expr, b, &pair[1]) &&
               terms_combine(terms, expr, EXPR_SPECS[expr->kind].operation, pair, 2, result);
    if (!terms_numeric(terms, expr, a, &pair[0]) || !terms_numeric(terms, expr, b, &pair[1]))
        return false;
    const ValueList *left = value_list(pair[0]);
    const ValueList *right = value_list(pair[1]);
    if (!left && !right)
        return terms_combine(terms, expr, EXPR_SPECS[expr->kind].operation, pair, 2, result);
    if (!left || !right || left->count != right->count)
        return fail_at(terms->run.error, expr->at,
                       "these can never be equal, as they differ in their count of samples");
    *result = expr->kind == EXPR_EQUAL;
    for (uint32_t i = 0; i < left->count; i++) {
        Value one = 0;
        if (!lower_comparison(work, expr, left->items[i], right->items[i], &one))
            return false;
        *result = builder_arithmetic(
            &terms->builder, expr->kind == EXPR_EQUAL ? ARITHMETIC_MIN : ARITHMETIC_MAX, *result, one);
    }
    return true;
}

/* The draw is the item's, but what it is scaled to or picks from may be the pixel's. */
static bool lower_draw(Lowering *work, const Expr *expr, ValueList *operands, Value *result) {
    if (expr_is(expr, EXPR_PASSES_ON) &&
        (expr->kind != EXPR_WEIGHTED_CHOICE ||
         (value_list(operands->items[0]) && terms_are_known(operands->items[1]))))
        return evaluate(work, expr, operands, result);
    if (expr->kind != EXPR_UNIFORM && expr->kind != EXPR_NORMAL)
        return fail_varies(work, expr);
    Value given[] = {operands->items[0], operands->items[1], 0};
    operands->items[0] = 0;
    operands->items[1] = 1;
    if (!evaluate(work, expr, operands, &given[2]))
        return false;
    if (expr->kind == EXPR_UNIFORM)
        return terms_combine(&work->terms, expr, ARITHMETIC_MIX, given, 3, result);
    return terms_combine(&work->terms, expr, ARITHMETIC_MULTIPLY, given + 1, 2, &given[1]) &&
           terms_combine(&work->terms, expr, ARITHMETIC_ADD, given, 2, result);
}

static bool lower_pixel_function(Lowering *work, const Expr *expr, const ValueList *operands, Value *result) {
    Value point[2];
    for (uint32_t i = 0, first = operands->count - 2; i < 2; i++)
        if (!terms_scalar(&work->terms, expr->operands[first + i], operands->items[first + i], &point[i]))
            return false;
    if (expr->function->takes_id)
        return read_channels(work, expr, (TapeStep){TAPE_SAMPLE, .input = (uint8_t)expr->slot}, point,
                             result);
    *result = builder_step(&work->terms.builder, (TapeStep){TAPE_PERLIN}, point, 2);
    return true;
}

static bool lower_element(Lowering *work, const Expr *expr, const ValueList *operands, Value *result) {
    Value from = operands->items[0];
    Value place = operands->items[1];
    if (value_is_term(from))
        return fail_at(work->terms.run.error, expr->at,
                       "[ ] picks from a list, not from a number; a gray image's pixel is one number");
    if (terms_are_known(place))
        return values_apply(&work->terms.run, expr, operands->items, result);
    const ValueList *list = value_list(from);
    if (!list)
        return fail_at(work->terms.run.error, expr->at, "[ ] picks from a list, not from %s",
                       value_summary(from).text);
    return terms_scalar(&work->terms, expr->operands[1], place, &place) &&
           terms_choose(&work->terms, expr, place, false, list->items, list->count, result);
}

/* An operation whose operands are all worked out first. */
static bool lower_operation(Lowering *work, const Expr *expr, Value *result) {
    ValueList *operands = list_new(&work->terms.run, expr, expr->operand_count);
    for (uint32_t i = 0; operands && i < expr->operand_count; i++)
        if (!lower(work, expr->operands[i], &operands->items[i]))
            return false;
    if (!operands)
        return false;
    Value first = operands->count ? operands->items[0] : 0;
    if (expr->kind == EXPR_LIST || expr->kind == EXPR_ROW) {
        *result = value_box(expr->kind == EXPR_ROW ? VALUE_TAG_ROW : VALUE_TAG_LIST, operands);
        return list_weigh(&work->terms.run, expr, operands);
    }
    if (expr_is(expr, EXPR_IS_ARITHMETIC) || expr->kind == EXPR_SUM)
        return lower_arithmetic(work, expr, operands, result);
    if (expr_is(expr, EXPR_IS_COMPARISON))
        return lower_comparison(work, expr, first, operands->items[1], result);
    if (expr->function && !expr->function->call)
        return lower_pixel_function(work, expr, operands, result);
    if (expr->kind == EXPR_ELEMENT)
        return lower_element(work, expr, operands, result);
    if (expr->kind == EXPR_NOT && value_is_term(first))
        return terms_combine(&work->terms, expr, ARITHMETIC_EQUAL, (const Value[]){first, 0}, 2, result);
    bool reads_only_shape = expr->kind == EXPR_LEN || expr->kind == EXPR_MEMBER || expr->kind == EXPR_NOT;
    if ((reads_only_shape && !value_is_term(first)) || terms_are_known(value_of_list(operands)))
        return evaluate(work, expr, operands, result);
    return expr_is(expr, EXPR_IS_DRAW) ? lower_draw(work, expr, operands, result) : fail_varies(work, expr);
}

static bool lower_branches(Lowering *work, const Expr *expr, Value *result) {
    Value condition = 0;
    if (!lower(work, expr->operands[0], &condition))
        return false;
    /* If true, and if false. NULL stands for the condition itself. */
    const Expr *branches[] = {expr->kind == EXPR_OR ? NULL : expr->operands[1],
                              expr->kind == EXPR_AND ? NULL : expr->operands[expr->operand_count - 1]};
    Value options[] = {condition, condition};
    for (int i = 0; i < 2; i++) {
        bool is_taken = !value_is_term(condition) && value_is_true(condition) == (i == 0);
        if (branches[i] && (is_taken || value_is_term(condition)) && !lower(work, branches[i], &options[i]))
            return false;
        if (is_taken)
            *result = options[i];
    }
    return !value_is_term(condition) || terms_choose(&work->terms, expr, condition, true, options, 2, result);
}

static bool lower_comprehension(Lowering *work, const Expr *expr, Value *result) {
    Evaluation *run = &work->terms.run;
    if (!lower(work, expr->operands[0], result))
        return false;
    const ValueList *source = value_list(*result);
    if (!source)
        return fail_at(run->error, expr->operands[0]->at, "for goes through a list, as range(n)");
    ValueList *list = list_new(run, expr, source->count);
    if (!list || !evaluation_spend(run, expr, (uint64_t)source->count * expr->weight))
        return false;
    uint64_t nesting = work->scope.nesting;
    Value outer = work->loops[expr->slot];
    list->count = 0;
    for (uint32_t place = 0; place < source->count; place++) {
        Value wanted = 1;
        work->loops[expr->slot] = source->items[place];
        work->scope.nesting = nesting_enter(nesting, NESTING_LOOP, place);
        if (expr->operand_count == 3 && !lower(work, expr->operands[2], &wanted))
            return false;
        if (value_is_term(wanted))
            return fail_varies(work, expr->operands[2]);
        if (value_is_true(wanted) && !lower(work, expr->operands[1], &list->items[list->count++]))
            return false;
    }
    work->scope.nesting = nesting;
    work->loops[expr->slot] = outer;
    *result = value_of_list(list);
    return expr->kind == EXPR_OUTER_FOR ? list_join(run, expr, list, result) : list_weigh(run, expr, list);
}

static bool lower(Lowering *work, const Expr *expr, Value *result) {
    bool ok = true;
    if (expr->kind == EXPR_CONSTANT || expr->kind == EXPR_LOOP_NAME)
        *result = expr->kind == EXPR_CONSTANT ? expr->constant : work->loops[expr->slot];
    else if (expr->kind == EXPR_NAME)
        ok = lower_name(work, expr, result);
    else if (expr->kind == EXPR_TEMPLATE)
        ok = expr_eval(expr, &work->scope, result, work->terms.run.error);
    else if (expr->kind == EXPR_FOR || expr->kind == EXPR_OUTER_FOR)
        ok = lower_comprehension(work, expr, result);
    else
        ok = (expr_is(expr, EXPR_IS_LAZY) ? lower_branches : lower_operation)(work, expr, result);
    return ok && !work->terms.builder.failed;
}

static Value *let_value(Lowering *work, const Binding *let) {
    return &work->lets[let->slot - work->formula->first_slot - FORMULA_NAME_COUNT];
}

static bool start(Lowering *work, const FormulaSetting *setting, uint32_t *perlin_seed, Error *error) {
    const Formula *formula = setting->op->formula;
    Arena *arena = setting->scope->arena;
    *work =
        (Lowering){setting,
                   formula,
                   {{.arena = arena, formula->color.at, error}, {arena, error, 0}, setting->format.layout},
                   .scope = *setting->scope};
    Value seed = 0;
    bool ok = !formula->perlin_seed || expr_eval(formula->perlin_seed, setting->scope, &seed, error);
    *perlin_seed = (uint32_t)seed;
    for (uint32_t i = 0; ok && i < formula->lets.count; i++)
        ok = lower(work, formula->lets.items[i].expr, let_value(work, &formula->lets.items[i]));
    return ok;
}

/* Sets the header's count of results. */
static bool lower_color(Lowering *work, Tape *header, Value *results) {
    Terms *terms = &work->terms;
    const Expr place = {.at = work->formula->color.at};
    if (!lower(work, work->formula->color.expr, results) || !terms_numeric(terms, &place, *results, results))
        return false;
    const ValueList *list = value_list(*results);
    uint32_t count = list ? list->count : 1;
    if (!count || count > MAX_TAPE_RESULTS)
        return fail_at(terms->run.error, place.at,
                       "color needs a number, [r, g, b] or those with alpha, not a list of %u", count);
    if (count % 2 == 0 && !terms->layout.alpha)
        return fail_at(terms->run.error, place.at,
                       "color has %u samples, so the last is alpha, which the image lacks; add alpha: true",
                       count);
    for (uint32_t i = 0; list && i < count; i++)
        if (!terms_scalar(terms, &place, list->items[i], &results[i]))
            return false;
    header->result_count = (uint8_t)count;
    header->is_premultiplied = count % 2 == 0 && header->samples > 1;
    if (!header->is_premultiplied)
        return true;
    Value *alpha = &results[count - 1];
    *alpha = builder_step(&terms->builder, (TapeStep){ARITHMETIC_CLAMP},
                          (const Value[]){*alpha, 0, terms->layout.maxval}, 3);
    for (Value *sample = results; sample < alpha; sample++)
        *sample = builder_arithmetic(&terms->builder, ARITHMETIC_MULTIPLY, *sample, *alpha);
    return true;
}

const Tape *formula_tape(const FormulaSetting *setting, const char **warning, Error *error) {
    const Op *op = setting->op;
    FieldValue samples;
    if (!field_eval(&op->spec->fields[FORMULA_SAMPLES], op->fields[FORMULA_SAMPLES], setting->scope,
                    setting->format, &samples, error))
        return NULL;
    Lowering work;
    Tape header = {.samples = (uint8_t)samples.number, .layout = setting->format.layout};
    Value results[MAX_TAPE_RESULTS];
    bool ok = start(&work, setting, &header.perlin_seed, error) && lower_color(&work, &header, results);
    if (ok && warning &&
        builder_overflows(&work.terms.builder, setting->format, results, header.result_count))
        *warning = "exp or ** overflows in part of this image, and so gives 0 there; bound it, as in "
                   "exp(min(z, 700))";
    ok = ok && (!op_direct_count(op) || builder_tabulate(&work.terms.builder, setting->inputs[0]));
    const Tape *tape = ok ? builder_finish(&work.terms.builder, header, results) : NULL;
    builder_free(&work.terms.builder);
    return tape;
}

static void put_traced(Buffer *out, Value value, const double *trace) {
    enum { MOST_SHOWN = 16 };
    const ValueList *list = value_list(value);
    if (value_row(value) || (list && list->weight > MOST_SHOWN)) {
        buffer_puts(out, value_summary(value).text);
    } else if (list) {
        buffer_putc(out, '[');
        for (uint32_t i = 0; i < list->count; i++) {
            buffer_puts(out, i ? ", " : "");
            put_traced(out, list->items[i], trace);
        }
        buffer_putc(out, ']');
    } else {
        value_put_json(out, value_is_term(value) ? trace[term_number(value)] : value);
    }
}

bool formula_put_lets(const FormulaSetting *setting, const FormulaPixel *pixel, const char *indent,
                      Buffer *out, Error *error) {
    Lowering work;
    TapeContext context = {.inputs = pixel->inputs, .place = pixel->place};
    Color color = pixel->pixel;
    Layout from = setting->inputs->layout;
    int32_t samples[] = {color.r, from.type == IMAGE_RGB ? color.g : color.a, color.b, color.a};
    const double *trace = start(&work, setting, &context.perlin_seed, error)
                              ? builder_trace(&work.terms.builder, context, pixel->x, pixel->y, samples)
                              : NULL;
    for (uint32_t i = 0; trace && i < work.formula->lets.count; i++) {
        const Binding *let = &work.formula->lets.items[i];
        buffer_printf(out, "%s%s = ", indent, let->name);
        put_traced(out, *let_value(&work, let), trace);
        buffer_putc(out, '\n');
    }
    builder_free(&work.terms.builder);
    return trace != NULL;
}
